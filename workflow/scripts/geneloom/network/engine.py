"""The PC-stable skeleton with Fisher's z test."""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geneloom.errors import InputError
from geneloom.kernels import Array, Device
from geneloom.network.correlations import Correlations, Floats, orthonormal, row_width, unit_rows
from geneloom.network.graph import Graph, Integers, Level
from geneloom.network.options import SkeletonOptions
from geneloom.network.pairs import correlated_pairs
from geneloom.network.rounds import rounds, run_round
from geneloom.progress import progress

UPLOAD_BYTES = 1 << 28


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
    separating_sets: dict[int, NDArray[np.int32]]  # by level from 1: rows of two ends and a set
    tests: int  # after level 0
    singular_sets: int
    stopped: str | None  # why sets were left untried, and where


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
    device: Device, rows: Array, samples: int, options: SkeletonOptions, covariates: int
) -> Skeleton:
    """The skeleton of unit rows on the device."""
    freedom = _freedom(samples, covariates)
    return _search(Correlations.of_rows(device, rows), freedom, options)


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
    return samples - covariates - 3


def _search(correlations: Correlations, freedom: int, options: SkeletonOptions) -> Skeleton:
    device = correlations.device
    level = Level.of(device, 1, freedom, options.alpha)
    pairs = correlated_pairs(correlations, freedom, options)
    graph = Graph(device, correlations.features, pairs, level, freedom)
    singular = device.zeros(1, np.uint64)
    separating_sets, tests, stopped = {}, 0, None
    with progress("network", None, "tests") as advance:
        while not stopped and graph.degrees.max(initial=0) > level.size:
            if stopped := _beyond_reach(level.size, freedom, options):
                break
            last = None
            for plan in rounds(graph, level):
                if tests + plan.tests > options.max_tests:
                    stopped = _out_of_budget(graph, level.size, plan.begin, plan.nodes, options)
                    break
                run_round(graph, correlations, plan, singular)
                tests, last = tests + plan.tests, plan
                advance(plan.tests)
            following = Level.of(device, level.size + 1, freedom, options.alpha)
            if last:
                separating_sets[level.size] = graph.end_level(level, following, last.table)
            level = following
    found = graph.found()
    return Skeleton(
        edges=np.stack(np.divmod(found["pair"], 1 << 32), axis=1),
        partial_correlation=found["partial"].copy(),
        p=found["p"].copy(),
        weakest_level=found["level"].copy(),
        correlation=found["r"].copy(),
        q=found["q"].copy(),
        level=len(separating_sets),
        separating_sets=separating_sets,
        tests=tests,
        singular_sets=int(device.download(singular)[0]),
        stopped=stopped,
    )


def _beyond_reach(level: int, freedom: int, options: SkeletonOptions) -> str | None:
    if options.max_level is not None and level > options.max_level:
        return f"max_level ended the search after level {level - 1}"
    if level >= freedom:
        return f"the search ended after level {level - 1}: there are too few samples for the next"
    return None


def _out_of_budget(
    graph: Graph, level: int, tried: int, nodes: Integers, options: SkeletonOptions
) -> str:
    most = int(graph.degrees[nodes].max())
    sets = comb(most, level)
    return (
        f"max_tests ({options.max_tests:,}) ended the search in level {level}, after the first "
        f"{tried:,} sets of each node. Nodes with sets left: {len(nodes):,}; the largest has "
        f"{most:,} neighbours and {f'{sets:,}' if sets < 10**18 else 'over 10^18'} sets"
    )
