"""Failed samples, uneven depths, and which edges are confident."""

import numpy as np
import pytest
from scipy.stats import false_discovery_control


@pytest.mark.parametrize("transform", ["auto", "clr", "none"])
def test_a_failed_sample_is_listed_and_changes_nothing(infer, counts, transform):
    expected = infer(counts, transform=transform).edges
    failed = np.hstack([counts, np.full((24, 1), 8)])
    found = infer(failed, transform=transform)
    assert found.edges == expected
    assert found.dropped["sample", "s200"].startswith("its total, 192, is under min_depth")
    assert "--min-depth 0" in found.summary["warnings"][0]
    assert infer(failed, transform=transform, min_depth=0).summary["samples"] == 201
    assert infer(failed, min_depth=2000).summary["samples"] == (counts.sum(0) >= 2000).sum()


def test_depth_is_judged_within_a_habitat(infer, counts, described):
    counts[:, :160] *= 30
    metadata = described(site=["gut"] * 160 + ["skin"] * 40)
    assert infer(counts).summary["samples"] < 170
    assert infer(counts, metadata=metadata).summary["samples"] == 200
    assert infer(counts, metadata=metadata, covariates=["site"]).summary["samples"] == 200


def test_confidence_is_benjamini_hochberg_on_the_weakest_tests(infer, counts):
    found = infer(counts, fdr=0, alpha=0.2)
    p = [float(row["p"]) for row in found.edges.values()]
    q = false_discovery_control(p + [1] * (24 * 23 // 2 - len(p)))[: len(p)]
    printed = [float(row["confident_q"]) for row in found.edges.values()]
    np.testing.assert_allclose(printed, q, rtol=1e-4)
    assert [row["confident"] for row in found.edges.values()] == np.where(
        q <= 0.075, "yes", "no"
    ).tolist()
    assert 12 <= found.summary["confident_edges"] == (q <= 0.075).sum() < len(p)


def test_shares_of_very_uneven_depths_are_as_good_as_counts(infer):
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 2, (150, 1)) + rng.normal(0, 1.5, (150, 200)) + rng.normal(-1, 1.6, 200)
    counts = np.vstack([rng.poisson(np.exp(logs)), np.eye(200)])  # one read is each sample's least
    found = infer(counts / counts.sum(0), fdr=1, max_level=0)
    assert found.edges == infer(counts, min_depth=0, fdr=1, max_level=0).edges
