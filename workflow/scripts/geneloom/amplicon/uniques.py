"""Distinct sequences, and how many reads each stands for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon.packed import Packed
from geneloom.kernels import Array, Device

SCRATCH_BYTES = 80  # a sequence's start, length, size, total and share of the hash table
LEAST_BYTES_TO_COLLAPSE = 256 << 20


@dataclass(frozen=True)
class Uniques:
    """On the host."""

    sequences: Packed
    sizes: NDArray[np.int64]

    @classmethod
    def join(cls, parts: Sequence["Uniques"]) -> "Uniques":
        sizes = np.concatenate([np.empty(0, np.int64), *(part.sizes for part in parts)])
        return cls(Packed.join([part.sequences for part in parts]), sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, host: Device, order: NDArray[np.int64]) -> "Uniques":
        return Uniques(self.sequences.take(host, order), self.sizes[order])

    def by_size(self) -> NDArray[np.int64]:
        """Their numbers, the largest first and ties in order."""
        return np.argsort(-self.sizes, kind="stable")


def dereplicate(
    device: Device,
    sequences: Packed,
    sizes: Array = None,
    *,
    both_strands: bool = False,
    least_size: int = 1,
) -> Uniques:
    """The first copy of each of the device's sequences, in order. Empty ones are left out."""
    count = len(sequences)
    table = device.zeros(2 << count.bit_length(), np.uint64)
    slots, totals = device.empty(count, np.int64), device.zeros(count, np.int64)
    kernels = device.load("amplicon/uniques.cu")
    kernels.find_slots(count, sequences, both_strands, table, len(table) - 1, slots)
    kernels.add_sizes(count, sequences, sizes, table, slots, totals)
    totals = device.download(totals)
    kept = np.flatnonzero(totals >= least_size)
    return Uniques(sequences.take(device, kept), totals[kept])


class Pool:
    """Dereplicates all that it is given, holding little more than the distinct sequences.

    What outgrows the device's budget is dereplicated by `host`.
    """

    def __init__(self, device: Device, host: Device, *, both_strands: bool = False) -> None:
        self._device, self._host, self._both_strands = device, host, both_strands
        self._parts: list[Uniques] = []
        self._bytes = 0

    def add(self, part: Uniques) -> None:
        self._parts.append(part)
        self._bytes += _working_bytes(part)
        if self._bytes > max(LEAST_BYTES_TO_COLLAPSE, 4 * _working_bytes(self._parts[0])):
            self._parts = [self.uniques()]
            self._bytes = _working_bytes(self._parts[0])

    def uniques(self, least_size: int = 1) -> Uniques:
        device = self._device if self._bytes <= self._device.budget else self._host
        joined = Uniques.join(self._parts)
        return dereplicate(
            device,
            joined.sequences.upload(device),
            device.upload(joined.sizes),
            both_strands=self._both_strands,
            least_size=least_size,
        )


def _working_bytes(uniques: Uniques) -> int:
    return 2 * uniques.sequences.words.nbytes + SCRATCH_BYTES * len(uniques)
