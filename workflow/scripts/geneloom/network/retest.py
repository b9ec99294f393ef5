"""Each edge of the search is tested once more, with none of the assumptions of Fisher's z.

Those are that rows are normal, samples independent, features many, and all causes measured.
"""

from collections.abc import Iterator
from functools import partial
from math import comb

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.network.algebra import orthonormal_rows, scattered
from geneloom.network.closure import closures, lost_shares
from geneloom.network.design import HIDDEN_FACTORS, RELATED_SAMPLES, Design, Term, indicators
from geneloom.network.edges import Edges, q_values
from geneloom.network.factors import Factors, given_factors, hidden_factors, hubs, pair_correlations
from geneloom.network.repeats import (
    dependence_by_labels,
    dependence_by_likeness,
    dependence_by_names,
)
from geneloom.network.state import Network
from geneloom.network.strata import by_depth, label_means
from geneloom.network.tails import tail_p

REFERENCE_NODES = 1000  # scattered ones stand for the rest
# Level 0 counts every correlated pair as a discovery, and this test only the edges, which are
# several times fewer. So this rate is the higher, and the test still the stricter.
RATE_OVER_FDR = 2


def retest_edges(network: Network) -> None:
    """Keeps the edges that pass. The test may become an edge's weakest, and so give its p."""
    options, host, edges = network.options, network.host, network.edges
    if options.plain or not len(edges):
        return
    assert network.residuals
    units, ends, classes = network.residuals.units, edges.ends, _classes(network)
    actual, corrected = _with_and_without_closure(network)
    shift = lost_shares(network)[ends].prod(axis=1).sum(axis=1)
    r = (_weaker(actual, corrected) + shift) * (actual * edges.correlation > 0)
    if factors := _hidden_factors(network):
        of_hub = hubs(host, units, ends)[ends].any(axis=1)
        r = np.where(of_hub, r, _weaker(r, given_factors(host, units, ends, factors) + shift))
    inflation = related_inflation(network, ends)
    network.design = network.design.plus(*_terms(network.design, factors, (inflation > 1).any()))

    tail = partial(tail_p, network.hardware.device, units, classes)
    within = _weaker(r, r - _between_classes(units, classes, ends)) / np.sqrt(inflation)
    p = tail(ends, within)
    q = q_values(p, comb(len(network.nodes), 2))
    passed = q <= RATE_OVER_FDR * options.fdr if options.fdr else p <= options.alpha
    # The weakest conditional test of the search needs a true tail as well.
    conditional, again = np.zeros(len(edges)), passed & (edges.level > 0)
    conditional[again] = tail(ends[again], edges.partial_correlation[again])
    is_weakest = p > np.maximum(edges.p, conditional)
    network.edges = Edges(
        ends,
        partial_correlation=np.where(is_weakest, r, edges.partial_correlation),
        p=np.maximum.reduce([edges.p, p, conditional]),
        level=np.where(is_weakest, 0, edges.level),
        correlation=actual,
        q=np.maximum(edges.q, q),
    ).take(passed & (conditional <= options.alpha))


def _weaker(r: Floats, other: Floats) -> Floats:
    """The one that is nearer to 0, or 0 if their signs differ."""
    weaker: Floats = np.clip(other, np.minimum(r, 0), np.maximum(r, 0))
    return weaker


def _classes(network: Network) -> Integers:
    """The samples that the null may swap: those of one stratum, and of about one depth."""
    assert network.residuals
    strata, samples = network.design.strata, len(network.samples)
    logs = (table.transformed.mean_log for table in network.tables if table.transformed)
    known = [mean_log for mean_log in logs if mean_log is not None]
    depths = np.sum(known, axis=0) if known else network.tables[0].margins.totals
    if strata is None:
        return by_depth(np.zeros(samples, np.int64), depths)
    # Crossed covariates can leave nearly every sample a stratum of its own.
    keeps_enough = samples - network.design.stratum_count >= 0.9 * network.residuals.freedom
    return by_depth(strata.stratum if keeps_enough else strata.block, depths)


def _between_classes(units: Floats, classes: Integers, ends: Integers) -> Floats:
    """The part of each pair's correlation that no swap within the classes changes."""
    nodes, pairs = np.unique(ends, return_inverse=True)
    first, second = pairs.reshape(-1, 2).T
    means, between = label_means(units[nodes], classes).T, np.zeros(len(ends))
    for size, of_nodes in zip(np.bincount(classes).tolist(), means, strict=True):
        between += size * of_nodes[first] * of_nodes[second]
    return between


def _with_and_without_closure(network: Network) -> tuple[Floats, Floats]:
    """Each edge's correlation, and the same less the part that closure gives it."""
    assert network.residuals
    ends, tables = network.edges.ends, closures(network)
    actual = pair_correlations(network.host, network.residuals.units, ends)
    corrected = actual.copy()
    for table in tables:
        inside = np.isin(ends, table.nodes).all(axis=1)
        corrected[inside] = table.corrected()[*(ends[inside] - table.nodes[0]).T]
    return actual, corrected


def _reference_nodes(network: Network) -> Integers:
    return scattered(sum(node.table >= 0 for node in network.nodes), REFERENCE_NODES)


def _hidden_factors(network: Network) -> Factors | None:
    if not network.options.adjusts:
        return None
    assert network.residuals
    host, units, samples = network.host, network.residuals.units, len(network.samples)
    protected = orthonormal_rows(host, indicators(network.design.protected, samples))[1:]
    protected = np.pad(protected, [(0, 0), (0, units.shape[1] - samples)])
    nodes = _reference_nodes(network)
    return hidden_factors(host, units, nodes, protected, network.residuals.freedom)


def related_inflation(network: Network, ends: Integers) -> Floats:
    """How far samples that still repeat each other widen each pair's null variance."""
    if not network.options.adjusts:
        return np.ones(len(ends))
    assert network.residuals
    host, repeated, units = network.host, network.design.repeated, network.residuals.units
    nodes, pairs = np.unique(ends, return_inverse=True)
    rows, samples = units[nodes], len(network.samples)
    found: list[Floats | None]
    if repeated and repeated.labels is not None:
        found = [dependence_by_labels(repeated.labels, rows)]
    else:
        reference = units[_reference_nodes(network), :samples]
        found = [
            dependence_by_likeness(host, reference, rows),
            dependence_by_names(host, reference, rows, network.samples),
        ]
    excesses = (x[pairs.reshape(-1, 2)].prod(axis=1) for x in found if x is not None)
    inflation: Floats = 1 + np.max([np.zeros(len(ends)), *excesses], axis=0)
    return inflation


def _terms(design: Design, factors: Factors | None, related: np.bool_) -> Iterator[Term]:
    """What this test adds to the design."""
    if factors:
        count, explained = factors.count, factors.explained
        name = f"{count} hidden factor" + "s" * (count > 1)
        verb = "they explain" if count > 1 else "it explains"
        why = f"{verb} {explained:.0%} of the variation that is left"
        yield Term(name, HIDDEN_FACTORS, why, explained=explained, count=count)
    if related:
        why = "samples are more like some others than chance allows"
        if design.repeated:
            why = f"samples of one {design.repeated.name} are not independent"
        yield Term("related samples", RELATED_SAMPLES, why)
