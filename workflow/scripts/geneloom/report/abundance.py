"""The heat map and the ordination, from one pass over a table of any size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from geneloom.formats.names import texts
from geneloom.formats.tables.table import SparseTable, stacked
from geneloom.kernels import Device, Floats
from geneloom.kernels.strings import concatenated
from geneloom.report.commonest import Commonest, SampleRanking
from geneloom.report.labels import labels_of
from geneloom.report.ordination import bray_curtis, principal_coordinates

HEAT_MAP_ROWS = 50
MOST_SAMPLES_DRAWN = 2000
MOST_CELLS_HELD = 1 << 23
MOST_COMPARISONS = 1 << 31


@dataclass(frozen=True)
class Abundance:
    features: int
    samples: tuple[str, ...]
    totals: list[float]
    seen: list[int]  # features in each sample
    negative: bool  # then the values are no abundances, and nothing is drawn
    drawn: list[int]  # the samples in both figures: those that are not empty, or an even choice
    names: list[str]  # of the most abundant features
    labels: list[str]
    notes: list[str]
    percents: list[list[float]]  # of each of them in each sample that is drawn
    axes: list[list[float]]
    explained: list[float]  # percent, by axis
    compared: int  # features that the distances come from
    commonest: Commonest  # of single features


class Greatest:
    """The `size` rows with the greatest keys so far, in the table's order."""

    def __init__(self, host: Device, size: int, first: SparseTable) -> None:
        self.host, self.size = host, size
        self.table, self.keys = first.take(host, np.empty(0, np.int64)), np.empty(0)
        self.bar = 0.0  # the greatest key left out

    def offer(self, keys: Floats, block: SparseTable) -> None:
        if not len(new := np.flatnonzero(keys > self.bar)):
            return
        every = np.concatenate([self.keys, keys[new]])
        if len(every) > self.size:
            self.bar = float(np.partition(every, -self.size - 1)[-self.size - 1])
        # Of keys at the bar, the earliest stay.
        kept = every > self.bar
        kept[np.flatnonzero(every == self.bar)[: self.size - np.count_nonzero(kept)]] = True
        old = self.table.take(self.host, np.flatnonzero(kept[: len(self.keys)]))
        added = block.take(self.host, new[kept[len(self.keys) :]])
        self.keys = every[kept]
        self.table = SparseTable(
            concatenated([old.features, added.features]),
            block.samples,
            stacked(self.host, [old.rows, added.rows]),
            {
                t: concatenated([texts, added.annotations[t]])
                for t, texts in old.annotations.items()
            },
        )


class _Survey:
    """Sums over every row, the most abundant rows, and a priority sample of all of them."""

    def __init__(self, host: Device, first: SparseTable, last_row: bytes | None) -> None:
        width = len(first.samples)
        pairs = min(width, MOST_SAMPLES_DRAWN) ** 2 // 2 + 1
        self.host, self.samples, self.features, self.negative = host, first.samples, 0, False
        self.totals, self.seen = np.zeros(width), np.zeros(width, np.int64)
        self.unassigned, self._last_row = np.zeros(width), last_row
        self.top = Greatest(host, HEAT_MAP_ROWS, first)
        size = min(MOST_CELLS_HELD // width + 1, MOST_COMPARISONS // pairs)
        self.chosen = Greatest(host, size, replace(first, annotations={}))
        self.ranking = SampleRanking(host, width)
        self._random = np.random.default_rng(1)

    def add(self, block: SparseTable) -> None:
        if (count := len(block.rows)) and block.features[count - 1] == self._last_row:
            self.unassigned = (
                block.take(self.host, np.array([count - 1])).dense(self.host).values[0]
            )
            block = block.take(self.host, np.arange(count - 1))
        sums = np.empty(len(block.rows))
        add_margins = self.host.load("report/survey.cpp").add_margins
        add_margins(1, block.rows, len(sums), sums, self.totals, self.seen)
        self.negative |= bool(block.rows.values.min(initial=0) < 0)
        self.top.offer(sums, block)
        self.ranking.add(block.rows, lambda rows: texts(block.features.take(self.host, rows)))
        self.chosen.offer(sums / (1 - self._random.random(len(sums))), block)
        self.features += len(sums)


def abundance_of(
    blocks: Iterable[SparseTable],
    host: Device,
    level: str = "feature",
    last_row: bytes | None = None,
) -> Abundance:
    """`level` is what a row is called. A `last_row` of that name holds what is in no feature."""
    blocks = iter(blocks)
    first = next(blocks)
    found = _Survey(host, first, last_row)
    found.add(first)
    del first
    for block in blocks:
        found.add(block)

    drawn = np.flatnonzero((found.totals > 0) & (not found.negative))
    if len(drawn) > MOST_SAMPLES_DRAWN:
        drawn = drawn[np.arange(MOST_SAMPLES_DRAWN) * len(drawn) // MOST_SAMPLES_DRAWN]
    top = found.top.table.take(host, np.argsort(-found.top.keys, kind="stable")).dense(host)
    notes = [texts(column) for column in top.annotations.values()]
    chosen = found.chosen.table.dense(host).values
    # A row that had chance c of being chosen stands for 1 / c rows, which keeps sums unbiased.
    weights = np.maximum(1, found.chosen.bar / chosen.sum(axis=1, keepdims=True))
    shares = chosen[:, drawn] * weights / found.totals[drawn]
    axes, explained = principal_coordinates(bray_curtis(host, shares))
    totals = found.totals + found.unassigned
    return Abundance(
        features=found.features,
        samples=found.samples,
        totals=totals.tolist(),
        seen=found.seen.tolist(),
        negative=found.negative,
        drawn=drawn.tolist(),
        names=texts(top.features),
        labels=labels_of(texts(top.features)),
        notes=["; ".join(filter(None, (n[row] for n in notes))) for row in range(len(top.values))],
        percents=(100 * top.values[:, drawn] / totals[drawn]).round(6).tolist(),
        axes=axes.round(4).tolist(),
        explained=explained.round(1).tolist(),
        compared=len(shares) if found.chosen.bar else found.features,
        commonest=found.ranking.commonest(level, totals, found.totals, labels_of),
    )
