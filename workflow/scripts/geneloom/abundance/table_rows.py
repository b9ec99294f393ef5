"""From the counts of each sample to blocks of rows, in every measure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.options import MEASURES
from geneloom.errors import InputError
from geneloom.formats.sample_counts import COLUMNS, ONE, SampleCounts
from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Device, Integers
from geneloom.kernels.runs import runs_within

KERNELS = "abundance/table_rows.cpp"
SUMMED_COLUMNS = {
    "counts": "<u8",
    **dict.fromkeys(("rates", "summed_depths", "depths", "covered"), "<f8"),
    "rows": "<u4",
}
TALLY_BYTES_PER_ENTRY = 48  # a sample as it is stored, its rounding keys and its whole counts
ENTRIES_PER_ITEM = 1 << 14  # their measures stay in a core's cache
ENTRIES_PER_READ = 1 << 13  # 200 kB: enough to outweigh the opening of a sample's file
NEVER = 2**64 - 1  # a cutoff that rounds nothing up

Arrays = dict[str, NDArray[Any]]
Item = TypeVar("Item")
Result = TypeVar("Result")


class Stored(Protocol):
    """A sample's entries by rising row, as the arrays of COLUMNS or of SUMMED_COLUMNS."""

    @property
    def entries(self) -> int: ...

    def read_into(self, arrays: Arrays, first: int) -> None: ...


@dataclass(frozen=True)
class Block:
    """Consecutive rows. Their measures share one pattern of entries."""

    first: int
    end: int
    measures: dict[str, SparseRows]


