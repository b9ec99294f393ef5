"""Letters to two bits a base."""

import numpy as np

from geneloom.kernels import Device, Strings
from geneloom.sequence.two_bit import WORD_BASES, TwoBit


def two_bit_of(host: Device, letters: Strings) -> TwoBit:
    """Letters other than A, C, G, T and U become A."""
    lengths = letters.lengths.astype(np.int32)
    starts = host.offsets(-(-lengths // WORD_BASES))
    words = np.zeros(starts[-1], np.uint64)
    host.load("sequence/two_bit_letters.cpp").pack(len(letters), letters, starts, words)
    return TwoBit(words, starts, lengths)
