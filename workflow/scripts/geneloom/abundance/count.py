"""A sample's alignments, counted on the device as they stream past. See count.cu for the rules."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.options import CountOptions
from geneloom.formats.alignments import Alignments
from geneloom.formats.records import Reads
from geneloom.formats.sample_counts import COLUMNS, IDENTITY_BINS, SampleCounts
from geneloom.kernels import Array, Device

TIE_RULES = ("proportional", "even", "unique")
TALLIES, STRIPES = 104, 64
BILLION = 10**9


@dataclass(frozen=True)
class Rules:
    min_identity: int
    min_fraction: int
    min_aligned: int
    ties: int
    mates: int = 1


@dataclass(frozen=True)
class Sums:
    starts: Array
    counts: Array
    bases: Array
    covered: Array
    tallies: Array


def counter_bytes(sequences: int, bases: int) -> int:
    """What a Counter holds on the device at its peak, without its waiting ties."""
    return 28 * sequences + bases // 8 + 8 * TALLIES * STRIPES


class Counter:
    """`starts`, on the device, is where each catalogue sequence starts, then their end.

    Tied reads wait for the sample's end: up to `tie_bytes` of them on the device, and the rest in a
    temporary file.
    """

    def __init__(
        self, device: Device, starts: Array, options: CountOptions, tie_bytes: int = 1 << 28
    ) -> None:
        self._device, self._options = device, options
        self._kernels = device.load("abundance/count.cu")
        self._rules = Rules(
            min_identity=round(options.min_identity * BILLION),
            min_fraction=round(options.min_aligned_fraction * BILLION),
            min_aligned=options.min_aligned,
            ties=TIE_RULES.index(options.ties),
        )
        self._sums = Sums(
            starts=starts,
            counts=device.zeros(len(starts) - 1, np.uint64),
            bases=device.zeros(len(starts) - 1, np.uint64),
            covered=device.zeros(int(starts[-1]) // 64 + 1, np.uint64),
            tallies=device.zeros((STRIPES, TALLIES), np.uint64),
        )
        self._room = tie_bytes
        self._waiting: list[Array] = []
        self._spilled: list[int] = []
        self._spill: IO[bytes] | None = None
        self.capped = 0  # reads whose repeats hit a cap; known after `finish`

    def mates(self, reads: Reads) -> int:
        """How many of these reads make up one count."""
        return 2 if reads.paired and not self._options.per_mate else 1

    def add(self, reads: Reads, alignments: Alignments) -> None:
        """Count a batch. If the device runs out of memory, nothing of it has been counted."""
        device, rules = self._device, replace(self._rules, mates=self.mates(reads))
        first_tie = ties = None
        if self._options.ties == "proportional":
            tie_counts = device.empty(len(reads), np.uint32)
            self._kernels.count_ties(len(reads), alignments, reads.length, rules, tie_counts)
            first_tie = device.offsets(tie_counts)
            ties = device.empty(int(first_tie[-1]) * self._kernels.sizeof("Tie"), np.uint8)
        items = len(reads) // rules.mates
        self._kernels.add(items, alignments, reads.length, rules, self._sums, first_tie, ties)
        if ties is not None and len(ties):
            self._hold(ties)

    def finish(self, sample: str, fate: dict[str, int]) -> SampleCounts:
        """The sample's counts; `fate` holds the steps before alignment. Call it once."""
        device, sums = self._device, self._sums
        unique = sums.counts.copy()
        for ties in self._held():
            self._kernels.share_ties(len(ties) // self._kernels.sizeof("Tie"), ties, unique, sums)
            device.synchronize()  # another thread may have allocated them
        del unique
        thirds = pairwise(len(sums.counts) * third // 3 for third in range(4))
        parts = [self._entries(*third) for third in thirds]
        tallies = device.download(sums.tallies).sum(axis=0, dtype=np.int64)
        aligned, counted, self.capped = tallies[IDENTITY_BINS:].tolist()
        return SampleCounts(
            sample=sample,
            catalogue_size=len(sums.counts),
            fate={**fate, "aligned": aligned, "counted": counted},
            identities=tallies[:IDENTITY_BINS],
            **{name: np.concatenate([part[name] for part in parts]) for name in COLUMNS},
        )

    def _entries(self, first: int, end: int) -> dict[str, NDArray[Any]]:
        """Of these sequences, only those with counts leave the device.

        That takes up to 33 bytes for each, so a third of them fit in `counter_bytes`.
        """
        device, sums = self._device, self._sums
        found = device.empty(end - first, np.uint8)
        self._kernels.round_counts(len(found), sums.counts[first:], found)
        places = device.offsets(found)
        size = int(places[-1])
        entries = {name: device.empty(size, kind) for name, kind in COLUMNS.items()}
        self._kernels.list_entries(len(found), sums, first, places, SimpleNamespace(**entries))
        return {name: device.download(array) for name, array in entries.items()}

    def _hold(self, ties: Array) -> None:
        if len(ties) <= self._room:
            self._room -= len(ties)
            self._waiting.append(ties)
            return
        self._spill = self._spill or tempfile.TemporaryFile()  # noqa: SIM115 - closed in _held
        self._spill.write(self._device.download(ties).data)
        self._spilled.append(len(ties))

    def _held(self) -> Iterator[Array]:
        while self._waiting:
            yield self._waiting.pop()
        if self._spill:
            with self._spill as spill:
                spill.seek(0)
                for size in self._spilled:
                    yield self._device.upload(np.frombuffer(spill.read(size), np.uint8))
