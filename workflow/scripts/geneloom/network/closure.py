"""Closure: among k features, log-ratios correlate any two by about -1 / (k - 1).

As in SparCC (Friedman and Alm, 2012), the covariance that it gives a pair is a sum of one term for
each end, and most pairs are taken to have no other. The terms are fitted by medians.
"""

from dataclasses import dataclass, replace

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.network.algebra import products
from geneloom.network.residuals import Residuals, are_few
from geneloom.network.state import Network
from geneloom.network.strata import label_means
from geneloom.skeleton.correlations import row_width

POLISHES = 6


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


def closures(network: Network) -> list[Closure]:
    """Of the tables that have few rows."""
    assert network.residuals
    strata, samples, found = network.design.strata, len(network.samples), []
    stratum = strata.block if strata else np.zeros(samples, np.int64)
    tables, first_row = np.array([node.table for node in network.nodes]), 0
    for number, table in enumerate(network.tables):
        nodes, logs = np.flatnonzero(tables == number), table.transformed
        matters = are_few(len(table.nodes), samples)
        if matters and len(nodes) > 1 and logs and logs.name not in ("log", "none"):
            values = logs.values[network.residuals.numbers[nodes] - first_row]
            spreads = np.sqrt(
                np.square(values - label_means(values, stratum)[:, stratum]).sum(axis=1)
            )
            units, scales = network.residuals.units[nodes], np.outer(spreads, spreads)
            actual = products(network.host, units, units)
            found.append(Closure(nodes, actual, _median_polish(actual * scales) / scales))
        first_row += len(table.nodes)
    return found


def _median_polish(covariances: Floats) -> Floats:
    """The sums t[i] + t[j] that fit most entries off the diagonal."""
    others, terms = ~np.eye(len(covariances), dtype=bool), np.zeros(len(covariances))
    for _ in range(POLISHES):
        terms = (
            terms + np.median((covariances - terms)[others].reshape(len(terms), -1), axis=1)
        ) / 2
    return np.add.outer(terms, terms)


def reopened(residuals: Residuals, tables: list[Closure]) -> Residuals:
    """With one more coordinate for each table, which roughly stands for its lost denominator.

    Closed rows add up to 0, so that a search would explain any of them by the others.
    """
    if not tables:
        return residuals
    units = np.pad(residuals.units, [(0, 0), (0, row_width(len(tables)))])
    for column, table in enumerate(tables, residuals.units.shape[1]):
        units[table.nodes, column] = np.sqrt(table.lost)
        units[table.nodes] /= np.sqrt(1 + table.lost)[:, None]
    return replace(residuals, units=units)
