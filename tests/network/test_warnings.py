"""What makes a network untrustworthy is said: unnamed structure, failed samples, weak edges."""

import shlex

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from geneloom.cli import main
from geneloom.formats.tables import read_table

SITE = np.arange(200) % 2


@pytest.fixture
def two_sites(counts):
    counts[:8] *= 1 + 29 * SITE
    counts[8:16] *= 30 - 29 * SITE
    return counts


def described(save, **columns):
    rows = zip((f"s{at}" for at in range(200)), *columns.values(), strict=True)
    return save([("sample", *columns), *rows], "metadata.tsv")


def test_a_column_that_explains_much_is_named_with_words_that_work(
    infer, two_sites, save, tmp_path
):
    rng = np.random.default_rng(0)
    columns = {
        "barcode": [f"b{at}" for at in range(200)],
        "cage": [f"c{at % 20}" for at in range(200)],
        "body site": np.array(["gut", "skin"])[SITE],
        "odd": [1e308, 1.5e308, 0, 0, 0] * 40,
        "constant": [7] * 200,
        "age": rng.random(200),
        "notes": ["1,5", "2.5", "", "?"] * 25 + [""] * 100,
    }
    metadata = described(save, **columns)
    summary = infer(two_sites, metadata=metadata, covariates=["age"]).summary
    assert list(summary["unnamed_structure"]["columns"])[:2] == ["body site", "cage"]
    words = shlex.split(summary["warnings"][0].split(", add ")[1].split(". ")[0])
    assert words == ["--covariates", "age", "body site"]
    files = [tmp_path / "table.tsv", "--metadata", metadata, "--out", tmp_path / "a"]
    main(["network", *map(str, files), *words, "--device", "cpu"])
    assert '"warnings": []' in (tmp_path / "a.json").read_text()


def test_numbered_batches_are_to_be_declared(infer, two_sites, save):
    metadata = described(save, run=np.arange(200) % 4)
    assert (
        "--covariates run --categorical run"
        in infer(two_sites, metadata=metadata).summary["warnings"][0]
    )


def test_columns_of_noise_are_not_named(infer, counts, save):
    rng = np.random.default_rng(0)
    metadata = described(save, **{f"c{at}": rng.integers(0, 2 + at, 200) for at in range(40)})
    assert not infer(counts, metadata=metadata).summary["warnings"]
    assert len(infer(counts[:, :24], metadata=metadata).summary["warnings"]) == 1  # few samples


def test_kinds_of_samples_are_listed_without_metadata(infer, two_sites):
    summary = infer(two_sites).summary
    assert "2 distinct kinds" in summary["warnings"][0]
    kinds = sorted(summary["unnamed_structure"]["kinds"])
    assert kinds == [[f"s{at}" for at in range(first, 200, 2)] for first in (0, 1)]
    assert not infer(two_sites, plain=True, max_level=0).summary["warnings"]


def test_a_gradient_is_no_kinds(infer, counts):
    counts[:8] = counts[:8] * np.exp(np.random.default_rng(0).normal(2, 1, 200))
    assert not infer(counts).summary["unnamed_structure"]["kinds"]


@pytest.mark.parametrize("name", ["twins_uk", "american_gut", "diet_swap", "hmp_gut"])
def test_real_tables_of_one_habitat_have_no_kinds(infer, shared, name):
    summary = infer(shared / f"data/tables/{name}.tsv.gz", max_level=0).summary
    assert not summary["unnamed_structure"]["kinds"]


def test_two_body_sites_are_told_apart_though_depth_follows_them(infer, shared, cpu):
    values = read_table(shared / "data/tables/hmp_sites.real.tsv.gz", cpu).values
    assert len(infer(values[:, :300], max_level=0).summary["unnamed_structure"]["kinds"]) == 2


def test_the_mices_donors_and_their_failed_sample_are_found(infer, shared):
    folder = shared / "data/amplicon/mice"
    table = folder / "expected/dada2_subsample.tsv"
    assert len(infer(table).summary["unnamed_structure"]["kinds"]) == 2
    found = infer(table, metadata=folder / "metadata.tsv")
    assert "add --covariates donor." in found.summary["warnings"][1]
    assert [name for kind, name in found.dropped if kind == "sample"] == ["recip.460.WT.HC3.D49"]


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


def test_depth_is_judged_within_a_habitat(infer, counts, save):
    counts[:, :160] *= 30
    metadata = described(save, site=["gut"] * 160 + ["skin"] * 40)
    assert infer(counts).summary["samples"] < 170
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
