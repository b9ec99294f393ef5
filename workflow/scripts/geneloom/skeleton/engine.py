"""The PC-stable skeleton with Fisher's z test."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geneloom.errors import InputError
from geneloom.kernels import Array, Device, Floats, Integers
from geneloom.skeleton.correlations import Correlations, orthonormal, row_width, unit_rows
from geneloom.skeleton.graph import Separated
from geneloom.skeleton.options import SkeletonOptions
from geneloom.skeleton.pairs import correlated_pairs
from geneloom.skeleton.search import Search
from geneloom.skeleton.strata import Moments

UPLOAD_BYTES = 1 << 28
MOST_SAMPLES = 10**12


@dataclass(frozen=True)
class Skeleton:
    """The edges that no test removed, sorted, with an entry for each in the five arrays after."""

    edges: Integers  # a row of two features, the lower first
    partial_correlation: Floats  # in the edge's weakest test
    p: Floats  # of that test: the edge's largest
    weakest_level: Integers  # the size of that test's set
    correlation: Floats
    q: Floats  # the Benjamini-Hochberg value of the test at level 0
    level: int  # the last that was begun
    tests: int  # after level 0
    singular_sets: int
    stopped: str | None  # why sets were left untried, and where
    _separated: Separated = field(repr=False)

    @cached_property
    def separating_sets(self) -> dict[int, NDArray[np.int32]]:
        """By level from 1, a sorted row for each edge removed: its ends, then its set.

        The set is of the first end's neighbours. The rows leave the device when first asked for.
        """
        return self._separated.by_level()


def skeleton(
    device: Device,
    values: ArrayLike,
    options: SkeletonOptions | None = None,
    covariates: ArrayLike | None = None,
) -> Skeleton:
    """The skeleton of the rows of `values`, features by samples. A constant row gets no edge.

    The rows of `covariates` are regressed out, and each that adds to the others costs a degree of
    freedom.
    """
    table = finite_table(values, "the values")
    features, samples = table.shape
    given = (
        np.empty((0, samples)) if covariates is None else finite_table(covariates, "the covariates")
    )
    if given.shape[1] != samples:
        raise InputError(f"the covariates have {given.shape[1]} samples, and the values {samples}")
    _freedom(samples, 0)
    basis, _ = orthonormal(device, given)
    rows = device_rows(device, features, samples)
    step = max(1, min(UPLOAD_BYTES, device.budget // 8) // (8 * samples))
    for top in range(0, features, step):
        rows[top : top + step] = unit_rows(device, device.upload(table[top : top + step]), basis)[0]
    return skeleton_of_rows(device, rows, samples, options or SkeletonOptions(), len(basis))


def skeleton_of_correlations(
    device: Device,
    matrix: Array,
    samples: int,
    options: SkeletonOptions | None = None,
    covariates: int = 0,
) -> Skeleton:
    """The skeleton of a correlation `matrix` of `samples` samples, on the host or on the device.

    Only the part above the diagonal is read. `covariates` were regressed out before it was made.
    """
    if not isinstance(matrix, device.xp.ndarray):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"a correlation matrix must be square, not of shape {matrix.shape}")
    freedom = _freedom(samples, covariates)
    return _search(Correlations.of_matrix(device, matrix), freedom, options or SkeletonOptions())


def skeleton_of_rows(
    device: Device,
    rows: Array,
    samples: int,
    options: SkeletonOptions,
    covariates: int,
    moments: Moments | None = None,
) -> Skeleton:
    """The skeleton of unit rows on the device, where their `moments` are too."""
    freedom = _freedom(samples, covariates)
    return _search(Correlations.of_rows(device, rows), freedom, options, moments)


def device_rows(device: Device, features: int, samples: int) -> Array:
    """Room for unit rows."""
    shape = features, row_width(samples)
    purpose = f"a network of {features:,} features and {samples:,} samples"
    device.require(2 * 8 * shape[0] * shape[1], purpose)
    return device.empty(shape, np.float64)


def finite_table(values: ArrayLike, what: str) -> Floats:
    table = np.asarray(values, np.float64)
    if table.ndim != 2:
        raise InputError(f"{what} must have a column for each sample, not the shape {table.shape}")
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(
            f"row {row + 1}, column {column + 1} of {what} holds {table[row, column]}; "
            "every value must be a finite number"
        )
    return table


def _freedom(samples: int, covariates: int) -> int:
    if covariates < 0 or samples - covariates < 4:
        raise InputError(
            f"{samples} samples and {covariates} covariates allow no test: there must be at least "
            "4 more samples than covariates"
        )
    if samples > MOST_SAMPLES or samples % 1:
        raise InputError(
            f"the samples must be a whole number up to {MOST_SAMPLES:,}, not {samples}"
        )
    return int(samples - covariates - 3)


def _search(
    correlations: Correlations,
    freedom: int,
    options: SkeletonOptions,
    moments: Moments | None = None,
) -> Skeleton:
    options = options.in_effect()
    pairs = correlated_pairs(correlations, freedom, options, moments or Moments())
    search = Search(correlations, pairs, freedom, options)
    search.run()
    found = search.graph.found(search.edges)
    return Skeleton(
        edges=np.stack(np.divmod(found["pair"], 1 << 32), axis=1),
        partial_correlation=found["partial"].copy(),
        p=found["p"].copy(),
        weakest_level=found["level"].copy(),
        correlation=found["r"].copy(),
        q=found["q"].copy(),
        level=search.state.reached,
        tests=search.state.tests,
        singular_sets=search.state.singular,
        stopped=search.why_stopped(),
        _separated=search.separated,
    )
