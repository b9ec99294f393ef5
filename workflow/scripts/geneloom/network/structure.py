"""Differences between samples that no covariate names, and that would show as edges.

Both checks look at the rows less the covariates, so what is adjusted for is not found again.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import some_of
from geneloom.formats.delimited import key
from geneloom.formats.metadata import Metadata
from geneloom.formats.table_numbers import as_number, find_marks
from geneloom.kernels import Floats, Integers
from geneloom.network.clusters import distinct_clusters
from geneloom.network.options import NetworkOptions
from geneloom.network.residuals import residuals_of
from geneloom.network.state import Network
from geneloom.network.strata import numbered
from geneloom.network.transform import transformed
from geneloom.network.variables import is_declared, may_be_mistyped

MOST_FEATURES, MOST_SAMPLES = 1000, 400  # scattered ones stand for the rest
FEATURES_OF_A_COLUMN, SAMPLES_OF_A_COLUMN = 300, 1000  # a millisecond for each column
PROBES = 30  # features, whose correlations with the others stand for all
# A cause that explains this share of two features correlates them by as much, which a few hundred
# samples can show for the features that it moves most.
LEAST_EXPLAINED = 0.05
LEAST_Z = 5.0  # not 3: there may be hundreds of columns, and the null has a long tail


@dataclass(frozen=True)
class Column:
    title: str
    explained: float  # adjusted R squared, the mean over the features
    strength: float  # that, for each degree of freedom that it takes
    numbers_as_labels: bool


def warn_of_structure(network: Network) -> None:
    host, table, samples = network.host, network.tables[0], network.samples
    metadata, options, exclusions = network.metadata, network.options, network.exclusions
    if options.plain:
        return
    values = table.values[_spaced(len(table.values), MOST_FEATURES)]
    # Size factors and mean logs differ between habitats, so taking them out would hide those.
    plainer = replace(options, transform="none" if options.transform == "none" else "clr")
    logs = transformed(host, values.copy(), table.margins, plainer, table.counts)
    logs = replace(logs, seen=values != 0)
    found = residuals_of(host, [logs], (), network.design, table.margins.totals, False)
    rows, freedom = found.units[found.varies, : len(samples)], found.freedom
    if len(rows) < 2:
        return
    some = _spaced(len(samples), MOST_SAMPLES)
    if metadata and (columns := _explaining(rows, samples, freedom, metadata, options)):
        exclusions.warn(_of_columns(columns, options))
        network.design.columns = {x.title: round(x.explained, 2) for x in columns}
        return
    kind, explained = distinct_clusters(rows, some)
    if not explained:
        return
    kinds = [
        [samples[at] for at in np.flatnonzero(kind == x).tolist()] for x in range(kind.max() + 1)
    ]
    kinds.sort(key=len, reverse=True)
    exclusions.warn(
        f"the samples fall into {len(kinds)} distinct kinds (of "
        f"{', '.join(f'{len(names):,}' for names in kinds)}; the last has {some_of(kinds[-1])}), "
        f"which explain {explained:.0%} of their variation. Features that only differ between the "
        "kinds show as edges. If the kinds are habitats, donors or batches, name them in a column "
        "of the metadata and add --metadata FILE --covariates COLUMN; "
        "if they are controls, add --leave-out SAMPLE. The summary (.json) "
        "lists the samples of each."
    )
    network.design.clusters = kinds


def _spaced(count: int, most: int) -> Integers:
    """Scattered, but not at even steps, which could keep pace with a sheet's order."""
    return np.sort(np.argsort(np.arange(count) * 0.6180339887498949 % 1)[:most])


