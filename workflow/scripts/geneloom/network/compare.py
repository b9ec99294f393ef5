"""Whether edges differ between groups of samples, such as cases and controls.

Each group is adjusted and searched by itself. Every pair that is an edge of some group, or of all
samples together, then gets a partial correlation in each group, given the same few nodes.
"""

import logging
from collections import Counter
from dataclasses import replace
from math import comb

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import some_of
from geneloom.kernels import Device, Floats, Integers
from geneloom.network.design import Design
from geneloom.network.edges import Comparison, q_values
from geneloom.network.factors import pairs_of
from geneloom.network.nodes import metadata_rows
from geneloom.network.options import LEAST_SAMPLES
from geneloom.network.residuals import Residuals, residuals_of
from geneloom.network.retest import related_inflation
from geneloom.network.search import search_options, skeleton_of
from geneloom.network.sketch import LEAST_FREEDOM_LEFT
from geneloom.network.state import Network
from geneloom.network.strata import listed_by_label, numbered
from geneloom.network.variables import group_labels
from geneloom.skeleton.pairs import p_values

log = logging.getLogger(__name__)

KERNELS = "network/partials.cpp"
NEIGHBOURS_OF_AN_END = 3
LEAST_CLUSTERS, LEAST_NESTED = 5, 0.75  # in each group; of the samples
EVEN_SHARE = 0.2  # of the false discovery rate, for edges whose signs cancel


def choose_groups(network: Network) -> None:
    """Before the search, so that a wrong column is refused at once."""
    title, metadata = network.options.compare, network.metadata
    if title is None or metadata is None:
        return
    labels = group_labels(metadata, title, network.samples, network.options, network.exclusions)
    sizes = Counter(labels.values())
    if len(sizes) < 2 or 2 * len(sizes) > len(labels) > 2 * LEAST_SAMPLES:
        raise InputError(
            f"compare needs a column of two groups or more, and {title!r} has {len(sizes):,} "
            f"different values in {len(labels):,} samples ({some_of(sorted(sizes)) or 'none'})"
        )
    groups = {
        label: np.flatnonzero([labels.get(name) == label for name in network.samples])
        for label in sorted(sizes)
        if sizes[label] >= LEAST_SAMPLES
    }
    if small := sorted(set(sizes) - set(groups)):
        what = "are left out of the comparison" if len(groups) > 1 else "so nothing is compared"
        network.exclusions.warn(
            f"groups of {title!r} with under {LEAST_SAMPLES} samples ({some_of(small)}) "
            f"{'are too small, ' * (len(groups) < 2)}{what}"
        )
    network.comparison = Comparison.none(groups)


def compare_groups(network: Network) -> None:
    if network.comparison is None or len(groups := network.comparison.groups) < 2:
        return
    assert network.skeleton
    design = _design_of_groups(network.design, list(groups.values()))
    residuals = [_residuals(network, design, samples) for samples in groups.values()]
    found = [network.skeleton.edges]
    for own, samples in zip(residuals, map(len, groups.values()), strict=True):
        if own.allows_tests:
            options = search_options(network, samples)
            found.append(skeleton_of(network.hardware.device, own, samples, options).edges)
    ends = np.unique(np.concatenate(found), axis=0)
    given, clusters = _neighbours(network, ends), _clusters(network, list(groups.values()))
    sums = np.array(
        [
            _sums(network.host, own, ends, given, numbered(clusters[samples]))
            for own, samples in zip(residuals, groups.values(), strict=True)
        ]
    )
    varies = np.array([own.varies[ends].all(axis=1) & own.allows_tests for own in residuals])
    freedom = np.array([[own.freedom - 2] for own in residuals]) - (given >= 0).sum(axis=1)
    freedom = np.where(varies, np.maximum(freedom, 1), 0)
    tested = varies.sum(axis=0) > 1
    ends, sums, freedom = ends[tested], sums[:, tested], freedom[:, tested]
    p = _heterogeneity_p(network.host, sums, freedom, related_inflation(network, ends))
    q = q_values(p * _family_sizes(network, _pooled(sums[..., 0], freedom)), 1)
    order, r = np.argsort(p, kind="stable"), np.where(freedom > 0, sums[..., 0], np.nan)
    network.comparison = Comparison(groups, ends[order], r[:, order], p[order], q[order])
    log.info(
        "%s of %s edges differ between the groups of %r",
        *(f"{network.comparison.different:,}", f"{len(ends):,}", network.options.compare),
    )


def _design_of_groups(design: Design, groups: list[Integers]) -> Design:
    """Without labels that leave a group too little, as subjects do that are once in each."""

    def fits(labels: Integers | None, samples: Integers) -> bool:
        taken = 0 if labels is None else len(np.unique(labels[samples]))
        return taken <= (1 - LEAST_FREEDOM_LEFT) * len(samples)

    return Design(tuple(x for x in design.terms if all(fits(x.labels, own) for own in groups)))


