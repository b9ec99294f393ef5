"""A catalogue's letters at two bits a base, on the host. packing.cpp gives the layout."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from geneloom.index.compact import text_words
from geneloom.kernels import Device

LETTERS_AT_ONCE = 1 << 28

# Gives the catalogue's letters from one place up to another, or up to its end.
LetterSource = Callable[[int, int], NDArray[np.uint8]]


class Packed(NamedTuple):
    planes: NDArray[np.uint32]  # a low and a high word per 32 bases
    n_mask: NDArray[np.uint32] | None  # a word per 32 bases; None if there is no N


class PackedLetters:
    """It grows as needed. Room for `expected` letters takes no memory until they come."""

    def __init__(self, host: Device, expected: int = 0) -> None:
        self._kernels = host.load("index/packing.cpp")
        self._planes, self._n_mask = _zeros(text_words(expected))
        self._has_n = np.zeros(1, np.uint32)
        self.length = 0

    @classmethod
    def of(cls, host: Device, letters: LetterSource, length: int) -> Self:
        packed = cls(host, length)
        for start in range(0, length, LETTERS_AT_ONCE):
            packed.append(letters(start, min(start + LETTERS_AT_ONCE, length)))
        return packed

    def append(self, letters: NDArray[np.uint8]) -> None:
        start, end = self.length, self.length + len(letters)
        if text_words(end) > len(self._n_mask):
            self._grow(2 * text_words(end))
        words, whole = -(-end // 32) - start // 32, Packed(self._planes, self._n_mask)
        self._kernels.append(words, letters, len(letters), start, whole, self._has_n)
        self.length = end

    def cut(self, start: int, count: int, words: int) -> Packed:
        """`count` bases from `start` on, and then zeros, in planes of `words` words."""
        whole = Packed(self._planes, self._n_mask if self._has_n[0] else None)
        planes, n_mask = _zeros(words)
        self._kernels.cut(-(-count // 32), whole, start, count, Packed(planes, n_mask))
        return Packed(planes, n_mask if self._has_n[0] and n_mask.any() else None)

    def _grow(self, words: int) -> None:
        used = text_words(self.length)
        planes, n_mask = _zeros(words)
        planes[: 2 * used] = self._planes[: 2 * used]
        if self._has_n[0]:
            n_mask[:used] = self._n_mask[:used]
        self._planes, self._n_mask = planes, n_mask


def _zeros(words: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    return np.zeros(2 * words, np.uint32), np.zeros(words, np.uint32)
