"""Each read's nearest target, and whether the read's own errors explain the distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geneloom.consensus.read_set import OnDevice, ReadSet, batches, device_bytes
from geneloom.consensus.sketch import CANDIDATES, SKETCH_BYTES
from geneloom.kernels import Device, Integers
from geneloom.pairwise.overlap import OVERLAP, Rows, align_overlaps
from geneloom.sequence.two_bit import TwoBit

# Half or more of a long read's errors are gaps, and most differences between organisms are
# substitutions. So a read's gaps measure its errors, whatever its qualities say.
ERRORS_PER_GAP = 2
WHOLE = 0.9  # of a target


@dataclass(frozen=True)
class Hits:
    """An entry for each read."""

    target: NDArray[np.int32]  # or -1 for none
    rows: Rows

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.full(count, -1, np.int32), np.zeros(count, OVERLAP))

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
    aligned only to the targets that have been `added` since. The search overwrites `hits`."""

    hits: Hits
    added: NDArray[np.bool_]


class Targets:
    """Host sequences, made ready on the device for reads to be compared with."""

    def __init__(self, device: Device, sequences: TwoBit) -> None:
        purpose = f"comparing long reads with {len(sequences):,} sequences"
        device.require(3 * device_bytes(sequences), purpose)
        self._device, self._targets = device, OnDevice(device, sequences.upload(device))

    def nearest(
        self,
        reads: ReadSet,
        chosen: Integers,
        *,
        contained: bool = True,
        earlier: bool = False,
        previous: Previous | None = None,
    ) -> Hits:
        """For the `chosen` reads, the target with the fewest edits; of equals, one that the read
        covers whole, and then the first. Three quarters of the read must align, or unless
        `contained`, of either sequence.

        With `earlier`, the i-th read is compared with the first i targets only.
        """
        device, targets, count = self._device, self._targets, len(chosen)
        kernels = device.load("consensus/nearest.cu")
        hits = previous.hits if previous else Hits.none(count)
        added = device.upload(previous.added) if previous else None
        lengths = reads.lengths[chosen]
        limits = np.arange(count) if earlier else np.full(count, len(targets.sequences))
        for batch in batches(device, lengths // 4 + SKETCH_BYTES + 64 * CANDIDATES):
            part, numbers = reads.load(chosen[batch])
            candidates = part.sketches.candidates(device, numbers, targets.sketches, limits[batch])
            best = Hits(
                device.upload(hits.target[batch]), device.upload(hits.rows[batch].view("i4"))
            )
            read, target = device.empty((2, CANDIDATES * len(numbers)), np.int32)
            kernels.list_pairs(len(numbers), numbers, candidates, best, added, read, target)
            longest = int(lengths[batch].max())
            pairs = align_overlaps(device, part.sequences, targets.sequences, read, target, longest)
            kernels.choose(len(numbers), pairs, contained, best)
            hits.target[batch] = device.download(best.target)
            hits.rows[batch].view("i4")[:] = device.download(best.rows)
        return hits
