"""Slips in a table, its metadata or the options give the right network, or say what is wrong."""

import numpy as np
import pytest

from geneloom.errors import InputError
from geneloom.network import NetworkOptions, network_file, skeleton_of_correlations


def test_labels_in_another_case_are_one_unless_declared(infer, counts, described):
    metadata = described(site=["Gut", "ORAL", *["gut", "oral"] * 99])
    found = infer(counts, metadata=metadata, covariates=("site",))
    assert found.summary["covariates"] == ["site=oral"]
    assert "'Gut' is read as 'gut'" in found.summary["warnings"][0]
    found = infer(counts, metadata=metadata, covariates=("site",), categorical=("site",))
    assert found.summary["covariates"] == ["site=Gut", "site=ORAL", "site=gut"]


def test_dates_are_labels(infer, counts, described):
    metadata = described(site=["2020-01-01", "2020-02-01"] * 100)
    found = infer(counts, metadata=metadata, covariates=("site",))
    assert found.summary["covariates"] == ["site=2020-02-01"]


def test_a_rule_that_leaves_out_nothing_is_warned_of(infer, counts, described):
    found = infer(
        counts, metadata=described(site=["gut"] * 200 + ["mock"]), leave_out=("site=mock",)
    )
    assert found.summary["warnings"] == [
        "site=mock leaves out nothing: the table has none of 's200'"
    ]


def test_metadata_that_names_the_rows_shows_a_turned_table(infer, counts, save):
    metadata = save([("sample", "site"), ("f0", "gut"), ("f1", "oral")], "metadata.tsv")
    with pytest.raises(InputError, match=r"but its features are .* --samples-in-rows"):
        infer(counts.T, metadata=metadata)


def test_metadata_of_other_samples_is_refused(infer, counts, save):
    metadata = save([("sample", "site"), ("x", "gut")], "metadata.tsv")
    with pytest.raises(InputError, match=r"no sample of the table .* is in .*metadata.tsv"):
        infer(counts, metadata=metadata)


def test_a_correlation_matrix_is_not_taken_for_a_table(infer, counts, save):
    matrix = save(np.corrcoef(counts), features=[f"s{at}" for at in range(24)])
    with pytest.raises(InputError, match="--matrix-samples"):
        infer(matrix, plain=True)


def test_groups_may_be_named_after_a_member_in_the_first_column(infer, counts, save):
    pairs = [(f"f{at // 2 * 2}", f"f{at}") for at in range(24)]
    found = infer(counts, groups=save(pairs, "groups.tsv"))
    assert found.groups == {member: group for group, member in pairs}


def test_groups_of_one_suggest_another_column(infer, counts, save):
    rows = [("row", "gene", "bin"), *((at, f"f{at}", at // 2) for at in range(24))]
    assert "group_column" in infer(counts, groups=save(rows, "groups.tsv")).summary["warnings"][0]


def test_an_earlier_runs_separating_sets_do_not_stay(infer, counts):
    assert "net.separating_sets.tsv" in infer(counts, separating_sets=True).files
    assert "net.separating_sets.tsv" not in infer(counts).files


@pytest.mark.parametrize("prefix", ["", ".", "out/.."])
def test_a_prefix_needs_a_name(prefix):
    with pytest.raises(InputError, match="is a folder"):
        network_file("table.tsv", prefix)


def test_a_table_with_nothing_left_says_why(infer, counts):
    with pytest.raises(InputError, match=r"none is left .* under 999"):
        infer(counts, min_present=999)


def test_many_exact_copies_are_warned_of_before_the_search(infer, counts, caplog):
    infer(counts, plain=True)
    assert "exact copies" not in caplog.text
    infer(np.outer(np.arange(1, 31), counts[0]), plain=True, max_level=1)
    assert "30 nodes ('f0', 'f1', 'f2', ...) are exact copies" in caplog.text


def test_options_may_be_numpys_numbers(infer, counts):
    assert infer(counts, max_level=np.int64(2)).files == infer(counts, max_level=2).files


def test_plain_turns_the_correction_off_in_the_search_alone(cpu):
    matrix = np.eye(30)
    matrix[0, 1] = 0.3
    assert skeleton_of_correlations(cpu, matrix, 100).edges.tolist() == []
    plain = NetworkOptions(plain=True)
    assert skeleton_of_correlations(cpu, matrix, 100.0, plain).edges.tolist() == [[0, 1]]


@pytest.mark.parametrize("samples", [40.5, 10**20])
def test_a_sample_count_must_be_a_count(cpu, samples):
    with pytest.raises(InputError, match="whole number"):
        skeleton_of_correlations(cpu, np.eye(3), samples)


def test_a_pilot_with_a_covariate_is_skipped_like_any_other(infer, counts, described):
    options = {"metadata": described(site=["March", "June"]), "covariates": ["site"]}
    assert "20 samples" in infer(counts[:, :2], skip_if_small=True, **options).summary["skipped"]


def test_a_label_for_each_sample_is_refused_with_the_words_to_type(infer, counts, described):
    with pytest.raises(InputError, match=r"200 samples\. If they are .* --categorical site$"):
        infer(counts, metadata=described(site=[f"x{at}" for at in range(200)]), covariates=["site"])


def test_a_row_that_sums_others_is_no_node(infer, sequenced):
    counts = sequenced(np.zeros((60, 100)))
    with_sums = np.vstack([counts, counts[20:25].sum(axis=0), counts[[31, 47]].sum(axis=0)])
    found = infer(with_sums)
    assert {found.dropped["feature", name] for name in ("f60", "f61")} == {"the sum of other rows"}
    assert found.edges.keys() == infer(counts).edges.keys()
    assert "f60" in infer(with_sums, plain=True).nodes
