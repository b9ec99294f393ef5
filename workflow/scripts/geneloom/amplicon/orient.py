"""One strand for a study whose reads come in both orientations."""

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon import tags
from geneloom.amplicon.uniques import Uniques
from geneloom.kernels import Device
from geneloom.sequence.two_bit import TwoBit

KMERS = 4**12


def orient(device: Device, uniques: Uniques) -> Uniques:
    """The sequences, each turned to the strand of its relatives among the earlier ones.

    They go in batches that double in size, and a batch is compared with those before it. If that
    would turn most of them, the others are turned instead.
    """
    kernels, count = device.load("amplicon/orient.cu"), len(uniques)
    sequences = uniques.sequences.upload(device)
    seen, reverse = device.zeros(KMERS // 32, np.uint32), device.zeros(count, bool)
    first = 0
    while size := min(max(first, 1), count - first):
        kernels.vote(size, sequences, first, seen, reverse)
        kernels.learn(size, sequences, first, reverse, seen)
        first += size
    reverse = device.download(reverse)
    reverse ^= 2 * reverse.sum() > count
    if not reverse.any():
        return uniques
    turned_tags = np.where(
        reverse, tags.after_turning(uniques.tags, uniques.sequences.lengths), uniques.tags
    )
    return Uniques(sequences.take(device, np.arange(count), reverse), uniques.sizes, turned_tags)


def are_related(host: Device, sequences: TwoBit, others: TwoBit) -> NDArray[np.bool_]:
    """Which host sequences have clearly more 12-mers of `others` on one strand than on the other.
    The `others` must all be on one strand."""
    kernels, seen = host.load("amplicon/orient.cu"), np.zeros(KMERS // 32, np.uint32)
    kernels.learn(len(others), others, 0, np.zeros(len(others), bool), seen)
    both = np.arange(2 * len(sequences))
    votes = np.zeros(len(both), bool)
    kernels.vote(len(both), sequences.take(host, both // 2, both % 2 > 0), 0, seen, votes)
    return votes[::2] | votes[1::2]
