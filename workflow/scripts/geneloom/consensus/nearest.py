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

    def take(self, chosen: Integers | slice) -> "Hits":
        # For rows of several fields, `take` and `put` are many times as fast as indexing.
        rows = self.rows[chosen] if isinstance(chosen, slice) else self.rows.take(chosen)
        return Hits(self.target[chosen], rows)

    def put(self, numbers: Integers, hits: "Hits") -> None:
        self.target[numbers] = hits.target
        self.rows.put(numbers, hits.rows)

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


@dataclass(frozen=True)
class Previous:
    """The result of an earlier search, in the present targets' numbers. A read that had a hit is
    aligned only to the targets that have been `added` since."""

    hits: Hits
    added: NDArray[np.bool_]


class Targets:
    """Host sequences, made ready on the device for reads to be compared with."""

    def __init__(self, device: Device, sequences: TwoBit) -> None:
        size = sequences.words.nbytes + SKETCH_BYTES * len(sequences)
        device.require(3 * size, f"comparing long reads with {len(sequences):,} sequences")
        self._device, self._lengths = device, sequences.lengths
        self._sequences = sequences.upload(device)
        self._sketches = Sketches.of(device, self._sequences)

    def nearest(
        self,
        reads: TwoBit,
        chosen: Integers,
        *,
        contained: bool = True,
        earlier: bool = False,
        previous: Previous | None = None,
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
            known = Previous(previous.hits.take(batch), previous.added) if previous else None
            read, pairs = self._align_candidates(part, limits[batch], known)
            best = _best_pairs(read, pairs, lengths[batch][read], self._lengths, contained)
            hits.put(batch.start + read[best], pairs.take(best))
        return hits

    def _align_candidates(
        self, reads: TwoBit, limits: Integers, previous: Previous | None
    ) -> tuple[Integers, Hits]:
        """The read of each pair that is in question, in order, and the pair's alignment."""
        device = self._device
        candidates = Sketches.of(device, reads).candidates(device, self._sketches, limits)
        known = previous.hits if previous else Hits.none(len(reads))
        if previous and len(previous.added):
            candidates[(known.target >= 0)[:, None] & ~previous.added[candidates]] = -1
        targets = np.column_stack([known.target, candidates])
        read, column = np.nonzero(targets >= 0)
        pairs, new = Hits(targets[read, column], known.rows.take(read)), np.flatnonzero(column)
        aligned = align_overlaps(device, reads, self._sequences, read[new], pairs.target[new])
        pairs.rows.put(new, aligned.download_rows(device))
        return read, pairs


def _best_pairs(
    read: Integers,
    pairs: Hits,
    read_lengths: Integers,
    target_lengths: NDArray[np.int32],
    contained: bool,
) -> Integers:
    """The number of each read's best pair, if it has one; see `Targets.nearest`."""
    if not len(read):
        return read
    rows, overlap, lengths = pairs.rows, pairs.overlap, target_lengths[pairs.target]
    valid = rows["read_end"] - rows["read_start"] >= MOST_OF * read_lengths
    if not contained:
        valid |= overlap >= MOST_OF * lengths
    valid &= (rows["edits"] >= 0) & (overlap >= np.minimum(LEAST_OVERLAP, MOST_OF * lengths))
    firsts = np.diff(read, prepend=-1) > 0
    starts, group = np.flatnonzero(firsts), np.cumsum(firsts) - 1
    valid &= overlap >= COMPARABLE_OVERLAP * np.maximum.reduceat(overlap * valid, starts)[group]
    keys = (2 * rows["edits"].astype(np.int64) + (overlap < WHOLE * lengths)) << 32 | pairs.target
    keys[~valid] = np.iinfo(np.int64).max
    return np.flatnonzero(valid & (keys == np.minimum.reduceat(keys, starts)[group]))
