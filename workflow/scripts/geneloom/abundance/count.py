"""A sample's alignments, counted on the device as they stream past. See count.cu for the rules."""

from dataclasses import dataclass, replace
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.options import CountOptions
from geneloom.abundance.windows import first_windows, window_starts
from geneloom.formats.alignments import Alignments
from geneloom.formats.records import Reads
from geneloom.formats.sample_counts import COLUMNS, IDENTITY_BINS, WINDOW_COLUMNS, SampleCounts
from geneloom.kernels import Array, Device, Integers
from geneloom.kernels.backlog import Backlog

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
class Rows:
    """What is counted on, as count.cu takes it: a catalogue's sequences, or windows of them."""

    sequence_starts: Array
    starts: Array
    first: Array = None

    @classmethod
    def of(cls, device: Device, offsets: Integers, window: int | None = None) -> Self:
        """`offsets` is where each sequence starts, then their end."""
        starts = device.upload(offsets)
        if window is None:
            return cls(starts, starts)
        tables = window_starts(np.diff(offsets), window), first_windows(np.diff(offsets), window)
        return cls(starts, *map(device.upload, tables))


@dataclass(frozen=True)
class Sums:
    rows: Rows
    counts: Array
    bases: Array
    edits: Array
    covered: Array
    tallies: Array


def counter_bytes(sequences: int, bases: int, window: int | None = None) -> int:
    """What a Counter holds on the device at its peak, without its waiting ties."""
    sums = 40 * (sequences + bases // window) if window else 28 * sequences
    return sums + bases // 8 + 8 * TALLIES * STRIPES


class Counter:
    """One sample's sums for each of `rows`.

    Tied reads wait for the sample's end: up to `tie_bytes` of them on the device, and the rest in a
    temporary file.
    """

    def __init__(
        self, device: Device, rows: Rows, options: CountOptions, tie_bytes: int = 1 << 28
    ) -> None:
        self._device, self._options = device, options
        self._kernels = device.load("abundance/count.cu")
        self._rules = Rules(
            min_identity=round(options.min_identity * BILLION),
            min_fraction=round(options.min_aligned_fraction * BILLION),
            min_aligned=options.min_aligned,
            ties=TIE_RULES.index(options.ties),
        )
        self._columns = COLUMNS if rows.first is None else WINDOW_COLUMNS
        self._sums = Sums(
            rows=rows,
            counts=device.zeros(len(rows.starts) - 1, np.uint64),
            bases=device.zeros(len(rows.starts) - 1, np.uint64),
            edits=None if rows.first is None else device.zeros(len(rows.starts) - 1, np.uint64),
            covered=device.zeros(int(rows.starts[-1]) // 64 + 1, np.uint64),
            tallies=device.zeros((STRIPES, TALLIES), np.uint64),
        )
        self._ties = Backlog(device, tie_bytes)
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
        if ties is not None:
            self._ties.add(ties)

    def finish(self, sample: str, fate: dict[str, int]) -> SampleCounts:
        """The sample's counts; `fate` holds the steps before alignment. Call it once."""
        device, sums = self._device, self._sums
        self._share_ties()
        thirds = pairwise(len(sums.counts) * third // 3 for third in range(4))
        parts = [self._entries(*third) for third in thirds]
        tallies = device.download(sums.tallies).sum(axis=0, dtype=np.int64)
        aligned, counted, self.capped = tallies[IDENTITY_BINS:].tolist()
        return SampleCounts(
            sample=sample,
            catalogue_size=len(sums.counts),
            fate={**fate, "aligned": aligned, "counted": counted},
            identities=tallies[:IDENTITY_BINS],
            **{name: np.concatenate([part[name] for part in parts]) for name in self._columns},
        )

    def _share_ties(self) -> None:
        kernels, sums = self._kernels, self._sums
        weights = self._device.empty(len(sums.rows.sequence_starts) - 1, np.uint64)
        kernels.weigh(len(weights), sums, weights)
        for ties in self._ties:
            kernels.share_ties(len(ties) // kernels.sizeof("Tie"), ties, weights, sums)
        self._ties.clear()

    def _entries(self, first: int, end: int) -> dict[str, NDArray[Any]]:
        """Of these rows, only those with counts leave the device.

        That takes up to 33 bytes for each (41 with edits), so a third fit in `counter_bytes`.
        """
        device, sums = self._device, self._sums
        found = device.empty(end - first, np.uint8)
        self._kernels.round_counts(len(found), sums, first, found)
        places = device.offsets(found)
        size = int(places[-1])
        entries = {name: device.empty(size, kind) for name, kind in self._columns.items()}
        columns = SimpleNamespace(**{"edits": None} | entries)
        self._kernels.list_entries(len(found), sums, first, places, columns)
        return {name: device.download(array) for name, array in entries.items()}
