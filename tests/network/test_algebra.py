"""The small kernels of linear algebra against NumPy and SciPy."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2

from geneloom.network import algebra, compare, factors, repeats
from geneloom.skeleton.correlations import unit_rows

SEEDS = st.integers(0, 2**32)


def left_of(rows, others):
    left = rows - np.linalg.lstsq(others.T, rows.T)[0].T @ others
    return left / np.linalg.norm(left, axis=1, keepdims=True)


@settings(max_examples=10)
@given(SEEDS, st.integers(20, 70))
def test_components_that_stand_out_are_those_of_the_svd(cpu, seed, samples):
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.normal(size=(size, 2))).Q for size in (30, samples))
    rows = left * [90, 40] @ right.T + rng.normal(size=(30, samples))
    np.testing.assert_allclose(algebra.products(cpu, rows, rows[:3]), rows @ rows[:3].T, atol=1e-9)
    labels = rng.permutation(np.arange(samples) % 6)
    between = [(np.bincount(labels, row) ** 2 / np.bincount(labels)).sum() for row in rows]
    np.testing.assert_allclose(algebra.squares_between(cpu, rows, labels), between)
    found, expected = algebra.principal_components(cpu, rows, 2), np.linalg.svd(rows)
    np.testing.assert_allclose(found.variances, expected.S[:2] ** 2, rtol=1e-4)
    np.testing.assert_allclose(abs(found.loadings), abs(expected.U.T[:2]), atol=1e-2)


@settings(max_examples=5)
@given(SEEDS)
def test_factors_leave_the_pair_out(cpu, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(70, 2)) @ rng.normal(size=(2, 50)) + rng.normal(size=(70, 50))
    units, ends = unit_rows(cpu, values)[0], np.array([[0, 1], [5, 69], [68, 69]])
    found = factors.hidden_factors(cpu, units, np.arange(68), units[:0], 49)
    for pair, r in zip(ends, factors.given_factors(cpu, units, ends, found), strict=True):
        others = np.setdiff1d(np.arange(68), pair)
        x, y = left_of(units[pair], found.loadings[others].T @ units[others])
        np.testing.assert_allclose(r, x @ y, atol=1e-9)


@settings(max_examples=5)
@given(SEEDS)
def test_partial_correlations_and_their_cluster_sums(cpu, seed):
    rng = np.random.default_rng(seed)
    units, clusters = (
        unit_rows(cpu, rng.normal(size=(5, 40)))[0],
        rng.permutation(np.arange(40) % 7),
    )
    nodes = np.array([[4, 4, 2, -1]])
    found = compare._sums(cpu, SimpleNamespace(units=units), np.array([[0, 1]]), nodes, clusters)
    x, y = left_of(units[:2], units[[2, 4]])
    a, b = np.bincount(clusters, x * y), np.bincount(clusters, (x * x + y * y) / 2)
    np.testing.assert_allclose(found[0], [x @ y, a @ a, a @ b, b @ b], atol=1e-12)


def test_the_chi_square_tail(cpu):
    x, freedom = (grid.ravel() for grid in np.meshgrid([0, 0.3, 4, 25, 300], np.arange(1, 9)))
    p = np.empty(len(x))
    cpu.load(compare.KERNELS).chi_square_p(len(x), x, freedom, p)
    np.testing.assert_allclose(p, chi2.sf(x, freedom), rtol=1e-9)


@settings(max_examples=5)
@given(SEEDS)
def test_no_sample_would_gain_by_changing_its_community(cpu, seed):
    rng = np.random.default_rng(seed)
    profiles = unit_rows(
        cpu, rng.normal(size=(6, 24))[np.arange(30) % 6] + rng.normal(size=(30, 24))
    )[0]
    labels, sizes = np.full(30, -1), np.zeros(30, np.int64)
    kernel = cpu.load(repeats.KERNELS).communities
    kernel(1, profiles, 30, 24, 0.25, 99, np.zeros_like(profiles), sizes, labels)
    gains = (profiles @ profiles.T - 0.25) * (1 - np.eye(30)) @ np.eye(30)[labels]
    np.testing.assert_allclose(gains[np.arange(30), labels], gains.max(axis=1), atol=1e-9)
    assert (sizes == np.bincount(labels, minlength=30)).all()


def test_dependence_gives_the_variance_of_null_correlations(cpu):
    rng, subject = np.random.default_rng(0), np.arange(240) // 3
    units = unit_rows(
        cpu, 1.5 * rng.normal(size=(200, 80)).take(subject, 1) + rng.normal(size=(200, 240))
    )[0]
    actual = 239 * np.mean(np.square(units @ units.T)[np.triu_indices(200, 1)])
    by_labels = repeats.dependence_by_labels(subject, units)
    for found in (by_labels, repeats.dependence_by_likeness(cpu, units, units)):
        np.testing.assert_allclose(1 + found.mean() ** 2, actual, rtol=0.15)
    independent = unit_rows(cpu, rng.normal(size=(200, 240)))[0]
    assert repeats.dependence_by_likeness(cpu, independent, independent) is None
