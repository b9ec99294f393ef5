"""An abundance table in memory: dense, or as compressed sparse rows (CSR)."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.formats.tables.reading import Reading
from geneloom.kernels import Device, Floats, Integers, Strings
from geneloom.kernels.strings import concatenated

KERNELS = "formats/tables/table.cpp"


@dataclass(frozen=True)
class Table:
    features: Strings
    samples: tuple[str, ...]
    values: Floats  # a row per feature and a column per sample; all finite
    annotations: dict[str, Strings] = field(default_factory=dict)  # text, such as a taxonomy
    reading: Reading = field(default_factory=Reading)


@dataclass(frozen=True)
class SparseRows:
    """Row i has `values[starts[i]:starts[i + 1]]`, in those `columns`, which rise."""

    starts: Integers
    columns: NDArray[np.int32]
    values: Floats

    @classmethod
    def of(cls, dense: NDArray[Any]) -> Self:
        """With an entry for every cell, zeros too."""
        rows, width = dense.shape
        columns = np.tile(np.arange(width, dtype=np.int32), rows)
        return cls(np.arange(rows + 1) * width, columns, dense.astype(np.float64).ravel())

    def __len__(self) -> int:
        return len(self.starts) - 1

    def where(self, kept: NDArray[np.bool_]) -> "SparseRows":
        """The same rows, with only some of their entries."""
        if kept.all():
            return self
        starts = self.starts - np.searchsorted(np.flatnonzero(~kept), self.starts)
        return SparseRows(starts, self.columns[kept], self.values[kept])

    def take(self, host: Device, numbers: Integers) -> "SparseRows":
        columns, values = (
            Strings(array.view(np.uint8), self.starts * array.itemsize).take(host, numbers)
            for array in (self.columns, self.values)
        )
        return SparseRows(
            values.offsets // 8, columns.data.view(np.int32), values.data.view(np.float64)
        )

    def transposed(self, host: Device, width: int) -> "SparseRows":
        starts = host.offsets(np.bincount(self.columns, minlength=width))
        turned = SparseRows(starts.copy(), np.empty_like(self.columns), np.empty_like(self.values))
        host.load(KERNELS).transpose(1, self, len(self), turned)
        return replace(turned, starts=starts)

    def column_sums(self, host: Device, width: int) -> Floats:
        sums = np.zeros(width)
        host.load(KERNELS).add_columns(1, self, len(self.values), sums)
        return sums

    def dense(self, host: Device, width: int, out: Floats | None = None) -> Floats:
        """`out` must hold zeros."""
        out = np.zeros((len(self), width)) if out is None else out
        host.load(KERNELS).fill(len(self), self, width, out)
        return out


@dataclass(frozen=True)
class SparseTable:
    """As `Table`, without the zeros."""

    features: Strings
    samples: tuple[str, ...]
    rows: SparseRows
    annotations: dict[str, Strings] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)

    def take(self, host: Device, numbers: Integers) -> Self:
        return replace(
            self,
            features=self.features.take(host, numbers),
            rows=self.rows.take(host, numbers),
            annotations={t: texts.take(host, numbers) for t, texts in self.annotations.items()},
        )

    def where(self, host: Device, kept: NDArray[np.bool_]) -> Self:
        return self if kept.all() else self.take(host, np.flatnonzero(kept))

    def corner(self, host: Device, rows: int, samples: int) -> Floats:
        """The values of at most so many first rows and samples."""
        first = self.rows.take(host, np.arange(min(rows, len(self.rows))))
        return first.where(first.columns < samples).dense(host, min(samples, len(self.samples)))

    def dense(self, host: Device) -> Table:
        values = self.rows.dense(host, len(self.samples))
        return Table(self.features, self.samples, values, self.annotations, self.reading)


def gathered(row: Integers, column: Integers, values: Floats, shape: tuple[int, int]) -> SparseRows:
    """From entries in any order. Those of one cell are summed."""
    cells, cell_of = np.unique(row * shape[1] + column, return_inverse=True)
    starts = np.searchsorted(cells, np.arange(shape[0] + 1) * shape[1])
    sums = np.bincount(cell_of, values).astype(np.float64, copy=False)
    return SparseRows(starts, (cells % shape[1]).astype(np.int32), sums).where(sums != 0)


def tidied(rows: SparseRows, width: int) -> SparseRows:
    """From rows that may hold zeros, and entries in any order. Anything worse is a ValueError."""
    sizes, columns = np.diff(rows.starts), rows.columns
    outside = columns.min(initial=0) < 0 or columns.max(initial=-1) >= width or (sizes < 0).any()
    if outside or rows.starts[0] or not rows.starts[-1] == len(columns) == len(rows.values):
        raise ValueError("an entry lies outside the table")
    if not np.isfinite(rows.values).all():
        raise ValueError("a value is not a number")
    rising = np.append(True, columns[1:] > columns[:-1])
    rising[rows.starts[:-1][sizes > 0]] = True
    if rising.all():
        return rows.where(rows.values != 0)
    row = np.repeat(np.arange(len(rows)), sizes)
    return gathered(row, columns.astype(np.int64), rows.values, (len(rows), width))


def stacked(host: Device, parts: list[SparseRows]) -> SparseRows:
    """The rows of `parts`, which is emptied on the way so that no value is held twice."""
    starts = host.offsets(np.concatenate([np.diff(part.starts) for part in parts]))
    end = int(starts[-1])
    whole = SparseRows(starts, np.empty(end, np.int32), np.empty(end))
    with ThreadPoolExecutor(host.threads) as pool:
        while parts:
            part = parts.pop()
            places = slice(end - len(part.values), end)
            pool.submit(np.copyto, whole.columns[places], part.columns)
            pool.submit(np.copyto, whole.values[places], part.values)
            end = places.start
    return whole


def held_blocks(host: Device, blocks: Iterable[SparseTable], dense: bool) -> list[SparseTable]:
    """All of them, within the memory budget."""
    held, rows, size = [], 0, 0
    for block in blocks:
        held.append(block)
        rows += len(block.rows)
        size += 8 * len(block.rows) * len(block.samples) if dense else 12 * len(block.rows.values)
        host.require(size, f"holding the first {rows:,} rows of {block.reading.source}")
    if not rows:
        raise InputError(f"{block.reading.source} has no rows of numbers.")
    return held


def joined_names(held: list[SparseTable]) -> tuple[Strings, dict[str, Strings]]:
    notes = {t: concatenated([block.annotations[t] for block in held]) for t in held[0].annotations}
    return concatenated([block.features for block in held]), notes


def joined(host: Device, blocks: Iterable[SparseTable]) -> SparseTable:
    held = held_blocks(host, blocks, dense=False)
    if len(held) == 1:
        return held[0]
    (names, notes), rows = joined_names(held), [block.rows for block in held]
    samples, reading = held[0].samples, held[0].reading
    held.clear()
    return SparseTable(names, samples, stacked(host, rows), notes, reading)
