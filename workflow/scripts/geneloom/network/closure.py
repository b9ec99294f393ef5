"""Closure: among k features, log-ratios correlate any two by about -1 / (k - 1).

As in SparCC (Friedman and Alm, 2012), the covariance that it gives a pair is a sum of one term for
each end, and most pairs are taken to have no other. The terms are fitted by medians.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.network.algebra import products, scattered
from geneloom.network.residuals import Residuals, are_few
from geneloom.network.state import Network
from geneloom.network.strata import label_means
from geneloom.network.transform import Transformed
from geneloom.skeleton.correlations import row_width

POLISHES = 6
QUARTERS, MOST_OF_A_QUARTER = 4, 60
MOST_CLOSED = 1000  # nodes of a table; among more, closure is lost in the noise


@dataclass(frozen=True)
class Closure:
    """Of one table."""

    nodes: Integers  # consecutive
    actual: Floats  # their correlation matrix
    expected: Floats  # its part that is due to closure

    @property
    def lost(self) -> Floats:
        """The variance that each node's own share of the denominator has cost it."""
        return np.maximum(-self.expected.diagonal(), 0)

    def corrected(self) -> Floats:
        scale = np.sqrt(1 + self.lost)
        return np.clip((self.actual - self.expected) / np.outer(scale, scale), -1, 1)


def _closed_tables(network: Network) -> Iterator[tuple[Transformed, Integers, Integers]]:
    """The log-ratios of each, with its nodes and their rows there."""
    assert network.residuals
    tables, first_row = np.array([node.table for node in network.nodes]), 0
    for number, table in enumerate(network.tables):
        nodes, logs = np.flatnonzero(tables == number), table.transformed
        if len(nodes) > 1 and logs and logs.name not in ("log", "none"):
            yield logs, nodes, network.residuals.numbers[nodes] - first_row
        first_row += len(table.nodes)


def _block_of_samples(network: Network) -> Integers:
    strata = network.design.strata
    return strata.block if strata else np.zeros(len(network.samples), np.int64)


def closures(network: Network) -> list[Closure]:
    """Of the tables that have few rows."""
    assert network.residuals
    block, found = _block_of_samples(network), []
    for logs, nodes, rows in _closed_tables(network):
        if are_few(*logs.values.shape):
            values = logs.values[rows]
            spreads = np.sqrt(np.square(values - label_means(values, block)[:, block]).sum(axis=1))
            units, scales = network.residuals.units[nodes], np.outer(spreads, spreads)
            actual = products(network.host, units, units)
            found.append(Closure(nodes, actual, _median_polish(actual * scales) / scales))
    return found


def _median_polish(covariances: Floats) -> Floats:
    """The sums t[i] + t[j] that fit most entries off the diagonal."""
    others, terms = ~np.eye(len(covariances), dtype=bool), np.zeros(len(covariances))
    for _ in range(POLISHES):
        terms = (
            terms + np.median((covariances - terms)[others].reshape(len(terms), -1), axis=1)
        ) / 2
    return np.add.outer(terms, terms)


def lost_shares(network: Network) -> Floats:
    """Nodes by blocks of the other tables: a pair's closure is minus the product of its two rows.

    Among many features it is too small to be fitted node by node, and a node's part in the
    denominator is at most its share of the block's prevalences. It is still a seventh of a
    standard error with 150 features and 300 samples, which hides weak positive edges and makes
    negative ones up.
    """
    assert network.residuals
    block, samples = _block_of_samples(network), len(network.samples)
    units = network.residuals.units
    columns = [np.empty((len(units), 0))]
    for logs, nodes, rows in _closed_tables(network):
        if not are_few(*logs.values.shape) and len(nodes) <= MOST_CLOSED:
            prevalences = label_means(logs.seen[rows].astype(np.float64), block)
            squares = label_means(np.square(units[nodes, :samples]), block) * np.bincount(block)
            lost = squares * prevalences / (1 + prevalences.sum(axis=0))
            lost *= _shown(network.host, units[nodes], lost.sum(axis=1))[:, None]
            columns.append(np.zeros((len(units), lost.shape[1])))
            columns[-1][nodes] = np.sqrt(lost)
    return np.hstack(columns)


def _shown(host: Device, units: Floats, lost: Floats) -> Floats:
    """How much of each node's expected loss the median correlation of nodes like it bears out.

    The steadiest features share the error of the size factors, which offsets their closure.
    """
    found = np.empty(len(units))
    for alike in np.array_split(np.argsort(lost, kind="stable"), min(QUARTERS, len(units) // 2)):
        rows = units[alike[scattered(len(alike), MOST_OF_A_QUARTER)]]
        found[alike] = -np.median(products(host, rows, rows)[np.triu_indices(len(rows), 1)])
    return np.clip(found / np.maximum(lost, 1e-300), 0, 1)


def reopened(network: Network) -> Residuals:
    """With more coordinates, which roughly stand for each table's lost denominator.

    Closed rows add up to 0, so that a search would explain any of them by the others.
    """
    assert network.residuals
    residuals, lost = network.residuals, lost_shares(network)
    for table in closures(network):
        lost = np.pad(lost, [(0, 0), (0, 1)])
        lost[table.nodes, -1] = np.sqrt(table.lost)
    if not (count := lost.shape[1]):
        return residuals
    units = np.pad(np.hstack([residuals.units, lost]), [(0, 0), (0, row_width(count) - count)])
    units /= np.sqrt(1 + np.square(lost).sum(axis=1, keepdims=True))
    return replace(residuals, units=units)
