"""Nanopore's reads of a short amplicon show by their insertions and deletions, which Illumina's
lack. That holds whatever their qualities say."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from geneloom.kernels import Device
from geneloom.sequence.two_bit import TwoBit

K = 16
COMPARED_READS = 300
MOST_COPIED_SHARE = 1 / 4  # of the reads; where more repeat another, errors are few
RELATED_SHARE, CLOSEST_SHARE = 1 / 6, 1 / 2  # of a read's k-mers, that another read has too
LEAST_RELATED_INDELS, LEAST_CLOSEST_INDELS = 2, 0.8  # in a pair of such reads
LEAST_PAIRS, LONGEST_INDEL = 10, 2


def have_many_indels(host: Device, sequences: TwoBit) -> bool:
    """Whether most pairs of closely related host sequences differ by short indels."""
    reads = sequences.slice(0, min(len(sequences), COMPARED_READS)).letters(host)
    if len(set(reads.tolist())) <= (1 - MOST_COPIED_SHARE) * len(reads):
        return False
    kmers = sliding_window_view(reads.data >> 1 & 3, K) @ 4 ** np.arange(K)
    owners = np.repeat(np.arange(len(reads)), reads.lengths)
    order = np.flatnonzero(owners[: len(kmers)] == owners[K - 1 :])
    order = order[np.argsort(kmers[order], kind="stable")]
    # Each k-mer is linked to its last occurrence, unless it is repeated within either read.
    same, same_read = np.diff(kmers[order]) == 0, np.diff(owners[order]) == 0
    linked = same & (np.convolve(same & same_read, np.ones(3), "same") == 0)
    earlier, later = order[:-1][linked], order[1:][linked]
    pairs = owners[later] * len(reads) + owners[earlier]
    along = np.lexsort((later, pairs))
    _, numbers, shared = np.unique(pairs[along], return_inverse=True, return_counts=True)
    steps = abs(np.diff((later - earlier)[along]))
    is_indel = (np.diff(numbers) == 0) & (steps > 0) & (steps <= LONGEST_INDEL)
    indels = np.bincount(numbers[1:][is_indel], minlength=len(shared))
    shares = shared / np.median(reads.lengths)
    related, closest = indels[shares >= RELATED_SHARE], indels[shares >= CLOSEST_SHARE]
    if len(related) < LEAST_PAIRS:
        return False
    # Species differ by an indel or so too, but few reads of a diverse sample are so close.
    have_one = 2 * len(closest) >= len(reads) and closest.mean() >= LEAST_CLOSEST_INDELS
    return bool(have_one or np.median(related) >= LEAST_RELATED_INDELS)
