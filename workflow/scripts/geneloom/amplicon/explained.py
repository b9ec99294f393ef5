"""Which of a sample's reads are a variant, or explained as its errors."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon import tags
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.unoise import denoise, skews
from geneloom.cluster.matches import Matches
from geneloom.formats.records import Sequences
from geneloom.kernels import Device, Integers
from geneloom.sequence.two_bit import TwoBit
from geneloom.sequence.two_bit_letters import two_bit_of

SIZE = re.compile(rb"[ ;]size=(\d{1,18})\b")
UNMERGED_NOTE = "unmerged"  # ends the header of a feature that is forward reads alone
# A variant that is real elsewhere is taken for an error only at this many times the rule's skew:
# under 1 read in 128 for one edit, which is about what a MiSeq's commonest substitutions reach.
REAL_VARIANT_MARGIN = 16
LEAST_NOISY_READS = 2  # that make a variant present in a sample with no exact copy of it


@dataclass(frozen=True)
class Variants:
    """A catalogue, on the host."""

    sequences: TwoBit
    sizes: Integers  # reads over the whole study, or 0 if the header does not say
    unknown_bases: Integers
    unmerged: NDArray[np.bool_]

    @classmethod
    def of(cls, host: Device, catalogue: Sequences) -> "Variants":
        headers, note = catalogue.headers.tolist(), f" {UNMERGED_NOTE}".encode()
        return cls(
            two_bit_of(host, catalogue.letters),
            np.array([int(size[1]) if size else 0 for size in map(SIZE.search, headers)], np.int64),
            np.array([bases.count(b"N") for bases in catalogue.letters.tolist()], np.int64),
            np.array([header.endswith(note) for header in headers], bool),
        )


def keep_explained(
    device: Device, reads: Uniques, matches: Matches, variants: Variants, alpha: float
) -> None:
    """Change the `matches` of one sample's reads to those that count. docs/amplicons.md has the
    rule."""
    rows = np.flatnonzero(matches.target >= 0)
    targets, sizes, own_tags = matches.target[rows], reads.sizes[rows], reads.tags[rows]
    unknown = np.maximum(tags.unknown_counts(own_tags), variants.unknown_bases[targets])
    edits = (matches.edits[rows] - unknown).clip(0)
    # A forward read may fit several variants, so it makes none present if most pairs merge.
    unmerged = tags.has(own_tags, tags.UNMERGED)
    partial = unmerged & ~variants.unmerged[targets] & (2 * sizes[unmerged].sum() < sizes.sum())
    errors = tags.expected_errors(own_tags)
    exact = edits == 0
    noisy = ~exact & ((edits - errors).clip(0) ** 2 <= 4 * errors)  # two standard deviations

    def total(chosen: NDArray[np.bool_]) -> Integers:
        sums = np.bincount(targets[chosen], sizes[chosen], len(variants.sizes))
        return sums.astype(np.int64)

    copies, noisy_reads = total(exact & ~partial), total(noisy & ~partial)
    present = np.flatnonzero((copies > 0) | (noisy_reads >= LEAST_NOISY_READS))
    evidence = (copies + noisy_reads)[present]
    order = np.argsort(-evidence, kind="stable")
    present, evidence = present[order], evidence[order]
    here = Uniques.untagged(variants.sequences.take(device.host, present), evidence)
    sources, distances = denoise(device, here, alpha, REAL_VARIANT_MARGIN)
    are_errors = distances > 0
    counted_on, added_edits = np.full(len(copies), -1), np.zeros(len(copies), np.int32)
    counted_on[present] = np.where(are_errors, present[sources], present)
    added_edits[present] = distances
    copies[present[are_errors]] = 0

    least = skews(alpha).take(edits, mode="clip") * sizes
    skewed = (np.maximum(variants.sizes, copies)[targets] >= least) & (copies[targets] >= sizes)
    matches.target[rows] = np.where(exact | noisy | skewed, counted_on[targets], -1)
    matches.edits[rows] = edits + added_edits[targets]
