"""Each sample's own most abundant rows, which need not be the study's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Device, Floats, Integers

MOST_OF_A_SAMPLE, LEAST_OF_A_SAMPLE = 15, 5
MOST_OF_A_STUDY = 30_000  # at each level, which keeps the page small


@dataclass(frozen=True)
class Commonest:
    level: str  # a rank, or what else the parts are
    names: list[str]
    labels: list[str]
    parts: list[list[int]]  # by sample: places among the names, by falling abundance
    percents: list[list[float]]  # of those parts
    unassigned: list[float]  # by sample, the percentage that is in no part at all


class SampleRanking:
    """The largest values of each column so far. Of equal values, the earlier row's comes first."""

    def __init__(self, host: Device, samples: int) -> None:
        size = min(max(MOST_OF_A_STUDY // samples, LEAST_OF_A_SAMPLE), MOST_OF_A_SAMPLE)
        self._host, self._rows_seen = host, 0
        self._values, self._rows = np.zeros((samples, size)), np.full((samples, size), -1, np.int64)
        self._names: dict[int, str] = {}

    def add(self, block: SparseRows, names_of: Callable[[Integers], list[str]]) -> None:
        """`names_of` names some rows of the block."""
        first, size = self._rows_seen, self._values.shape[1]
        keep_largest = self._host.load("report/survey.cpp").keep_largest
        keep_largest(1, block, len(block), first, size, self._values, self._rows)
        new = np.unique(self._rows[self._rows >= first])
        self._names.update(zip(new.tolist(), names_of(new - first), strict=True))
        self._rows_seen += len(block)

    def commonest(
        self,
        level: str,
        totals: Floats,
        assigned: Floats,
        labels_of: Callable[[list[str]], list[str]],
    ) -> Commonest:
        """Of each sample's total, so much is `assigned` to some row."""
        divisors = np.where(totals, totals, 1)
        unassigned = (100 * (totals - assigned).clip(0) / divisors).round(3).tolist()
        rows = np.unique(self._rows[self._rows >= 0])
        names = [self._names[row] for row in rows.tolist()]
        counts = np.count_nonzero(self._rows >= 0, axis=1).tolist()
        percents = (100 * self._values / divisors[:, None]).round(3)
        parts, shares = (
            [own[:count] for own, count in zip(table.tolist(), counts, strict=True)]
            for table in (np.searchsorted(rows, self._rows), percents)
        )
        return Commonest(level, names, labels_of(names), parts, shares, unassigned)
