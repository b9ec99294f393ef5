"""Chimeras, found de novo by the UCHIME method."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon.packed import Packed
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.waves import waves
from geneloom.kernels import Array, Device

SKEW, EXACT_SKEW = 2, 16  # how many times as abundant as a chimera its parents are
QUARTER_HITS = 4
CANDIDATES = 4 * QUARTER_HITS
BAND_MARGIN = 16
TILE_WORDS = 4
KMERS = 4**8
MOST_SCRATCH_BYTES = 1 << 30


@dataclass(frozen=True)
class Verdicts:
    """An entry for each sequence. The last two have a meaning only for chimeras."""

    left: Array  # int32, the number of the parent that a chimera starts as; -1 for other sequences
    right: Array  # int32
    crossover: Array  # int32, bases from the left parent
    score: Array  # float64


@dataclass(frozen=True)
class _Wave:
    sequences: Packed
    first: int
    candidates: Array
    columns: Array
    longest: int


@dataclass(frozen=True)
class _Scratch:
    scores: Array
    moves: Array
    band: int
    workers: int


def find_chimeras(device: Device, uniques: Uniques, *, exact: bool = False) -> Verdicts:
    """Host verdicts on `uniques`, which come by falling size and on one strand.

    A parent is no chimera itself. `exact` is the rule for denoised sequences.
    """
    sizes, count, skew = uniques.sizes, len(uniques), EXACT_SKEW if exact else SKEW
    sequences = uniques.sequences.upload(device)
    lengths = uniques.sequences.lengths
    longest = int(lengths.max(initial=1))
    band = longest - int(lengths.min(initial=longest)) + 2 * BAND_MARGIN + 1
    room = min(device.budget // 4, MOST_SCRATCH_BYTES)
    parents = _Parents(device, sequences, sizes[sizes >= skew * sizes.min(initial=2**40)], skew)
    verdicts = Verdicts(*(device.zeros(count, kind) for kind in ("i4", "i4", "i4", "f8")))
    kernels = device.load("amplicon/chimeras.cu", CANDIDATES=CANDIDATES, BAND_MARGIN=BAND_MARGIN)

    workers = max(1, min(device.workers, count * CANDIDATES, room // (band * (longest + 16))))
    scores = device.empty(2 * (band + 1) * workers, np.int32)
    scratch = _Scratch(scores, device.empty(band * longest * workers, np.uint8), band, workers)
    for start, stop in waves(sizes, skew, max(1, room // (CANDIDATES * longest))):
        candidates = parents.candidates(start, sizes[start:stop])
        columns = device.empty(len(candidates) * longest, np.uint8)
        wave = _Wave(sequences, start, candidates, columns, longest)
        kernels.align_candidates(len(candidates), wave, scratch, block=64, workers=workers)
        kernels.judge(stop - start, wave, exact, verdicts, block=32)
        parents.add(start + np.flatnonzero(device.download(verdicts.left[start:stop]) < 0))
    return Verdicts(*map(device.download, vars(verdicts).values()))


class _Parents:
    """The 8-mers of the sequences that have passed. `sizes` are of all that could be parents."""

    def __init__(
        self, device: Device, sequences: Packed, sizes: NDArray[np.int64], skew: int
    ) -> None:
        self._device, self._sequences, self._sizes, self._skew = device, sequences, sizes, skew
        self._kernels = device.load(
            "amplicon/parents.cu", QUARTER_HITS=QUARTER_HITS, TILE_WORDS=TILE_WORDS
        )
        words = -(-len(sizes) // (64 * TILE_WORDS)) * KMERS * TILE_WORDS
        device.require(16 * words, f"looking for chimeras of {len(sizes):,} possible parents")
        self._tiles = device.zeros(words, np.uint64)
        self._numbers = np.empty(0, np.int32)

    def add(self, numbers: NDArray[np.int64]) -> None:
        first, added = len(self._numbers), numbers[numbers < len(self._sizes)]
        self._numbers = np.concatenate([self._numbers, added], dtype=np.int32)
        parents = self._device.upload(self._numbers)
        self._kernels.add_parents(len(added), self._sequences, parents, first, self._tiles)

    def candidates(self, first: int, sizes: NDArray[np.int64]) -> Array:
        """CANDIDATES places for each sequence from `first` on: distinct rising numbers, and -1."""
        device = self._device
        limits = np.searchsorted(-self._sizes[self._numbers], -self._skew * sizes, side="right")
        found = device.empty((len(sizes), CANDIDATES), np.int32)
        limits, parents = device.upload(limits.astype(np.int32)), device.upload(self._numbers)
        self._kernels.find_candidates(
            4 * len(sizes), self._sequences, first, limits, parents, self._tiles, found, block=32
        )
        found = np.sort(device.download(found))
        found[:, 1:][found[:, 1:] == found[:, :-1]] = -1
        return device.upload(found.ravel())
