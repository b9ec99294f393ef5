"""The rows that may become nodes: a table's features, or sums of their groups."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.matrix import Margins, SampleSubset, describe
from geneloom.exclusions import Exclusions, TooSmall, strings_of
from geneloom.kernels import Array, Floats, Integers, Strings
from geneloom.labels.membership import Groups
from geneloom.network.inputs import Source
from geneloom.network.options import NetworkOptions
from geneloom.sums.abundances import group_abundances

ADVISED_FEATURES = 15


@dataclass(frozen=True)
class Rows:
    kind: str  # feature or group
    names: Strings
    numbers: Integers  # among the table's features, or among the groups
    sizes: Integers  # features in each
    samples: list[str]
    margins: Margins  # of those samples, over every feature of the table
    counts: bool  # as the table's
    values: Floats


def feature_rows(
    source: Source, chosen: Integers, options: NetworkOptions, exclusions: Exclusions
) -> Rows:
    """Rare features go while the table is still sparse."""
    present = source.present(chosen)
    common = present >= _least_present(len(chosen), options)
    rare = ~common
    common[source.left_out] = rare[source.left_out] = False
    _drop_rare(source, "feature", source.features, rare, present, len(chosen), options, exclusions)
    kept = np.flatnonzero(common)
    source.host.require(8 * len(kept) * len(chosen), f"a network of {len(kept):,} features")
    values = source.handed_on(chosen).sums(np.where(common, np.cumsum(common) - 1, -1), len(kept))
    names = source.features.take(source.host, kept)
    return _rows(source, chosen, "feature", names, kept, np.ones(len(kept), np.int64), values)


def group_rows(
    source: Source,
    chosen: Integers,
    table: SampleSubset,
    groups: Groups,
    least: int,
    exclusions: Exclusions,
) -> Rows:
    """The abundances of the groups of `least` features or more."""
    sizes, names = groups.sizes, strings_of(groups.names)
    large = sizes >= least
    for size in np.unique(sizes[~large]).tolist():
        small = names.take(source.host, np.flatnonzero(sizes == size))
        exclusions.drop("group", small, f"its size, {size}, is under min_group_size ({least})")
    kept = np.flatnonzero(large)
    sums = group_abundances(table, groups, kept)
    return _rows(source, chosen, "group", names.take(source.host, kept), kept, sizes[kept], sums)


def _rows(
    source: Source,
    chosen: Integers,
    kind: str,
    names: Strings,
    numbers: Integers,
    sizes: Integers,
    values: Floats,
) -> Rows:
    samples, margins = [source.samples[at] for at in chosen], source.margins.take(chosen)
    return Rows(kind, names, numbers, sizes, samples, margins, source.counts, values)


def _least_present(samples: int, options: NetworkOptions) -> int:
    return max(options.min_present, math.ceil(Fraction(str(options.min_prevalence)) * samples))


def _drop_rare(
    source: Source,
    kind: str,
    names: Strings,
    gone: NDArray[np.bool_],
    present: Integers,
    samples: int,
    options: NetworkOptions,
    exclusions: Exclusions,
) -> None:
    """Lists the rows that are `gone`; one that is seen often enough must be constant."""
    least, rows = _least_present(samples, options), np.flatnonzero(gone)
    rare = (
        f"seen in {n} of {samples} samples, under {least}"
        for n in range(1, min(least, samples + 1))
    )
    reasons = ["never seen", *rare, "constant"]
    reason_of = np.minimum(present[rows], len(reasons) - 1)
    exclusions.drop_each(kind, names.take(source.host, rows), reasons, reason_of)


def filtered(source: Source, rows: Rows, options: NetworkOptions, exclusions: Exclusions) -> Rows:
    """Without constant and rare rows, and then without the samples that hold nothing else."""
    facts, samples = describe(source.host, rows.values, rows.margins.totals), len(rows.samples)
    kept = ~facts.constant & (facts.present >= _least_present(samples, options))
    _drop_rare(source, rows.kind, rows.names, ~kept, facts.present, samples, options, exclusions)
    require_rows(source, int(kept.sum()), rows.kind, exclusions)
    if not kept.all():
        rows = replace(
            rows,
            names=rows.names.take(source.host, np.flatnonzero(kept)),
            numbers=rows.numbers[kept],
            sizes=rows.sizes[kept],
            values=rows.values[kept],
        )
    filled: Array = rows.values.any(axis=0)
    if not options.plain and not filled.all():
        exclusions.drop(
            "sample", compress(rows.samples, ~filled), f"holds no {rows.kind} that is kept"
        )
        left = np.flatnonzero(filled)
        source.require_samples(len(left))
        rows = replace(
            rows,
            samples=list(compress(rows.samples, filled)),
            margins=rows.margins.take(left),
            values=rows.values.take(left, axis=1),
        )
    # Closure correlates any two by -1 / (features - 1), which shows from one standard error on.
    few = len(rows.names) < ADVISED_FEATURES or (len(rows.names) - 1) ** 2 < len(rows.samples)
    if few and options.transform not in ("log", "none"):
        exclusions.warn(
            f"only {len(rows.names)} {rows.kind}s: log-ratios of so few are bound to each other, "
            "which can show as negative edges"
        )
    return rows


def require_rows(source: Source, left: int, kind: str, exclusions: Exclusions) -> None:
    if left < 2:
        last = exclusions.last(kind)
        raise TooSmall(
            f"a network needs 2 {kind}s or more, and {left or 'none'} is left of a table of "
            f"{source.shape}{f' ({last})' if last else ''}"
        )
