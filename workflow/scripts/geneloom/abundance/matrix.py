"""A table's values before any transform: facts about its samples and rows, and its sparse form."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Device, Floats, Integers
from geneloom.kernels.sort import sort_pairs

KERNELS = "abundance/matrix.cpp"
COLUMNS_AT_ONCE = 32
WHOLE_SHARE_OF_COUNTS = 0.25  # reads shared between equally good matches leave some fractions


@dataclass(frozen=True)
class Margins:
    """Facts by sample, over the rows added so far."""

    totals: Floats
    least: Floats  # of the values above 0; infinite if there is none
    positive: Integers
    negative: Integers
    whole: Integers  # of the positive values

    @classmethod
    def empty(cls, samples: int) -> Self:
        return cls(np.zeros(samples), np.full(samples, np.inf), *np.zeros((3, samples), np.int64))

    @classmethod
    def of(cls, host: Device, values: Floats) -> Self:
        margins = cls.empty(values.shape[1])
        margins.add(host, values)
        return margins

    def add(self, host: Device, values: Floats) -> None:
        items = -(-values.shape[1] // COLUMNS_AT_ONCE)
        host.load(KERNELS).margins(items, np.ascontiguousarray(values), *values.shape, self)

    def take(self, samples: Integers) -> "Margins":
        return Margins(**{name: facts[samples] for name, facts in vars(self).items()})


@dataclass(frozen=True)
class RowFacts:
    present: Integers  # samples in which the row is not 0
    constant: NDArray[np.bool_]
    share: Floats  # of a sample's total, on average


def describe(host: Device, values: Floats, totals: Floats) -> RowFacts:
    rows, columns = values.shape
    facts = RowFacts(np.empty(rows, np.int64), np.empty(rows, bool), np.empty(rows))
    host.load(KERNELS).describe(rows, values, columns, totals, *vars(facts).values())
    return facts


def packed(host: Device, values: Floats) -> SparseRows:
    values, (rows, width) = np.ascontiguousarray(values), values.shape
    pack, counts = host.load(KERNELS).pack, np.empty(rows, np.int64)
    pack(rows, values, width, counts, None, None, None)
    starts = host.offsets(counts)
    sparse = SparseRows(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]))
    pack(rows, values, width, counts, starts, sparse.columns, sparse.values)
    return sparse


class SampleSubset:
    """A sparse table with the samples' `totals`, seen through its `chosen` columns."""

    def __init__(self, host: Device, table: SparseRows, totals: Floats, chosen: Integers) -> None:
        self._host, self._kernels = host, host.load(KERNELS)
        self.starts, self.columns, self.values = table.starts, table.columns, table.values
        self.rows, self.width, self.totals = len(table), len(chosen), totals[chosen]
        self.place = np.full(len(totals), -1, np.int32)
        self.place[chosen] = np.arange(len(chosen))

    def summed_shares(self) -> Floats:
        """Each row's proportions, added up."""
        sums = np.empty(self.rows)
        self._kernels.summed_shares(self.rows, self, sums)
        return sums

    def sums(self, group: Integers, groups: int, rows: Integers | None = None) -> Floats:
        """The sum of each group's rows; a row of group -1 is in none.

        `group` is by row or, with `rows`, by entry of those.
        """
        self._host.require(8 * groups * self.width, f"a table of {groups:,} groups")
        listed = np.flatnonzero(group >= 0)
        members = listed if rows is None else rows[listed]
        keys, members = sort_pairs(self._host, group[listed], members, int(groups).bit_length())
        first = np.searchsorted(keys, np.arange(groups + 1))
        sums = np.zeros((groups, self.width))
        self._kernels.sum_groups(groups, self, members, first, sums)
        return sums
