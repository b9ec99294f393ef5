"""Exact edit-distance alignment of pairs of sequences of any lengths."""

from geneloom.pairwise.align import PairAlignments, align_pairs

__all__ = ["PairAlignments", "align_pairs"]
