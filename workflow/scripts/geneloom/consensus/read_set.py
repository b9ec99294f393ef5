"""Reads that go to the device again and again, in batches that fit its budget."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geneloom.consensus.sketch import SKETCH_BYTES, Sketches
from geneloom.kernels import Array, Device, Integers
from geneloom.kernels.runs import runs_within
from geneloom.sequence.two_bit import TwoBit

# For the reads that stay on the device, for a batch, and again for its scratch space.
SHARE_OF_BUDGET = 1 / 5
MOST_BATCH_BYTES = 1 << 30


@dataclass(frozen=True)
class OnDevice:
    device: Device
    sequences: TwoBit

    @cached_property
    def sketches(self) -> Sketches:
        return Sketches.of(self.device, self.sequences)


class ReadSet:
    """Host sequences. If they fit, they stay on the device too, and are sketched only once."""

    def __init__(self, device: Device, sequences: TwoBit) -> None:
        self.device, self.sequences, self.lengths = device, sequences, sequences.lengths
        fits = device_bytes(sequences) <= device.budget * SHARE_OF_BUDGET
        self._resident = OnDevice(device, sequences.upload(device)) if fits else None

    def __len__(self) -> int:
        return len(self.sequences)

    def take(self, chosen: Integers) -> TwoBit:
        """On the host."""
        return self.sequences.take(self.device.host, chosen)

    def load(self, chosen: Integers) -> tuple[OnDevice, Array]:
        """On the device: sequences that include the `chosen`, and the numbers of those."""
        part = self._resident or OnDevice(self.device, self.take(chosen).upload(self.device))
        numbers = chosen if self._resident else np.arange(len(chosen))
        return part, self.device.upload(numbers.astype(np.int32))


def device_bytes(sequences: TwoBit) -> int:
    return sequences.words.nbytes + SKETCH_BYTES * len(sequences)


def batches(device: Device, sizes: Integers) -> Iterator[slice]:
    """Runs of items that need `sizes` bytes each."""
    room = min(int(device.budget * SHARE_OF_BUDGET), MOST_BATCH_BYTES)
    for first, stop in runs_within(np.concatenate([[0], np.cumsum(sizes)]), room):
        yield slice(first, stop)