def _explaining(
    rows: Floats,
    samples: Sequence[str],
    freedom: int,
    metadata: Metadata,
    options: NetworkOptions,
) -> list[Column]:
    """PERMANOVA's R squared on Euclidean distances, tested by Box's (1954) approximation."""
    some = _spaced(len(samples), SAMPLES_OF_A_COLUMN)
    rows, freedom_of_each = (
        rows[_spaced(len(rows), FEATURES_OF_A_COLUMN)][:, some],
        freedom / len(samples),
    )
    samples = [samples[at] for at in some.tolist()]
    used = {key(title) for title in (*options.covariates, *options.metadata_nodes)}
    # Correlated features are as good as fewer. Chance adds 1 / samples to a squared correlation.
    units = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    r = np.einsum("as,bs->ab", units[:: -(-len(units) // PROBES)], units)
    independent = 1 / max(np.square(r).mean() - 1 / len(samples), 1 / len(rows))
    found = []
    for title, cells in metadata.columns.items():
        known = [at for at, name in enumerate(samples) if name in cells]
        if key(title) in used or 2 * len(known) < len(samples):
            continue
        own = rows[:, known]
        own -= own.mean(axis=1, keepdims=True)
        total, left = max(np.square(own).sum(), 1e-300), freedom_of_each * len(known)
        choices = []
        for share, taken, as_labels in _readings(
            own, [cells[samples[at]] for at in known], metadata, title, options
        ):
            beyond = share / total - taken / left
            if (
                0 < taken < 0.75 * left
                and beyond * left > LEAST_Z * (2 * taken / independent) ** 0.5
            ):
                explained = float(beyond / (1 - taken / left))
                choices.append(Column(title, explained, explained / taken, as_labels))
        # Numbers are taken for labels only if that explains clearly more.
        best = max(choices, key=lambda x: x.explained / (1 + x.numbers_as_labels / 4), default=None)
        if best and best.explained >= LEAST_EXPLAINED:
            found.append(best)
    return sorted(found, key=lambda column: -round(column.strength, 6))


def _readings(
    rows: Floats, cells: list[str], metadata: Metadata, title: str, options: NetworkOptions
) -> list[tuple[float, int, bool]]:
    """For each way to read a column: its sum of squares, its cost, whether to declare it."""
    declared = is_declared(title, metadata, options)
    numbers = None if declared else _numbers(cells, metadata)
    labels, readings = numbered([cell.casefold() for cell in cells]), []
    sizes = np.bincount(labels)
    if numbers is not None and len(sizes) > 1:
        numbers /= max(np.abs(numbers).max(), 1e-300)
        numbers -= numbers.mean()
        readings.append(
            (
                np.square(np.einsum("fs,s", rows, numbers)).sum() / max(numbers @ numbers, 1e-300),
                1,
                False,
            )
        )
    if numbers is None or 2 < len(sizes) <= len(cells) / 2:
        starts = np.cumsum(sizes) - sizes
        sums = np.add.reduceat(rows[:, np.argsort(labels, kind="stable")], starts, axis=1)
        must_say = not declared and (numbers is not None or may_be_mistyped(cells))
        readings.append(((np.square(sums) / sizes).sum(), len(sizes) - 1, must_say))
    return readings


def _numbers(cells: list[str], metadata: Metadata) -> Floats | None:
    try:
        marks = find_marks(metadata.source, cells, metadata.separator)
    except InputError:  # a column that is not in use stops nothing
        return None
    numbers = np.array([as_number(cell, marks) for cell in cells], np.float64)
    return numbers if np.isfinite(numbers).all() else None


def _of_columns(columns: list[Column], options: NetworkOptions) -> str:
    first, *others = columns
    words = ["--covariates", *options.covariates, first.title]
    how = ", with its values as labels," * first.numbers_as_labels
    if first.numbers_as_labels:
        words += ["--categorical", *options.categorical, first.title]
    also = ", ".join(f"{column.title!r} ({column.explained:.0%})" for column in others[:5])
    return (
        f"the metadata column {first.title!r}{how} explains {first.explained:.0%} of the variation "
        "between samples, and is not in use. Features that only differ with it show as edges. To "
        f"adjust for it, add {shlex.join(words)}." + f" Other such columns: {also}." * bool(others)
    )
