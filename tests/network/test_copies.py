"""Near-copies against a loop over the rows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.network import copies
from geneloom.skeleton.correlations import unit_rows


def one_by_one(r, least):
    originals, found = [], []
    for row in range(len(r)):
        best = max(originals, key=lambda earlier: abs(r[row, earlier]), default=None)
        if best is None or abs(r[row, best]) < least:
            originals.append(best := row)
        found.append(best)
    return found


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.integers(1, 60), st.floats(0.5, 0.99))
def test_each_row_joins_its_best_earlier_original(device, cpu, seed, rows, least):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(5, 21))[rng.integers(0, 5, rows)] * rng.choice([-1, 1], (rows, 1))
    values += rng.normal(size=values.shape) * rng.random((rows, 1))
    units, order = unit_rows(cpu, values)[0], rng.permutation(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(copies, "FIRST_BATCH", 7)
        original, r = copies.near_copies(device, units, order, least)
    expected = units[order] @ units[order].T
    assert original.tolist() == one_by_one(expected, least)
    np.testing.assert_allclose(r, expected[np.arange(rows), original])


@pytest.mark.parametrize("samples", [16, 700])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_screen_misses_no_pair_at_the_threshold(device, cpu, samples, sign):
    values = np.random.default_rng(samples).lognormal(0, 2, (6, samples))
    values[3:] = sign * values[:3] + 0.1 * values[3:]
    units, order = unit_rows(cpu, values)[0], np.arange(6)
    r = copies.near_copies(device, units, order, 0.5)[1][5]
    assert r == pytest.approx(np.corrcoef(values)[2, 5])
    for least, original in ((abs(r), 2), (np.nextafter(abs(r), 1), 5)):
        assert copies.near_copies(device, units, order, least)[0][5] == original
