"""From transformed rows to unit rows, with depth and the design regressed out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.kernels import Device, Floats, Integers
from geneloom.network.design import Design
from geneloom.network.strata import within_strata
from geneloom.network.transform import Transformed
from geneloom.skeleton.correlations import orthonormal, unit_rows
from geneloom.skeleton.strata import Moments, PairNulls

DEPTH, DEPTH_SQUARED = "mean log count", "its square"
LEAST_FREEDOM = 10


@dataclass(frozen=True)
class Residuals:
    """On the host."""

    units: Floats  # see skeleton/rows.cuh
    varies: NDArray[np.bool_]  # whether anything is left of each row
    freedom: int  # of the row that keeps most
    quantities: tuple[str, ...]  # regressed out
    terms: tuple[str, ...] = ()  # the quantities and labels that add to those before them
    moments: tuple[Moments, ...] = ()  # within strata: for level 0, and for the later levels

    def take(self, rows: Integers) -> "Residuals":
        if len(rows) == len(self.units):
            return self
        moments = tuple(
            Moments(x.second.take(rows, 1), x.third.take(rows, 1)) for x in self.moments
        )
        return replace(self, units=self.units[rows], varies=self.varies[rows], moments=moments)

    def nulls(self, device: Device) -> PairNulls:
        upload, most = device.upload, self.freedom - 2
        return PairNulls(*(Moments(upload(x.second), upload(x.third), most) for x in self.moments))


def residuals_of(
    host: Device,
    tables: Sequence[Transformed],
    metadata_rows: Sequence[Floats],
    design: Design,
    depths: Floats,
    regress_depth: bool,
) -> Residuals:
    """The tables' rows in turn, each less its own table's depth, and then the `metadata_rows`.

    `depths` only put the samples of a stratum in order.
    """
    parts = []
    for table in tables:
        further = metadata_rows if table is tables[-1] else ()
        values = np.concatenate([table.values, further]) if len(further) else table.values
        mean_log = table.mean_log if regress_depth else None
        parts.append(_of_table(host, values, table.seen, mean_log, design, depths))
    found, samples = parts[0] if len(parts) == 1 else _stacked(parts), len(depths)
    if found.freedom - 2 < LEAST_FREEDOM:
        raise InputError(
            f"the covariates take {samples - 1 - found.freedom:,} degrees of freedom, too many for "
            f"{samples:,} samples. Use fewer, or ones with fewer labels."
        )
    labels = (term for x in design.covariates if x.labels and design.strata for term in x.terms())
    return replace(found, terms=(*(x for x in found.quantities if x != DEPTH_SQUARED), *labels))


def _of_table(
    host: Device,
    values: Floats,
    seen: NDArray[np.bool_] | None,
    mean_log: Floats | None,
    design: Design,
    depths: Floats,
) -> Residuals:
    strata, samples = design.strata, len(depths)
    linear = [x for x in design.covariates if not (x.labels and strata)]
    quantities = [row for x in linear for row in x.rows().items()]
    if mean_log is not None:
        quantities.insert(0, (DEPTH, mean_log))
        if strata:  # a feature that is rare in a habitat follows depth there along a curve
            quantities.insert(1, (DEPTH_SQUARED, np.square(strata.centred(mean_log))))
    names, given = [name for name, _ in quantities], [row for _, row in quantities]
    if not strata or seen is None:
        basis, added = orthonormal(host, np.reshape(given, (-1, samples)))
        units, varies = unit_rows(host, values, basis)
        return Residuals(units, varies, samples - 1 - len(basis), tuple(compress(names, added)))
    within, added = within_strata(host, values, seen, strata, given, depths)
    return Residuals(
        within.units,
        within.freedom > 0,
        round(within.freedom.max()),
        tuple(compress(names, added)),
        moments=(within.fine, within.coarse),
    )


def _stacked(parts: Sequence[Residuals]) -> Residuals:
    moments = tuple(
        Moments(np.hstack([x.second for x in alike]), np.hstack([x.third for x in alike]))
        for alike in zip(*(part.moments for part in parts), strict=True)
    )
    return Residuals(
        np.concatenate([part.units for part in parts]),
        np.concatenate([part.varies for part in parts]),
        min(part.freedom for part in parts),
        parts[0].quantities,
        moments=moments,
    )
