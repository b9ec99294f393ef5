"""The saddlepoint tail against permutations, and against a plain saddlepoint."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from geneloom.network import tails
from geneloom.skeleton.correlations import unit_rows

PAIR = np.array([[0, 1]])


def plain_p(x, y, classes, r):
    """With every value, of which y's are drawn."""
    sizes, terms = np.bincount(classes), []
    for at, size in enumerate(sizes):
        a, b = (row[classes == at] - row[classes == at].mean() for row in (x, y))
        terms.append(np.sign(r) * np.outer(a, b) * (size / (size - 1)) ** 0.5)

    def moment(t, power):
        return np.concatenate([(softmax(t * z, axis=1) * z**power).sum(1) for z in terms])

    t = brentq(lambda t: moment(t, 1).sum() - abs(r), 0, 1e4)
    generating = sum((logsumexp(t * z, axis=1) - np.log(len(z))).sum() for z in terms)
    w, u = (
        (2 * (t * abs(r) - generating)) ** 0.5,
        t * (moment(t, 2) - moment(t, 1) ** 2).sum() ** 0.5,
    )
    z = min(w + np.clip(np.log(u / w) / w, -0.5, 0.5), abs(r) / moment(0, 2).sum() ** 0.5)
    freedom = len(x) - len(sizes)
    return 2 * norm.sf(np.arctanh(z / freedom**0.5) * (freedom - 2) ** 0.5)


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.sampled_from([1, 3, 20]), st.sampled_from([-0.2, 0.15, 0.35]))
def test_it_equals_a_plain_saddlepoint_on_any_device(device, cpu, seed, count, r):
    rng = np.random.default_rng(seed)
    units = unit_rows(cpu, rng.poisson(rng.gamma(1, [[0.7], [2]], (2, 120))).astype(float))[0]
    classes = rng.permutation(np.arange(120) % count)
    found = tails.tail_p(device, units, classes, PAIR, np.array([r]))
    assert found == tails.tail_p(cpu, units, classes, PAIR[:, ::-1], np.array([r]))
    x, y = sorted(units, key=lambda row: -(row**4).sum())
    assert np.log(found[0]) == pytest.approx(np.log(plain_p(x, y, classes, r)), rel=0.03)


def test_it_holds_for_sparse_rows_where_fishers_z_does_not(cpu):
    rng = np.random.default_rng(0)
    units = unit_rows(cpu, rng.lognormal(0, 0.7, (2, 96)) * (rng.random((2, 96)) < 0.12))[0]
    permuted = rng.permuted(np.tile(units[1], (100_000, 1)), axis=1) @ units[0]
    r = np.quantile(permuted, [0.999])
    assert 0.0015 < tails.tail_p(cpu, units, np.zeros(96, int), PAIR, r)[0] < 0.005
    assert 2 * norm.sf(np.arctanh(r[0]) * 93**0.5) < 0.00002


def test_pairs_may_go_in_parts(cpu, monkeypatch):
    rng = np.random.default_rng(0)
    units, ends = (
        unit_rows(cpu, rng.exponential(size=(9, 40)))[0],
        np.transpose(np.triu_indices(9, 1)),
    )
    given_ = units, np.arange(40) % 2, ends, np.linspace(-1, 1, len(ends))
    whole = tails.tail_p(cpu, *given_)
    monkeypatch.setattr(tails, "MOST_BYTES", 3000)
    assert (tails.tail_p(cpu, *given_) == whole).all() and ((whole >= 0) & (whole <= 1)).all()
