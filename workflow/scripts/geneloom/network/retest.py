"""Each edge of the search is tested once more, with none of the assumptions of Fisher's z.

Those are that rows are normal, samples independent, features many, and all causes measured.
"""

from dataclasses import replace
from math import comb

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.network.algebra import orthonormal_rows, scattered
from geneloom.network.closure import closures
from geneloom.network.design import HIDDEN_FACTORS, RELATED_SAMPLES, Term, indicators
from geneloom.network.edges import Edges, q_values
from geneloom.network.factors import given_factors, hidden_factors, hubs, pair_correlations
from geneloom.network.repeats import dependence_by_labels, dependence_by_likeness
from geneloom.network.state import Network
from geneloom.network.strata import by_depth, label_means
from geneloom.network.tails import tail_p

REFERENCE_NODES = 1000  # scattered ones stand for the rest
# Level 0 counts every correlated pair as a discovery, and this test only the edges, which are
# several times fewer. So this rate is the higher, and the test still the stricter.
RATE_OVER_FDR = 2


def retest_edges(network: Network) -> None:
    options, edges = network.options, network.edges
    if options.plain or not len(edges):
        return
    assert network.residuals
    actual, corrected = _with_and_without_closure(network)
    edges = network.edges = replace(edges, correlation=actual)
    r, inflation = _weaker(actual, corrected), np.ones(len(edges))
    if options.adjusts:
        r = _weaker(r, _given_hidden_factors(network))
        inflation = _given_related_samples(network)

    device, units, classes = network.hardware.device, network.residuals.units, _classes(network)
    within = _weaker(r, r - _between_classes(units, classes, edges.ends))
    p = tail_p(device, units, classes, edges.ends, within / np.sqrt(inflation))
    q = q_values(p, comb(len(network.nodes), 2))
    passed = q <= RATE_OVER_FDR * options.fdr if options.fdr else p <= options.alpha
    conditional, again = np.zeros(len(edges)), np.flatnonzero(passed & (edges.level > 0))
    conditional[again] = tail_p(
        device, units, classes, edges.ends[again], edges.partial_correlation[again]
    )
    is_weakest = p > np.maximum(edges.p, conditional)
    network.edges = Edges(
        edges.ends,
        np.where(is_weakest, r, edges.partial_correlation),
        np.maximum.reduce([edges.p, p, conditional]),
        np.where(is_weakest, 0, edges.level),
        edges.correlation,
        np.maximum(edges.q, q),
    ).take(passed & (conditional <= options.alpha))


def _weaker(r: Floats, other: Floats) -> Floats:
    """The one that is nearer to 0, or 0 if their signs differ."""
    weaker: Floats = np.clip(other, np.minimum(r, 0), np.maximum(r, 0))
    return weaker


def _classes(network: Network) -> Integers:
    """The samples that the null may swap: those of one stratum, and of about one depth."""
    assert network.residuals
    strata, samples = network.design.strata, len(network.samples)
    logs = (table.transformed and table.transformed.mean_log for table in network.tables)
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
    if not tables:
        return network.edges.correlation, network.edges.correlation
    actual = pair_correlations(network.host, network.residuals.units, ends)
    corrected = actual.copy()
    for table in tables:
        inside = np.isin(ends, table.nodes).all(axis=1)
        corrected[inside] = table.corrected()[*(ends[inside] - table.nodes[0]).T]
    return actual, corrected


def _reference_nodes(network: Network) -> Integers:
    return scattered(sum(node.table >= 0 for node in network.nodes), REFERENCE_NODES)


def _given_hidden_factors(network: Network) -> Floats:
    """Each edge's correlation given them, unless it is a hub's."""
    assert network.residuals
    host, edges, design = network.host, network.edges, network.design
    units, nodes, samples = network.residuals.units, _reference_nodes(network), len(network.samples)
    protected = orthonormal_rows(host, indicators(design.protected, samples))[1:]
    protected = np.pad(protected, [(0, 0), (0, units.shape[1] - samples)])
    factors = hidden_factors(host, units, nodes, protected, network.residuals.freedom)
    if factors is None:
        return edges.correlation
    count, explained = factors.count, factors.explained
    name, verb = (
        ("1 hidden factor", "it explains")
        if count == 1
        else (f"{count} hidden factors", "they explain")
    )
    why = f"{verb} {explained:.0%} of the variation that is left"
    network.design = design.plus(Term(name, HIDDEN_FACTORS, why, explained=explained, count=count))
    of_hub = hubs(host, units, edges.ends)[edges.ends].any(axis=1)
    return np.where(of_hub, edges.correlation, given_factors(host, units, edges.ends, factors))


def _given_related_samples(network: Network) -> Floats:
    inflation, design = related_inflation(network, network.edges.ends), network.design
    if (inflation > 1).any():
        why = "most samples are far more like some other than chance allows"
        if design.repeated:
            why = f"samples of one {design.repeated.name} are not independent"
        network.design = design.plus(Term("related samples", RELATED_SAMPLES, why))
    return inflation


def related_inflation(network: Network, ends: Integers) -> Floats:
    """How far samples that still repeat each other widen each pair's null variance."""
    assert network.residuals
    repeated, units = network.design.repeated, network.residuals.units
    nodes, pairs = np.unique(ends, return_inverse=True)
    dependence = None
    if repeated and repeated.labels is not None:
        dependence = dependence_by_labels(repeated.labels, units[nodes])
    elif network.options.adjusts:
        reference = units[_reference_nodes(network), : len(network.samples)]
        dependence = dependence_by_likeness(network.host, reference, units[nodes])
    if dependence is None:
        return np.ones(len(ends))
    inflation: Floats = 1 + dependence[pairs.reshape(-1, 2)].prod(axis=1)
    return inflation
