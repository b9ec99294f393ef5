"""From the counts of each sample to blocks of rows, in every measure."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.formats.sample_counts import COLUMNS, ONE, CountsFile, SampleCounts
from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Device

KERNELS = "abundance/table_rows.cpp"
DECIMALS = {"counts": 2, "per_kilobase": 4, "tpm": 4, "depth": 4, "covered": 4}
STORED_ENTRY_BYTES = 24
ENTRIES_PER_ITEM = 1 << 14  # their measures stay in a core's cache


@dataclass(frozen=True)
class Block:
    """Consecutive rows. Their measures share one pattern of entries."""

    first: int
    end: int
    measures: dict[str, SparseRows]
    by_sample: SimpleNamespace  # the kernel's struct Samples

    def counts_by_sample(self) -> SparseRows:
        rows = (self.by_sample.rows - self.first).view(np.int32)
        return SparseRows(self.by_sample.starts, rows, printed_counts(self.by_sample.counts))


class StudyCounts:
    """The saved samples of a study, checked, and read a block of rows at a time."""

    def __init__(
        self, host: Device, lengths: NDArray[np.int64], files: Sequence[CountsFile]
    ) -> None:
        self._host, self._lengths, self._files = host, lengths, files
        largest = STORED_ENTRY_BYTES * max((file.entries for file in files), default=0)
        host.require(2 * largest, "reading the largest sample's counts")
        self._readers = min(host.threads, host.budget // max(1, 2 * largest))
        entries_of_row = np.zeros(len(lengths), np.int32)
        with ThreadPoolExecutor(self._readers) as pool:
            sums = pool.map(lambda file: _tally(host, lengths, file.load(), entries_of_row), files)
            self._sums = np.fromiter(sums, np.float64)
        self.row_starts: NDArray[np.int64] = host.offsets(entries_of_row)

    def blocks(self, bounds: Sequence[int]) -> Iterator[Block]:
        """The rows between each of `bounds` and the next."""

        def places(file: CountsFile) -> NDArray[np.int64]:
            rows = np.empty(file.entries, np.uint32)
            file.read_into({"rows": rows}, 0)
            return np.searchsorted(rows, np.array(bounds, np.uint32))

        with ThreadPoolExecutor(self._readers) as pool:
            cuts = np.array(list(pool.map(places, self._files))).reshape(-1, len(bounds))
        for number, (first, end) in enumerate(pairwise(bounds)):
            starts = self._host.offsets(cuts[:, number + 1] - cuts[:, number])
            arrays = {name: np.empty(starts[-1], kind) for name, kind in COLUMNS.items()}
            for file, at, (low, high) in zip(
                self._files, cuts[:, number].tolist(), pairwise(starts.tolist()), strict=True
            ):
                if low < high:
                    file.read_into({name: array[low:high] for name, array in arrays.items()}, at)
            samples = _samples(starts, arrays, self._sums)
            row_starts = self.row_starts[first : end + 1] - self.row_starts[first]
            yield _block(self._host, self._lengths, samples, first, row_starts)


def printed_counts(counts: NDArray[np.uint64]) -> NDArray[np.float64]:
    return np.floor(counts / ONE * 100 + 0.5) / 100


def block_of(host: Device, lengths: NDArray[np.int64], samples: Sequence[SampleCounts]) -> Block:
    """Every row, of samples in memory."""
    entries_of_row = np.zeros(len(lengths), np.int32)
    sums = np.array([_tally(host, lengths, sample, entries_of_row) for sample in samples])
    starts = np.cumsum([0, *(len(sample.rows) for sample in samples)])
    arrays = {name: np.concatenate([getattr(s, name) for s in samples]) for name in COLUMNS}
    return _block(host, lengths, _samples(starts, arrays, sums), 0, host.offsets(entries_of_row))


def _tally(
    host: Device, lengths: NDArray[np.int64], sample: SampleCounts, entries: NDArray[np.int32]
) -> float:
    total = np.zeros(1)
    host.load(KERNELS).tally(
        1, sample.rows, sample.counts, len(sample.rows), lengths, len(lengths), entries, total
    )
    if sample.catalogue_size != len(lengths) or total[0] < 0:
        raise InputError(
            f"sample {sample.sample!r} was counted on a catalogue of {sample.catalogue_size:,} "
            f"sequences, not on this one of {len(lengths):,}. Count it again."
        )
    return float(total[0])


def _samples(
    starts: NDArray[np.int64], arrays: dict[str, NDArray[Any]], sums: NDArray[np.float64]
) -> SimpleNamespace:
    return SimpleNamespace(starts=starts, per_kilobase_sums=sums, size=len(sums), **arrays)


def _block(
    host: Device,
    lengths: NDArray[np.int64],
    samples: SimpleNamespace,
    first: int,
    row_starts: NDArray[np.int64],
) -> Block:
    rows, entries = len(row_starts) - 1, int(row_starts[-1])
    columns = np.empty(entries, np.int32)
    values = {measure: np.empty(entries) for measure in DECIMALS}
    step = max(1, max(ENTRIES_PER_ITEM, 64 * samples.size) * rows // max(1, entries))
    host.load(KERNELS).turn(
        -(-rows // step),
        *(samples, lengths, first, step),
        *(row_starts.copy(), columns, SimpleNamespace(**values)),
    )
    measures = {measure: SparseRows(row_starts, columns, values[measure]) for measure in DECIMALS}
    return Block(first, first + rows, measures, samples)
