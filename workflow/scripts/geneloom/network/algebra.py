"""Products and principal components with the same bits on any machine, which BLAS does not give."""

from dataclasses import dataclass

import numpy as np

from geneloom.kernels import Device, Floats, Integers

KERNELS = "network/algebra.cpp"
POWER_STEPS = 8  # enough for components that stand out, and no others are used
GOLDEN_STEP = 0.6180339887498949  # its multiples, modulo 1, spread evenly and never repeat


def products(host: Device, a: Floats, b: Floats) -> Floats:
    """`a @ b.T`; quickest with the longer as `a`."""
    a, b = np.ascontiguousarray(a, np.float64), np.ascontiguousarray(b, np.float64)
    out = np.empty((len(a), len(b)))
    host.load(KERNELS).products(len(a), a, b, len(b), a.shape[1], out)
    return out


def orthonormal_rows(host: Device, rows: Floats) -> Floats:
    """Each less those before it, at length 1; or 0 if nothing is left of it."""
    rows = np.array(rows, np.float64, order="C")
    host.load(KERNELS).orthonormalise(1, rows, *rows.shape)
    return rows


def without(host: Device, rows: Floats, basis: Floats) -> Floats:
    """`rows` less their parts along the orthonormal rows of `basis`."""
    return rows - products(host, products(host, rows, basis), basis.T) if len(basis) else rows


def squares_between(host: Device, rows: Floats, labels: Integers) -> Floats:
    """The sum of squares of each row, once each value is replaced by the mean of its label."""
    sizes, squares = np.bincount(labels), np.empty(len(rows))
    scratch = np.empty((host.threads, len(sizes)))
    host.load(KERNELS).squares_between(
        len(rows),
        np.ascontiguousarray(rows),
        len(labels),
        labels,
        sizes,
        len(sizes),
        scratch,
        squares,
    )
    return squares


def centred_ranks(row: Floats) -> Floats:
    """From -1 to 1. Ties share their middle rank."""
    _, level, ties = np.unique(row, return_inverse=True, return_counts=True)
    ranks: Floats = (2 * ties.cumsum() - ties - len(row))[level] / len(row)
    return ranks


def scattered(count: int, most: int) -> Integers:
    """Up to `most` of `count` places; not at even steps, which could keep pace with a sheet."""
    return np.sort(np.argsort(np.arange(count) * GOLDEN_STEP % 1)[:most])


@dataclass(frozen=True)
class Components:
    """Principal components of rows by samples, from the largest down."""

    loadings: Floats  # orthonormal; components by rows
    scores: Floats  # components by samples

    @property
    def variances(self) -> Floats:
        """The eigenvalues."""
        squares: Floats = np.square(self.scores).sum(axis=1)
        return squares


def principal_components(host: Device, rows: Floats, count: int) -> Components:
    """Of centred rows, by orthogonal iteration from the sums of scattered sets of them."""
    rows, columns = np.ascontiguousarray(rows), np.ascontiguousarray(rows.T)
    turns = np.outer(np.arange(1, count + 3), np.arange(1, len(rows) + 1) ** 2) * GOLDEN_STEP
    loadings = turns % 1 - 0.5
    for _ in range(POWER_STEPS):
        scores = products(host, columns, loadings).T
        loadings = orthonormal_rows(host, products(host, rows, scores).T)
    scores = products(host, columns, loadings).T
    order = np.argsort(-np.square(scores).sum(axis=1), kind="stable")[:count]
    return Components(loadings[order], scores[order])