def _residuals(network: Network, design: Design, samples: Integers) -> Residuals:
    """Of the network's nodes. One that is too rare in these samples does not vary."""
    assert network.residuals
    tables = [x.transformed.take(samples) for x in network.tables if x.transformed]
    further = [row[samples] for row in metadata_rows(network.design).values()]
    own = Design(tuple(term.take(samples) for term in design.terms))
    options = network.options
    found = residuals_of(network.host, tables, further, own, options.regress_depth)
    common = [table.seen.sum(axis=1) >= options.min_present for table in tables]
    varies = found.varies & np.concatenate([*common, np.ones(len(further), bool)])
    found.units[~varies] = 0
    return replace(found, varies=varies).take(network.residuals.numbers)


def _neighbours(network: Network, ends: Integers) -> Integers:
    """For each pair: the strongest other neighbours of one end in the network, then -1.

    Either end's part it from a node that it has no edge to. Those that explain less are taken,
    since they leave more of a true edge to be compared.
    """
    edges, most = network.edges, NEIGHBOURS_OF_AN_END
    nodes, others = np.concatenate([edges.ends, edges.ends[:, ::-1]]).T
    strengths = np.tile(np.square(edges.partial_correlation), 2)
    order = np.lexsort((others, -strengths, nodes))
    nodes, others, strengths = nodes[order], others[order], strengths[order]
    rank = np.arange(len(nodes)) - np.searchsorted(nodes, nodes)
    kept, shape = rank < most, (len(network.nodes), most)
    strongest, explained = np.full(shape, -1), np.zeros(shape)
    strongest[nodes[kept], rank[kept]] = others[kept]
    explained[nodes[kept], rank[kept]] = strengths[kept]
    given = strongest[ends]  # pairs by ends by neighbours
    given[given == ends[:, ::-1, None]] = -1
    side = (explained[ends] * (given >= 0)).sum(axis=2).argmin(axis=1)
    return -np.sort(-given[np.arange(len(ends)), side], axis=1)


def _clusters(network: Network, groups: list[Integers]) -> Integers:
    """The units that the groups were dealt to: subjects or the like, or else single samples."""
    design, samples = network.design, sum(map(len, groups))
    terms = [*design.stratifying, *filter(None, [design.repeated]), *design.protected]
    for labels in sorted((x.labels for x in terms if x.labels is not None), key=np.max):
        counts = np.array([np.bincount(labels[own], minlength=labels.max() + 1) for own in groups])
        nested = counts.max(axis=0).sum() >= LEAST_NESTED * samples
        if nested and np.count_nonzero(counts, axis=1).min() >= LEAST_CLUSTERS:
            return labels
    return np.arange(len(network.samples))


def _sums(
    host: Device, residuals: Residuals, ends: Integers, given: Integers, clusters: Integers
) -> Floats:
    """See `given_nodes` in partials.cpp."""
    pairs = pairs_of(residuals.units, ends)
    scratch = np.empty((host.threads, given.shape[1] + 2, pairs.width))
    sums = np.empty((len(ends), 4))
    host.load(KERNELS).given_nodes(
        len(ends), pairs, given, given.shape[1], listed_by_label(host, clusters), scratch, sums
    )
    return sums


def _heterogeneity_p(host: Device, sums: Floats, freedom: Integers, inflation: Floats) -> Floats:
    """Cochran's Q test. `sums` and `freedom` are groups by pairs; a freedom of 0 means absent.

    A correlation's null variance is estimated by the cluster-robust sandwich, once in each
    group and once from all together, and the weaker test counts. Groups can differ in it, but a
    small one can also lack the rare samples that it comes from.
    """
    r, aa, ab, bb = np.moveaxis(sums, 2, 0)
    common = _pooled(r, freedom)
    # About each group's own mean, or a true difference would widen the variance that judges it.
    own = (aa - 2 * common * ab + common * common * bb) * freedom - np.square(r - common)
    normal = np.maximum(np.square(1 - common * common), 1e-12) * inflation
    statistics = []
    for variance in (np.maximum(own, normal / 2), np.maximum(_pooled(own, freedom), normal)):
        weights = freedom / variance
        statistics.append((weights * np.square(r - _pooled(r, weights))).sum(axis=0))
    p, extra_groups = np.empty(len(common)), (freedom > 0).sum(axis=0) - 1
    host.load(KERNELS).chi_square_p(len(p), np.minimum(*statistics), extra_groups, p)
    return p


def _pooled(values: Floats, weights: Floats | Integers) -> Floats:
    """The weighted mean over the groups."""
    mean: Floats = (values * weights).sum(axis=0) / weights.sum(axis=0)
    return mean


def _family_sizes(network: Network, pooled: Floats) -> Floats:
    """The number of tests that each p is corrected for (weighted Benjamini-Hochberg).

    A pair that was picked in one group is biased to differ, so all pairs of nodes share the rate.
    But under the null, a pair's `pooled` partial correlation says nothing of a difference, so the
    stronger pairs may have most of it.
    """
    assert network.residuals and network.skeleton
    pairs, edges = comb(len(network.nodes), 2), max(len(network.skeleton.edges), 10)
    # About so many pairs are as strong. Over all pairs, these shares add up to 1.
    rank = edges + pairs * p_values(network.host, pooled, network.residuals.freedom - 2)
    shares = np.sqrt(edges / rank) / (3 * rank)
    sizes: Floats = 1 / ((1 - EVEN_SHARE) * shares + EVEN_SHARE / pairs)
    return sizes
