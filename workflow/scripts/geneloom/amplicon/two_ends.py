"""Single reads from both ends of an amplicon, with no primer to tell which is which.

They show as two groups of sequences that start alike. Adapters are ligated either way round by
chance, so the groups are equally large in every sample, and have like ranks of abundance. Two
markers that were pooled seldom do both.
"""

import logging
from collections.abc import Sequence

import numpy as np

from geneloom.amplicon.starts import alike, first_words, turned
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.files import StrPath
from geneloom.kernels import Device, Integers

log = logging.getLogger(__name__)

LEAST_SHARE, LEAST_JOINT_SHARE = 0.05, 0.8  # of the study's reads: in either group, and in both
LEAST_SEQUENCES = 3  # in each group
MOST_BIAS = 0.07  # of a group's share from a half, beyond three standard deviations
COMPARED_RANKS, MOST_RANK_DISTANCE = 20, 0.2  # Bray-Curtis


def keep_one_end(host: Device, uniques: Uniques, samples: Sequence[StrPath]) -> Uniques:
    """`uniques` are a study's, by falling size, and `samples` those of single reads with no known
    primer. Sequences that reach both ends stay."""
    if not samples or not len(uniques):
        return uniques
    # A sequence may have been turned, so it starts at either of its ends.
    heads = np.stack([first_words(uniques.sequences), first_words(turned(host, uniques.sequences))])
    sizes, left, starts = uniques.sizes, np.ones(len(uniques), bool), []
    for _ in range(2):
        if sizes[left].sum() < LEAST_SHARE * sizes.sum():
            return uniques
        own = heads[:, left.argmax()]
        starts.append(max(own, key=lambda head: sizes[alike(heads, head).any(axis=0)].sum()))
        left &= ~alike(heads, starts[-1]).any(axis=0)
    # Their order is by their letters, so that added samples do not change it.
    starts.sort(key=lambda word: [int(word) >> shift & 3 for shift in range(0, 64, 2)])
    groups = [alike(heads, start).any(axis=0) for start in starts]
    groups = [groups[0] & ~groups[1], groups[1] & ~groups[0]]
    if sizes[left].sum() > (1 - LEAST_JOINT_SHARE) * sizes.sum():
        return uniques
    if not _have_like_ranks(*(sizes[group] for group in groups)):
        return uniques
    reads = np.array([_reads_by_start(path, starts) for path in samples])
    totals = reads.sum(axis=1)
    balanced = abs(reads[:, 0] - totals / 2) <= MOST_BIAS * totals + 1.5 * np.sqrt(totals)
    if not totals[balanced].sum() > LEAST_SHARE * sizes.sum():
        return uniques
    for dropped in (0, 1):
        # Another run may have been read from one end alone, which must be the one that is kept.
        if (balanced | (reads[:, dropped] < LEAST_SHARE * totals)).all():
            log.warning(
                "the single reads come from both ends of the amplicon, so those of one end are "
                "dropped, or each organism would be two features"
            )
            return uniques.take(host, np.flatnonzero(~groups[dropped]))
    return uniques


def _have_like_ranks(one: Integers, other: Integers) -> bool:
    ranks = min(len(one), len(other), COMPARED_RANKS)
    if ranks < LEAST_SEQUENCES:
        return False
    distance = abs(one[:ranks] / one.sum() - other[:ranks] / other.sum()).sum() / 2
    return bool(distance <= MOST_RANK_DISTANCE)


def _reads_by_start(sample: StrPath, starts: Sequence[np.uint64]) -> list[int]:
    uniques = SampleUniques.load(sample).uniques
    heads = first_words(uniques.sequences)
    return [int(uniques.sizes[alike(heads, start)].sum()) for start in starts]
