"""Each read's nearest target, and whether the read's own errors explain the distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geneloom.consensus.batches import batches, on_device
from geneloom.consensus.sketch import CANDIDATES, SKETCH_BYTES, Sketches
from geneloom.kernels import Device, Integers
from geneloom.pairwise.overlap import OVERLAP, Rows, align_overlaps
from geneloom.sequence.two_bit import TwoBit

# Half or more of a long read's errors are gaps, and most differences between organisms are
# substitutions. So a read's gaps measure its errors, whatever its qualities say.
ERRORS_PER_GAP = 2
LEAST_OVERLAP = 300  # bases, unless that is nearly all of the target
MOST_OF = 0.75  # of a sequence
WHOLE = 0.9  # of a target
COMPARABLE_OVERLAP = 0.9  # of a read's longest; a shorter one does not win by its fewer edits


@dataclass(frozen=True)
class Hits:
    """An entry for each read, on the host."""

    target: Integers  # or -1 for none
    rows: Rows

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.full(count, -1), np.zeros(count, OVERLAP))

    def take(self, chosen: Integers | NDArray[np.bool_]) -> "Hits":
        return Hits(self.target[chosen], self.rows[chosen])

    @property
    def overlap(self) -> NDArray[np.int32]:
        """The target's bases that are aligned."""
        return self.rows["end"] - self.rows["start"]

    @property
    def errors(self) -> NDArray[np.int32]:
        """How many of the edits are likely to be errors of sequencing."""
        return ERRORS_PER_GAP * self.rows["gaps"]

    def within(self, identity: float, errors: NDArray[np.int32] | None = None) -> NDArray[np.bool_]:
        """Whether each read has this identity with its target, once its `errors` are forgiven."""
        errors = self.errors if errors is None else errors
        allowed = (1 - identity) * self.overlap + errors + 2 * np.sqrt(errors)
        return (self.target >= 0) & (self.rows["edits"] <= allowed + 1e-6)


class Targets:
    """Host sequences, made ready on the device for reads to be compared with."""

    def __init__(self, device: Device, sequences: TwoBit) -> None:
        size = sequences.words.nbytes + SKETCH_BYTES * len(sequences)
        device.require(3 * size, f"comparing long reads with {len(sequences):,} sequences")
        self._device, self._lengths = device, sequences.lengths
        self._sequences = sequences.upload(device)
        self._sketches = Sketches.of(device, self._sequences)

    def nearest(
        self, reads: TwoBit, chosen: Integers, *, earlier: bool = False, contained: bool = True
    ) -> Hits:
        """For the `chosen` of the host's reads, the target with the fewest edits; of equals, one
        that it covers whole, and then the first. Most of the read must align, or unless
        `contained`, most of either sequence.

        With `earlier`, the i-th read is compared with the first i targets only.
        """
        device, hits = self._device, Hits.none(len(chosen))
        lengths = reads.lengths[chosen].astype(np.int64)
        limits = np.arange(len(chosen)) if earlier else np.full(len(chosen), len(self._lengths))
        for batch in batches(device, lengths // 4 + SKETCH_BYTES + 64 * CANDIDATES):
            part = on_device(device, reads, chosen[batch])
            candidates = Sketches.of(device, part).candidates(device, self._sketches, limits[batch])
            read, rank = np.nonzero(candidates >= 0)
            target = candidates[read, rank]
            rows = align_overlaps(device, part, self._sequences, read, target).download_rows(device)
            pairs, own, other = Hits(target, rows), lengths[batch][read], self._lengths[target]
            enough = rows["read_end"] - rows["read_start"] >= MOST_OF * own
            if not contained:
                enough |= pairs.overlap >= MOST_OF * other
            enough &= pairs.overlap >= np.minimum(LEAST_OVERLAP, MOST_OF * other)
            whole = pairs.overlap >= WHOLE * other
            winners = _best_pairs(read, pairs, enough & (rows["edits"] >= 0), whole)
            hits.target[batch][read[winners]] = target[winners]
            hits.rows[batch][read[winners]] = rows[winners]
        return hits


def _best_pairs(
    read: Integers, pairs: Hits, valid: NDArray[np.bool_], whole: NDArray[np.bool_]
) -> Integers:
    """The number of each read's best valid pair, if it has one. Pairs come in order of `read`."""
    if not len(read):
        return read
    firsts = np.diff(read, prepend=-1) > 0
    starts, group = np.flatnonzero(firsts), np.cumsum(firsts) - 1
    longest = np.maximum.reduceat(pairs.overlap * valid, starts)[group]
    valid = valid & (pairs.overlap >= COMPARABLE_OVERLAP * longest)
    keys = (2 * pairs.rows["edits"].astype(np.int64) + ~whole) << 32 | pairs.target
    keys[~valid] = np.iinfo(np.int64).max
    return np.flatnonzero(valid & (keys == np.minimum.reduceat(keys, starts)[group]))
