"""Distinct sequences, and how many reads each stands for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geneloom.amplicon.tags import after_cutting
from geneloom.kernels import Array, Device, Integers
from geneloom.sequence.two_bit import WORD_BASES, TwoBit

SCRATCH_BYTES = 112  # a sequence's start, length, size, tag, total and share of the hash table


@dataclass(frozen=True)
class Uniques:
    """On the host. Equal sequences with different tags are different entries."""

    sequences: TwoBit
    sizes: Integers
    tags: Integers  # as tags.py describes

    @classmethod
    def untagged(cls, sequences: TwoBit, sizes: Integers) -> "Uniques":
        return cls(sequences, sizes, np.zeros(len(sizes), np.int64))

    @classmethod
    def join(cls, parts: Sequence["Uniques"]) -> "Uniques":
        sizes = np.concatenate([np.empty(0, np.int64), *(part.sizes for part in parts)])
        tags = np.concatenate([np.empty(0, np.int64), *(part.tags for part in parts)])
        return cls(TwoBit.join([part.sequences for part in parts]), sizes, tags)

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, host: Device, order: Integers) -> "Uniques":
        return Uniques(self.sequences.take(host, order), self.sizes[order], self.tags[order])

    def cut(self, host: Device, firsts: Integers, lengths: Integers) -> "Uniques":
        """Of each sequence, `lengths` bases from `firsts` on."""
        words = np.empty(int((-(-lengths // WORD_BASES)).sum()), np.uint64)
        kept = TwoBit.of(words, lengths.astype(np.int32))
        host.load("amplicon/forms.cu").cut(len(kept), self.sequences, firsts, kept, words)
        return Uniques(kept, self.sizes, after_cutting(self.tags, firsts, lengths))


def dereplicate(device: Device, sequences: TwoBit, tags: Array, sizes: Array = None) -> Uniques:
    """The first copy of each of the device's sequences, in order. Empty ones are left out."""
    totals, count = Copies(device, sequences, tags).totals(sizes), len(sequences)
    kernels, measures = device.load("amplicon/uniques.cu"), device.empty((2, count), np.int32)
    kernels.measure_firsts(count, sequences, totals, measures[0], measures[1])
    places, starts = device.offsets(measures[0]), device.offsets(measures[1])
    words, kept = device.empty(int(starts[-1]), np.uint64), int(places[-1])
    lengths, columns = device.empty(kept, np.int32), device.empty((2, kept), np.int64)
    kernels.gather_firsts(count, sequences, tags, totals, places, starts, words, lengths, *columns)
    return Uniques(TwoBit.of(*map(device.download, (words, lengths))), *device.download(columns))


def combine(device: Device, host: Device, parts: Sequence[Uniques]) -> Uniques:
    """Dereplicate parts that are each dereplicated; on `host` if they outgrow the device."""
    if len(parts) == 1:
        return parts[0]
    joined = Uniques.join(parts)
    if 2 * joined.sequences.words.nbytes + SCRATCH_BYTES * len(joined) > device.budget:
        device = host
    tags, sizes = device.upload(joined.tags), device.upload(joined.sizes)
    return dereplicate(device, joined.sequences.upload(device), tags, sizes)


class Copies:
    """Which of the device's sequences are equal, in their bases and their tags."""

    def __init__(
        self, device: Device, sequences: TwoBit, tags: Array, *, both_strands: bool = False
    ) -> None:
        self._device, self._sequences, count = device, sequences, len(sequences)
        self._kernels = device.load("amplicon/uniques.cu")
        self._table = table = device.zeros(2 << count.bit_length(), np.uint64)
        self._slots = slots = device.empty(count, np.int64)
        self._kernels.find_slots(count, sequences, tags, both_strands, table, len(table) - 1, slots)

    def totals(self, sizes: Array = None) -> Array:
        """For the first copy of each sequence, the sum of its copies' `sizes`, or else their
        number; 0 for the other copies."""
        count = len(self._sequences)
        totals = self._device.zeros(count, np.int64)
        self._kernels.add_sizes(count, self._sequences, sizes, self._table, self._slots, totals)
        return totals
