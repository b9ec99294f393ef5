"""A marker's reads start alike, since the gene is conserved next to its primers."""

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Device
from geneloom.sequence.two_bit import TwoBit

MOST_DIFFERENCES = 13  # in 32 bases; unrelated ones come so close once in 20,000 times
LOW_BITS = np.uint64(0x5555555555555555)

Words = NDArray[np.uint64]


def first_words(sequences: TwoBit) -> Words:
    """The first 32 bases of each host sequence."""
    words: Words = sequences.words[sequences.starts[:-1]]
    return words


def turned(host: Device, sequences: TwoBit) -> TwoBit:
    """The reverse complements."""
    return sequences.take(host, np.arange(len(sequences)), np.ones(len(sequences), bool))


def alike(words: Words, word: np.uint64) -> NDArray[np.bool_]:
    unequal = words ^ word
    differences = np.bitwise_count((unequal | unequal >> np.uint64(1)) & LOW_BITS)
    close: NDArray[np.bool_] = differences <= MOST_DIFFERENCES
    return close
