"""Co-abundance groups against a loop over the genes."""

import numpy as np
import pytest

from geneloom.network import seeds
from geneloom.skeleton.correlations import unit_rows


@pytest.mark.parametrize("samples", [16, 700])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_screen_misses_no_pair_at_the_threshold(device, samples, sign):
    values = np.random.default_rng(samples).lognormal(0, 2, (6, samples))
    values[3:] = sign * values[:3] + 0.1 * values[3:]
    rows = device.download(unit_rows(device, device.upload(values))[0])
    items = seeds.Items(6, samples, lambda numbers: device.upload(rows[numbers]), "rows")
    r = seeds.greedy_seeds(device, items, seeds.Rule(0.5, either_sign=True))[1][5]
    assert r == pytest.approx(np.corrcoef(values)[2, 5])
    for least, seed in ((abs(r), 2), (np.nextafter(abs(r), 1), 5)):
        assert seeds.greedy_seeds(device, items, seeds.Rule(least, either_sign=True))[0][5] == seed
