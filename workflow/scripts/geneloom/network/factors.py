"""Hidden factors: a few strong principal components, which link all the nodes that follow them."""

from dataclasses import dataclass
from math import sqrt
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Device, Floats, Integers
from geneloom.network.algebra import principal_components, products, without

KERNELS = "network/partials.cpp"
MOST_FACTORS, LEAST_GAP = 5, 1.8
SIZE_OF_A_FACTOR = 30  # nodes, and samples, that it takes to estimate one
LEAST_EXCESS = 1.3  # times the largest eigenvalue of noise (Marchenko and Pastur)
LEAST_DEGREE_OF_A_HUB, LEAST_EXPLAINED_BY_A_HUB, MOST_NEIGHBOURS = 8, 0.85, 200


@dataclass(frozen=True)
class Factors:
    """A struct of partials.cpp."""

    scores: Floats
    loadings: Floats
    reference: Floats
    place: Integers
    explained: float  # their share of the reference rows' variation

    @property
    def count(self) -> int:
        return len(self.scores)


def hidden_factors(
    host: Device, units: Floats, nodes: Integers, protected: Floats, freedom: int
) -> Factors | None:
    """Of the reference `nodes`, and at right angles to the orthonormal `protected` rows."""
    reference = without(host, units[nodes], protected)
    found = principal_components(host, reference, MOST_FACTORS + 1)
    most = min(len(nodes) // SIZE_OF_A_FACTOR, max(1, freedom // SIZE_OF_A_FACTOR))
    count = min(_strong(found.variances, len(nodes) / freedom), most)
    if not count:
        return None
    place = np.full(len(units), -1)
    place[nodes] = np.arange(len(nodes))
    explained = float(found.variances[:count].sum() / len(nodes))
    return Factors(
        found.scores[:count], found.loadings[:count].T.copy(), reference, place, explained
    )


def over_noise(variances: Floats, nodes_per_sample: float) -> NDArray[np.bool_]:
    noise = (1 + sqrt(nodes_per_sample)) * (1 + sqrt(nodes_per_sample))
    return variances > LEAST_EXCESS * noise


def _strong(variances: Floats, nodes_per_sample: float) -> int:
    """How many of the first components are factors: all that rise above noise, if they are few.

    A rich community's own edges give many that fall off smoothly, and each one that is used costs
    a tenth of the edges. Then only the first counts, or those that stand apart from the rest.
    """
    above = int(np.count_nonzero(over_noise(variances, nodes_per_sample)))
    if above <= MOST_FACTORS:
        return above
    return 1 + int(np.flatnonzero(variances[:-1] >= LEAST_GAP * variances[1:]).max(initial=0))


def pairs_of(units: Floats, ends: Integers) -> SimpleNamespace:
    """The struct Pairs of partials.cpp."""
    return SimpleNamespace(units=units, width=units.shape[1], ends=np.ascontiguousarray(ends))


def pair_correlations(host: Device, units: Floats, ends: Integers) -> Floats:
    r = np.empty(len(ends))
    host.load(KERNELS).correlations(len(ends), pairs_of(units, ends), r)
    return r


def given_factors(host: Device, units: Floats, ends: Integers, factors: Factors) -> Floats:
    """The partial correlation of each pair of unit rows."""
    pairs = pairs_of(units, ends)
    scratch, r = np.empty((host.threads, factors.count + 2, pairs.width)), np.empty(len(ends))
    host.load(KERNELS).given_factors(len(ends), pairs, factors, scratch, r)
    return r


def hubs(host: Device, units: Floats, ends: Integers) -> NDArray[np.bool_]:
    """The nodes that explain nearly all of their many neighbours' correlation with each other.

    Such a node looks like a factor, but it is no hidden one: the search has conditioned on it.
    """
    both = np.concatenate([ends, ends[:, ::-1]])
    degrees = np.bincount(both[:, 0], minlength=len(units))
    listed, starts = both[np.argsort(both[:, 0], kind="stable"), 1], degrees.cumsum() - degrees
    found = degrees >= LEAST_DEGREE_OF_A_HUB
    for node in np.flatnonzero(found).tolist():
        rows = units[listed[starts[node] :][: min(degrees[node], MOST_NEIGHBOURS)]]
        through = products(host, rows, units[node, None])
        implied = np.triu(through * through.T, 1)
        actual = (products(host, rows, rows) * implied).sum()
        found[node] = np.square(implied).sum() >= LEAST_EXPLAINED_BY_A_HUB * actual
    return found
