"""Strata: the rows against least squares, the search against a plain one, and nulls."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, norm

from geneloom.errors import InputError
from geneloom.network.options import SkeletonOptions
from geneloom.network.strata import LEAST_SEEN, Strata, within_strata
from geneloom.skeleton import correlations, pairs
from geneloom.skeleton.engine import skeleton_of_rows
from geneloom.skeleton.strata import Moments


def indicators(classes):
    return np.eye(classes.max() + 1)[classes]


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.lists(st.sampled_from([2, 3, 12]), min_size=1, max_size=2))
def test_rows_are_least_squares_residuals_where_the_feature_is_seen(cpu, seed, levels):
    rng = np.random.default_rng(seed)
    strata = Strata.of([rng.integers(0, count, 100).astype(str).tolist() for count in levels])
    values, quantity = rng.normal(size=(4, 100)), rng.normal(size=100)
    seen = (rng.random((4, 100)) < 0.7) & (rng.random((4, 100)) < 0.8)[:, strata.factors[0]]
    found, added = within_strata(cpu, values, seen, strata, [quantity, 2 * quantity])
    assert added == [True, False]
    blocks, factors = indicators(strata.block), list(map(indicators, strata.factors))
    design = np.hstack([*factors, blocks * quantity[:, None]])
    for row, own, unit in zip(values, seen, found.units[:, :100], strict=True):
        used = (own @ blocks >= LEAST_SEEN) @ blocks.T > 0
        for factor in factors:
            used &= (own @ factor > 0) @ factor.T > 0
        left = np.zeros(100)
        left[used] = row[used] - design[used] @ np.linalg.lstsq(design[used], row[used])[0]
        assert not unit[~used].any()
        for block in (block for block in strata.blocks if len(block) >= 30):
            scale = np.linalg.norm(unit[block]) / max(np.linalg.norm(left[block]), 1e-9)
            np.testing.assert_allclose(unit[block], left[block] * scale, atol=2e-3)


def test_moments_are_those_of_permutations_within_strata(cpu):
    rng = np.random.default_rng(0)
    cage = np.arange(60) // 6
    values = rng.exponential(size=(2, 60)) ** 2 * rng.lognormal(0, 1, 10)[cage]
    strata = Strata.of([cage.astype(str).tolist()])
    found, _ = within_strata(cpu, values, values > 0, strata, [])
    x, y = found.units[:, :60]
    r = rng.permuted(np.tile(y.reshape(10, 6), (50_000, 1, 1)), axis=2).reshape(-1, 60) @ x
    assert np.mean(r**2) == pytest.approx(found.moments.prod(axis=1).sum(), rel=0.03)


def plain_search(units, within, most):
    """Each edge's weakest z."""
    r, upper = units @ units.T, np.triu_indices(len(units), 1)
    moments = within.moments.astype(float)
    freedom = np.clip(1 / np.maximum(moments.T @ moments, 1e-99) - 2, 0, most)
    z = np.arctanh(np.minimum(abs(r), 1 - 1e-15)) * freedom**0.5
    passed = false_discovery_control(2 * norm.sf(z[upper])) <= 0.2
    edges = {(x, y): z[x, y] for x, y in np.transpose(upper)[passed].tolist()}
    for level in range(1, len(units)):
        before = list(edges)
        for x, y in before:
            for end in (x, y):
                around = {a + b - end for a, b in before if end in (a, b)} - {x, y}
                for given_set in combinations(around, level):
                    inverse = np.linalg.inv(r[np.ix_(*[[x, y, *given_set]] * 2)])
                    partial = abs(inverse[0, 1]) / (inverse[0, 0] * inverse[1, 1]) ** 0.5
                    own = np.arctanh(partial) * max(1, freedom[x, y] - level) ** 0.5
                    edges[x, y] = min(edges[x, y], own)
        edges = {ends: z for ends, z in edges.items() if z >= norm.isf(0.05)}
    return edges


@pytest.mark.parametrize(("seed", "stored"), [(0, True), (1, False), (2, True)])
def test_the_search_within_strata_equals_a_plain_one(device, cpu, monkeypatch, seed, stored):
    if not stored:
        monkeypatch.setattr(correlations, "LARGEST_MATRIX_BYTES", 0)
        monkeypatch.setattr(pairs, "MOST_CLASSES_OF_A_HISTOGRAM", 0)
    rng = np.random.default_rng(seed)
    site = np.arange(240) % 4
    values = np.exp((np.eye(14) + (rng.random((14, 14)) < 0.2)) @ rng.normal(size=(14, 240)) / 3)
    seen = ((rng.random((14, 4)) < 0.5) | np.eye(4, dtype=bool)[np.arange(14) % 2]).take(site, 1)
    strata = Strata.of([site.astype(str).tolist()])
    within, _ = within_strata(cpu, values, seen, strata, [])
    freedom, options = round(within.freedom.max()), SkeletonOptions(fdr=0.2, alpha=0.1)
    moments = Moments(device.upload(within.moments), freedom - 2)
    found = skeleton_of_rows(
        device, device.upload(within.units), 240, options, 239 - freedom, moments
    )
    expected = plain_search(within.units, within, freedom - 2)
    assert list(map(tuple, found.edges.tolist())) == list(expected) and found.level >= 2
    np.testing.assert_allclose(found.p, 2 * norm.sf(list(expected.values())), rtol=1e-6)
    np.testing.assert_allclose(found.correlation, within.units[found.edges].prod(1).sum(1))


