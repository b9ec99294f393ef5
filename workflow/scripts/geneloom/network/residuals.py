"""From transformed rows to unit rows, with depth and the design regressed out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Device, Floats, Integers
from geneloom.network.design import Design
from geneloom.network.strata import within_strata
from geneloom.network.transform import Transformed
from geneloom.skeleton.correlations import orthonormal, unit_rows

DEPTH, DEPTH_SQUARED = "mean log count", "its square"
FEW_ROWS = 30
LEAST_FREEDOM = 10


@dataclass(frozen=True)
class Residuals:
    """On the host."""

    units: Floats  # see skeleton/rows.cuh
    varies: NDArray[np.bool_]  # whether anything is left of each row
    numbers: Integers  # each row's place before any was dropped
    freedom: int  # of the row that keeps most
    quantities: tuple[str, ...]  # those regressed out that add to the ones before them
    moments: NDArray[np.float32] | None = None  # strata by rows; see skeleton/strata.cuh

    @property
    def allows_tests(self) -> bool:
        return self.freedom - 2 >= LEAST_FREEDOM

    def take(self, rows: Integers) -> "Residuals":
        """`rows` rise."""
        if len(rows) == len(self.units):
            return self
        moments = None if self.moments is None else self.moments.take(rows, axis=1)
        kept = self.units[rows], self.varies[rows], self.numbers[rows]
        return Residuals(*kept, self.freedom, self.quantities, moments)


def are_few(rows: int, samples: int) -> bool:
    """Whether closure matters: it correlates any two rows by half a standard error or more."""
    return rows < FEW_ROWS or (rows - 1) ** 2 < 4 * samples


def residuals_of(
    host: Device,
    tables: Sequence[Transformed],
    metadata_rows: Sequence[Floats],
    design: Design,
    regress_depth: bool,
) -> Residuals:
    """The tables' rows in turn, each less its own table's depth, and then the `metadata_rows`."""
    parts = [
        _of_table(host, table, metadata_rows if table is tables[-1] else (), design, regress_depth)
        for table in tables
    ]
    return parts[0] if len(parts) == 1 else _stacked(parts)


def _of_table(
    host: Device, table: Transformed, further: Sequence[Floats], design: Design, regress_depth: bool
) -> Residuals:
    values = np.concatenate([table.values, further]) if len(further) else table.values
    strata, numbers, samples = design.strata, np.arange(len(values)), values.shape[1]
    quantities = [(x.name, x.numbers) for x in design.terms if x.numbers is not None]
    # The mean of a few rows follows the abundant ones, so regressing it out would link those.
    if (
        regress_depth
        and not are_few(*table.values.shape)
        and (mean_log := table.mean_log) is not None
    ):
        quantities.insert(0, (DEPTH, mean_log))
        if strata:  # a feature that is rare in a habitat follows depth there along a curve
            quantities.insert(1, (DEPTH_SQUARED, np.square(strata.centred(mean_log))))
    names, given = [name for name, _ in quantities], [row for _, row in quantities]
    if not strata:
        basis, added = orthonormal(host, np.reshape(given, (-1, samples)))
        units, varies = unit_rows(host, values, basis)
        freedom, moments = samples - 1 - len(basis), None
    else:
        within, added = within_strata(host, values, table.seen, strata, given)
        units, varies = within.units, within.freedom > 0
        freedom, moments = round(within.freedom.max()), within.moments
    return Residuals(units, varies, numbers, freedom, tuple(compress(names, added)), moments)


def _stacked(parts: Sequence[Residuals]) -> Residuals:
    units = np.concatenate([part.units for part in parts])
    moments = [part.moments for part in parts if part.moments is not None]
    return Residuals(
        units,
        np.concatenate([part.varies for part in parts]),
        np.arange(len(units)),
        min(part.freedom for part in parts),
        parts[0].quantities,
        np.hstack(moments) if moments else None,
    )
