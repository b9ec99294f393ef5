"""Single reads from both ends of an amplicon, with no primer to tell which is which.

They show as two groups of sequences that start alike. Adapters are ligated either way round by
chance, so the groups are of like size in every sample, and have like ranks of abundance. Two
markers that were pooled seldom do both.
"""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon.starts import Words, alike, first_words, turned
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.files import StrPath
from geneloom.kernels import Device, Integers

log = logging.getLogger(__name__)

LEAST_SHARE, LEAST_JOINT_SHARE = 0.15, 0.8  # of the study's reads: in either group, and in both
MOST_STRAY_SHARE = 0.05  # of a sample that was read from the other end
LEAST_SEQUENCES = 3  # in each group
MOST_BIAS = 0.15  # of a group's share from a half, besides three standard deviations
COMPARED_RANKS, MOST_RANK_DISTANCE = 20, 0.2  # Bray-Curtis


def keep_one_end(
    host: Device, uniques: Uniques, samples: Sequence[StrPath], unoriented: Sequence[bool]
) -> Uniques:
    """`uniques` are those of `samples`, by falling size. The `unoriented` samples have single reads
    with no known primer. Sequences that reach both ends stay."""
    if not any(unoriented) or not len(uniques):
        return uniques
    heads = _heads(host, uniques)
    sizes, left, starts = uniques.sizes, np.ones(len(uniques), bool), []
    for _ in range(2):
        if sizes[left].sum() < LEAST_SHARE * sizes.sum():
            return uniques
        own = heads[:, left.argmax()]
        starts.append(max(own, key=lambda head: sizes[alike(heads, head).any(axis=0)].sum()))
        left &= ~alike(heads, starts[-1]).any(axis=0)
    # Their order is by their letters, so that added samples do not change it.
    starts.sort(key=lambda word: [int(word) >> shift & 3 for shift in range(0, 64, 2)])
    groups = _groups(heads, starts)
    if sizes[left].sum() > (1 - LEAST_JOINT_SHARE) * sizes.sum():
        return uniques
    if min(sizes[group].sum() for group in groups) < LEAST_SHARE * sizes.sum():
        return uniques
    if not _have_like_ranks(*(sizes[group] for group in groups)):
        return uniques
    reads = np.array([_reads_by_group(host, path, starts) for path in samples])
    totals = reads.sum(axis=1)
    balanced = abs(reads[:, 0] - totals / 2) <= np.hypot(MOST_BIAS * totals, 1.5 * np.sqrt(totals))
    balanced &= np.array(unoriented)
    if totals[balanced].sum() < min(sizes[group].sum() for group in groups):
        return uniques
    for dropped in (0, 1):
        # Another run may have been read from one end alone, which must be the one that is kept.
        if (balanced | (reads[:, dropped] <= MOST_STRAY_SHARE * totals)).all():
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


def _heads(host: Device, uniques: Uniques) -> Words:
    """A row for each strand, since a sequence may have been turned."""
    return np.stack([first_words(uniques.sequences), first_words(turned(host, uniques.sequences))])


def _groups(heads: Words, starts: Sequence[np.uint64]) -> list[NDArray[np.bool_]]:
    """For each of two starts, the sequences that have it and not the other."""
    one, other = (alike(heads[0], start) | alike(heads[1], start) for start in starts)
    return [one & ~other, other & ~one]


def _reads_by_group(host: Device, sample: StrPath, starts: Sequence[np.uint64]) -> list[int]:
    uniques = SampleUniques.load(sample).uniques
    return [int(uniques.sizes[group].sum()) for group in _groups(_heads(host, uniques), starts)]