@pytest.fixture
def study(save):
    """Counts of 60 features whose levels, and absence, go together from one label to the next."""

    def study(columns, tied=False, **further):
        rng = np.random.default_rng(3)
        samples = len(next(iter(columns.values())))
        logs = rng.normal(size=(60, samples))
        logs[1:12:2] += 1.5 * logs[:12:2] * tied
        amounts = np.exp(logs + rng.normal(0, 1.5, (60, 1)))
        for labels in columns.values():
            shared = rng.normal(size=(60, 2)) @ rng.normal(size=(2, labels.max() + 1))
            shared[:12] = rng.normal(0, 0.3, shared[:12].shape)
            amounts *= (np.exp(shared) * (shared > -1))[:, labels]
        depths = rng.lognormal(8.5, 0.5, samples).astype(int)
        cells = {title: [f"x{x}" for x in labels] for title, labels in columns.items()} | further
        rows = zip((f"s{at}" for at in range(samples)), *cells.values(), strict=True)
        table = save(rng.multinomial(depths, (amounts / amounts.sum(0)).T).T)
        return table, save([("sample", *cells), *rows], "metadata.tsv")

    return study


AT = np.arange(240)
DESIGNS = {
    "habitats": {"site": AT % 4},
    "cages": {"cage": AT // 4},
    "pairs, and some alone": {"subject": np.maximum(AT // 2, AT - 115)},
    "uneven": {"site": np.where(AT < 100, 0, AT // 7)},
    "crossed": {"site": AT % 3, "batch": AT // 30},
    "subjects across sites": {"site": AT % 4, "subject": AT // 4},
    "nested": {"donor": AT // 120, "cage": AT // 6},
}


@pytest.mark.parametrize("transform", ["auto", "clr"])
@pytest.mark.parametrize("design", DESIGNS)
def test_strata_leave_the_planted_edges_and_few_others(infer, study, design, transform):
    table, metadata = study(DESIGNS[design], tied=True)
    planted = {(f"f{at}", f"f{at + 1}") for at in range(0, 12, 2)}
    assert len(infer(table, transform=transform, no_adjust=["all"]).edges) > 25
    titles = list(DESIGNS[design])
    found = infer(
        table, metadata=metadata, covariates=titles, transform=transform, no_adjust=["all"]
    )
    assert len(planted - set(found.edges)) <= 1 and len(set(found.edges) - planted) <= 2
    assert found.summary["strata"]["columns"] == titles
    turned = infer(
        table, metadata=metadata, covariates=titles[::-1], transform=transform, no_adjust=["all"]
    )
    assert turned.edges == found.edges


def test_a_metadata_node_is_tested_within_the_strata(infer, study, save, cpu):
    rng, site = np.random.default_rng(0), AT % 4
    treated = rng.random(240) < np.array([0, 0.2, 0.5, 0.9])[site]
    table, metadata = study({"site": site}, drug=treated.tolist(), place=(site // 2).tolist())
    counts = np.loadtxt(table, skiprows=1, usecols=range(1, 241))
    counts[3] *= 1 + 9 * treated
    found = infer(counts, metadata=metadata, covariates=["site"], metadata_nodes=["drug", "place"])
    assert [ends for ends in found.edges if "drug=True" in ends] == [("f3", "drug=True")]
    assert len(found.edges) <= 2  # of 1,830 pairs, one may pass by chance
    assert ("metadata", "place") in found.dropped
    assert "never varies within a stratum of site" in found.summary["warnings"][-1]


def test_strata_of_single_samples_are_refused(infer, study):
    table, metadata = study({"cage": np.maximum(AT, 5)})
    with pytest.raises(InputError, match="degrees of freedom, too many for"):
        infer(table, metadata=metadata, covariates=["cage"], categorical=["cage"])


def test_plain_still_regresses_labels_out(infer, study):
    table, metadata = study({"site": AT % 2}, number=(AT % 2).tolist())
    by_label, by_number = (
        infer(table, metadata=metadata, covariates=[title], plain=True, max_level=1).edges
        for title in ("site", "number")
    )
    assert by_label == by_number
