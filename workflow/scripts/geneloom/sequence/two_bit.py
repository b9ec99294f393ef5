"""Sequences of A, C, G and T at two bits a base."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Array, Device, Strings

WORD_BASES = 32


@dataclass(frozen=True)
class TwoBit:
    """All arrays are on the host or on a device. two_bit.cuh gives the layout of the words."""

    words: Array  # uint64
    starts: Array  # int64, each sequence's first word, then the number of words
    lengths: Array  # int32

    @classmethod
    def of(cls, words: NDArray[np.uint64], lengths: NDArray[np.int32]) -> Self:
        """From host sequences that follow each other with no word between them."""
        return cls(words, _starts(lengths), lengths)

    @classmethod
    def join(cls, parts: Sequence["TwoBit"]) -> Self:
        """Of sequences on the host, as `of` takes them."""
        words = np.concatenate([np.empty(0, np.uint64), *(part.words for part in parts)])
        lengths = np.concatenate([np.empty(0, np.int32), *(part.lengths for part in parts)])
        return cls.of(words, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def slice(self, start: int, stop: int) -> "TwoBit":
        """Of sequences on the host."""
        starts = self.starts[start : stop + 1]
        words = self.words[starts[0] : starts[-1]]
        return TwoBit(words, starts - starts[0], self.lengths[start:stop])

    def upload(self, device: Device) -> "TwoBit":
        return TwoBit(*map(device.upload, (self.words, self.starts, self.lengths)))

    def take(
        self, device: Device, order: NDArray[np.int64], reverse: NDArray[np.bool_] | None = None
    ) -> "TwoBit":
        """From the device to the host: the sequences numbered by `order`, some reversed."""
        lengths = device.download(self.lengths)[order]
        starts = _starts(lengths)
        words = device.empty(int(starts[-1]), np.uint64)
        flags = None if reverse is None else device.upload(reverse)
        kernels = device.load("sequence/two_bit.cu")
        kernels.gather(len(order), self, device.upload(order), flags, device.upload(starts), words)
        return TwoBit(device.download(words), starts, lengths)

    def letters(self, device: Device) -> Strings:
        """Of sequences on the device, and left there."""
        offsets = device.offsets(self.lengths)
        letters = device.empty(int(offsets[-1]), np.uint8)
        device.load("sequence/two_bit.cu").spell(len(self) * device.lanes, self, offsets, letters)
        return Strings(letters, offsets)


def _starts(lengths: NDArray[np.int32]) -> NDArray[np.int64]:
    starts = np.zeros(len(lengths) + 1, np.int64)
    starts[1:] = (lengths + (WORD_BASES - 1)) // WORD_BASES
    return np.cumsum(starts, out=starts)  # a sum that also had to widen would be slower