class Tally:
    """What must be known of all samples before a row can be written. Threads may share it."""

    def __init__(self, host: Device, lengths: Integers, samples: int) -> None:
        self._kernels, self.lengths = host.load(KERNELS), lengths
        self.entries_of_row = np.zeros(len(lengths), np.int32)
        self.total_depths, self.cutoffs = np.zeros(samples), np.full(samples, NEVER, np.uint64)

    def add(
        self, sample: int, rows: NDArray[np.uint32], counts: NDArray[np.uint64], total_depth: float
    ) -> None:
        """The largest remainders are rounded up, as many as keep the sample's total."""
        keys, found = np.empty(len(rows), np.uint64), np.zeros(2, np.uint64)
        self._kernels.tally(1, rows, counts, len(rows), self.entries_of_row, keys, found)
        size, remainders = found.tolist()
        if raised := (remainders + ONE // 2) // ONE:
            keys[:size].partition(size - raised)
            self.cutoffs[sample] = keys[size - raised]
        self.total_depths[sample] = total_depth

    def whole_counts(self, sample: int, counted: SampleCounts) -> NDArray[np.uint64]:
        whole, cutoff = np.empty_like(counted.counts), self.cutoffs[sample]
        self._kernels.whole_counts(
            len(whole), counted.rows, counted.counts, cutoff, whole, workers=1
        )
        return whole


class StudyRows:
    """Tallied samples, turned into rows."""

    def __init__(
        self,
        host: Device,
        tally: Tally,
        samples: Sequence[Stored],
        columns: Mapping[str, str] = COLUMNS,
    ) -> None:
        self._host, self._tally, self._samples, self._columns = host, tally, samples, columns
        self.row_starts: Integers = host.offsets(tally.entries_of_row)

    def counts_of_samples(self) -> Iterator[SparseRows]:
        """Each as a row of its own."""
        for sample in self._samples:
            rows, counts = np.empty(sample.entries, np.uint32), np.empty(sample.entries, np.uint64)
            sample.read_into({"rows": rows, "counts": counts}, 0)
            printed = np.floor(counts / ONE * 100 + 0.5) / 100
            yield SparseRows(np.array([0, len(rows)]), rows.view(np.int32), printed)

    def blocks(self, bounds: Sequence[int], room: int) -> Iterator[Block]:
        """The rows between each of `bounds` and the next.

        A sample is opened once for a whole run of blocks: as many as `room` bytes hold.
        """
        entry_bytes = sum(np.dtype(kind).itemsize for kind in self._columns.values())
        at_once = min(room // entry_bytes, ENTRIES_PER_READ * len(self._samples))
        runs = list(runs_within(self.row_starts[list(bounds)], at_once))
        edges = [bounds[0], *(bounds[stop] for _, stop in runs)]
        largest = np.diff(self.row_starts[edges]).max(initial=0)
        arrays = {name: np.empty(largest, kind) for name, kind in self._columns.items()}
        cuts = self._cuts(edges)
        for (first, stop), (begins, ends) in zip(runs, pairwise(cuts), strict=True):
            samples = self._read(begins, ends, arrays)
            for rows in pairwise(bounds[first : stop + 1]):
                yield _block(self._host, self._tally, samples, self.row_starts, *rows)

    def _cuts(self, edges: Sequence[int]) -> Integers:
        """For each of the rows `edges`, where each sample reaches it."""

        def places(sample: Stored) -> Integers:
            if len(edges) == 2:
                return np.array([0, sample.entries])
            rows = np.empty(sample.entries, np.uint32)
            sample.read_into({"rows": rows}, 0)
            return np.searchsorted(rows, np.array(edges, np.uint32))

        found = for_each_sample(self._host, places, self._samples, self._samples)
        return np.array(found, np.int64).reshape(-1, len(edges)).T

    def _read(self, begins: Integers, ends: Integers, arrays: Arrays) -> SimpleNamespace:
        starts = self._host.offsets(ends - begins)

        def read(numbers: Integers) -> None:
            for at in numbers.tolist():
                place = slice(starts[at], starts[at + 1])
                own = {name: array[place] for name, array in arrays.items()}
                self._samples[at].read_into(own, int(begins[at]))

        with ThreadPoolExecutor(threads := self._host.threads) as pool:
            list(pool.map(read, np.array_split(np.flatnonzero(ends > begins), 4 * threads)))
        return _samples(starts, arrays, self._tally)


def for_each_sample(
    host: Device,
    work: Callable[[Item], Result],
    items: Sequence[Item],
    samples: Sequence[Stored],
    own_bytes: int = 0,
) -> list[Result]:
    """On as many threads as there is room for one of `samples` and `own_bytes`."""
    size = TALLY_BYTES_PER_ENTRY * max((sample.entries for sample in samples), default=0)
    host.require(size + own_bytes, "reading the largest sample's counts")
    pool = ThreadPoolExecutor(min(host.threads, host.budget // max(1, size + own_bytes)))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def total_depth(host: Device, lengths: Integers, sample: SampleCounts) -> float:
    """The sum of a sample's depths. It must be of this catalogue."""
    total = np.zeros(1)
    host.load(KERNELS).total_depth(
        1, sample.rows, sample.aligned_bases, len(sample.rows), lengths, len(lengths), total
    )
    if sample.catalogue_size != len(lengths) or total[0] < 0:
        raise InputError(
            f"sample {sample.sample!r} was counted on a catalogue of {sample.catalogue_size:,} "
            f"sequences, not on this one of {len(lengths):,}. Count it again."
        )
    return float(total[0])


def block_of(host: Device, lengths: Integers, samples: Sequence[SampleCounts]) -> Block:
    """Every row, of samples in memory."""
    tally = Tally(host, lengths, len(samples))
    for at, sample in enumerate(samples):
        tally.add(at, sample.rows, sample.counts, total_depth(host, lengths, sample))
    starts = np.cumsum([0, *(len(sample.rows) for sample in samples)])
    arrays = {name: np.concatenate([getattr(s, name) for s in samples]) for name in COLUMNS}
    row_starts = host.offsets(tally.entries_of_row)
    return _block(host, tally, _samples(starts, arrays, tally), row_starts, 0, len(lengths))


def _samples(starts: Integers, arrays: Arrays, tally: Tally) -> SimpleNamespace:
    """The kernel's struct Samples."""
    every = dict.fromkeys((*COLUMNS, *SUMMED_COLUMNS)) | arrays
    return SimpleNamespace(
        starts=starts,
        total_depths=tally.total_depths,
        cutoffs=tally.cutoffs,
        size=len(starts) - 1,
        **every,
    )


def _block(
    host: Device, tally: Tally, samples: SimpleNamespace, row_starts: Integers, first: int, end: int
) -> Block:
    starts = row_starts[first : end + 1] - row_starts[first]
    rows, entries = end - first, int(starts[-1])
    columns = np.empty(entries, np.int32)
    values = {measure: np.empty(entries) for measure in MEASURES}
    step = max(1, max(ENTRIES_PER_ITEM, 64 * samples.size) * rows // max(1, entries))
    host.load(KERNELS).turn(
        -(-rows // step),
        *(samples, tally.lengths, first, end, step),
        *(starts.copy(), columns, SimpleNamespace(**values)),
    )
    return Block(first, end, {name: SparseRows(starts, columns, values[name]) for name in MEASURES})
