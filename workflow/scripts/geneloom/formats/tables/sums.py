"""Checks of a table of no known layout: for rows that are sums, and for columns in sets."""

import re
from collections.abc import Iterator

import numpy as np

from geneloom.errors import InputError
from geneloom.formats.names import texts
from geneloom.formats.tables.hierarchy import TOLERANCE
from geneloom.formats.tables.measures import repeating_sets
from geneloom.formats.tables.table import SparseTable
from geneloom.kernels import Device, Floats, Integers

# The corner of the table that is searched, and the sets tried in it: about 30 ms of work.
MOST_ROWS, MOST_SAMPLES, MOST_ROWS_PAIRED, LONGEST_RUN = 1000, 200, 400, 64
LEAST_PRESENT = 8  # in fewer samples, small counts add up by chance
LARGEST_SHARE = 0.99  # a row and some crumbs are no sum
OTHER_SCALE = 5  # between the totals of two sets of columns, more than depths usually differ
MEASURE_WORD = re.compile(
    r"count|reads|num|frac|pct|perc|%|prop|abund|mean|avg|sd|std|var|cov|depth|[tcr]pm|[rf]pkm"
    r"|len|raw|norm",
    re.IGNORECASE,
)


def check_for_sums(host: Device, block: SparseTable, told: bool) -> None:
    """If the layout was `told`, nothing is refused."""
    reading = block.reading
    if sets := repeating_sets(dict(enumerate(block.samples))):
        words = ", ".join(word or "none" for word in sets)
        doubt = (
            f"its columns come in repeating sets ({words}). If they are measures of the same "
            f"samples, choose one, as with --measure {next(filter(None, sets))!r}"
        )
        if not told and all(map(MEASURE_WORD.search, filter(None, sets))):
            raise InputError(f"{reading.source}: {doubt}; or else give --layout general.")
        totals = block.rows.column_sums(host, len(block.samples))
        scales = [np.median(totals[list(columns)]) for columns in sets.values()]
        if max(scales) > OTHER_SCALE * min(scales) or any(map(MEASURE_WORD.search, sets)):
            reading.warn(doubt)
    values = block.corner(host, MOST_ROWS, MOST_SAMPLES)
    names = texts(block.features.slice(0, len(values)))
    if values.min() >= 0 and values.max() < 1e150 and (sums := _sums_among(values, names)):
        reading.sums = [names[at] for at in sums]
        reading.warn(
            f"rows such as {', '.join(map(repr, reading.sums[:3]))} are sums of other rows, and a "
            f"network leaves them out unless it is plain. Only the first {MOST_ROWS:,} rows are "
            "searched, so keep one rank or level, and no totals"
        )


def _sums_among(values: Floats, names: list[str]) -> list[int]:
    found: set[int] = set()
    present = np.count_nonzero(values, axis=1) >= LEAST_PRESENT
    for rows, sums in _likely_sums(values, names):
        equal = np.abs(values[rows] - sums).sum(axis=1) <= TOLERANCE * values[rows].sum(axis=1)
        found.update(rows[equal & present[rows]].tolist())
    return sorted(found)


def _likely_sums(values: Floats, names: list[str]) -> Iterator[tuple[Integers, Floats]]:
    """Rows, each with a sum that it may equal.

    These are of all other rows, of those whose names extend its own, of a run and of a pair.
    """
    count = len(values)
    every, size = np.arange(count), (values * np.linspace(1, 2, values.shape[1])).sum(axis=1)
    if count > 2:
        yield every, values.sum(axis=0) - values

    row_of, children = {name: at for at, name in enumerate(names)}, np.zeros_like(values)
    for name, row in zip(names, values, strict=True):
        if (parent := re.sub(r" ?[|;:/][^|;:/]*$", "", name)) != name and parent in row_of:
            children[row_of[parent]] += row
    yield every, children

    # Sums are matched by one weighted total of each, and only the nearest is compared in full.
    padded = np.append(size, np.zeros(LONGEST_RUN))
    runs = np.lib.stride_tricks.sliding_window_view(padded, LONGEST_RUN)[:count]
    totals, largest = runs.cumsum(axis=1), np.maximum.accumulate(runs, axis=1)
    first, last = np.nonzero(largest < LARGEST_SHARE * totals)
    before = np.vstack([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    for at in _nearest(totals[first, last], size):
        yield every, before[np.minimum(first[at] + last[at] + 1, count)] - before[first[at]]

    a, b = np.triu_indices(min(count, MOST_ROWS_PAIRED), 1)
    balanced = np.maximum(size[a], size[b]) < LARGEST_SHARE * (size[a] + size[b])
    a, b = a[balanced], b[balanced]
    for at in _nearest(size[a] + size[b], size):
        yield every, values[a[at]] + values[b[at]]


def _nearest(keys: Floats, wanted: Floats) -> list[Integers]:
    """The places of the keys on either side of each that is wanted."""
    order = np.argsort(keys, kind="stable")
    above = np.searchsorted(keys[order], wanted)
    return [order.take(above - step, mode="clip") for step in (0, 1) if len(keys)]
