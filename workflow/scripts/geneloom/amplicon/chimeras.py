"""Chimeras, found de novo by the UCHIME method."""

from dataclasses import dataclass

import numpy as np

from geneloom.amplicon.packed import Packed
from geneloom.amplicon.parents import CANDIDATES, Parents
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.waves import waves
from geneloom.kernels import Array, Device

SKEW, EXACT_SKEW = 2, 16  # how many times as abundant as a chimera its parents are
BAND_MARGIN = 16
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
    parents = Parents(device, sequences, sizes[sizes >= skew * sizes.min(initial=2**40)], skew)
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
