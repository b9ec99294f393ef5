"""Chimeras, found de novo by the UCHIME method."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon.parents import CANDIDATES, Parents
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.waves import waves
from geneloom.kernels import Array, Device
from geneloom.sequence.two_bit import TwoBit

BAND_MARGIN = 16
BAND_CLASSES = (0, 128, 1024, 2**31 - 1)
BLOCK = 64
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
    sequences: TwoBit
    first: int
    candidates: Array
    columns: Array
    longest: int


@dataclass(frozen=True)
class _Scratch:
    scores: Array
    moves: Array
    band: int


def find_chimeras(
    device: Device, uniques: Uniques, skew: float = 2, *, exact: bool = False
) -> Verdicts:
    """Host verdicts on `uniques`, which come by falling size and on one strand.

    A parent is `skew` times as abundant as its chimera, and no chimera itself. `exact` is the rule
    for denoised sequences.
    """
    sizes, lengths = uniques.sizes, uniques.sequences.lengths
    sequences = uniques.sequences.upload(device)
    parents = Parents(device, sequences, sizes[sizes >= skew * sizes[-1:]], skew)
    verdicts = Verdicts(*(device.zeros(len(sizes), kind) for kind in ("i4", "i4", "i4", "f8")))
    kernels = device.load("amplicon/chimeras.cu", CANDIDATES=CANDIDATES)
    most = max(1, _room(device) // (CANDIDATES * int(lengths.max(initial=1))))
    for start, stop in waves(sizes, skew, most):
        candidates = parents.candidates(start, sizes[start:stop])
        longest = int(lengths[start:stop].max())
        columns = device.empty(candidates.size * longest, np.uint8)
        wave = _Wave(sequences, start, device.upload(candidates), columns, longest)
        bands = abs(lengths[candidates] - lengths[start:stop, None]) + 2 * BAND_MARGIN + 1
        _align(device, wave, np.where(candidates < 0, 0, bands).ravel())
        kernels.judge(stop - start, wave, exact, verdicts, block=32)
        parents.add(start + np.flatnonzero(device.download(verdicts.left[start:stop]) < 0))
    return Verdicts(*map(device.download, vars(verdicts).values()))


def _align(device: Device, wave: _Wave, bands: NDArray[np.int32]) -> None:
    """Narrow bands go apart from wide ones, whose scratch leaves room for few workers."""
    sizes = {"CANDIDATES": CANDIDATES, "BAND_MARGIN": BAND_MARGIN}
    kernels = device.load("amplicon/parent_alignment.cu", **sizes)
    for low, high in pairwise(BAND_CLASSES):
        pairs = np.flatnonzero((low < bands) & (bands <= high))
        if len(pairs):
            band = int(bands[pairs].max())
            fitting = _room(device) // (band * (wave.longest + 16))
            warps = max(1, min(device.workers // device.lanes, len(pairs), fitting))
            scores = device.empty(2 * (band + 1) * warps, np.int32)
            moves = device.empty(band * wave.longest * warps, np.uint8)
            arguments = wave, device.upload(pairs), _Scratch(scores, moves, band)
            items, workers = len(pairs) * device.lanes, warps * device.lanes
            kernels.align_candidates(items, *arguments, block=BLOCK, workers=workers)


def _room(device: Device) -> int:
    """Bytes for a wave's alignments, and as many again for the scratch that makes them."""
    return min(device.budget // 4, MOST_SCRATCH_BYTES)
