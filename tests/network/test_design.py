"""With no option, the design is found and adjusted for, and the summary says so."""

import numpy as np
import pytest
from scipy.signal import lfilter

from geneloom.errors import InputError

AT = np.arange(240)
DAYS = (np.datetime64("2020-12-01") + AT).tolist()
PLANTED = {(f"f{at}", f"f{at + 1}") for at in range(0, 12, 2)}


def by_label(labels, spread=1.5):
    return np.random.default_rng(1).normal(0, spread, (60, labels.max() + 1))[:, labels]


def adjusted(found):
    return [(term["type"], term["levels"]) for term in found.summary["adjusted"]]


def assert_right(found):
    assert len(PLANTED - set(found.edges)) <= 1 and len(set(found.edges) - PLANTED) <= 2


def test_a_column_that_explains_much_is_adjusted_for(infer, sequenced, described, caplog):
    counts, rng = sequenced(by_label(AT % 3)), np.random.default_rng(0)
    caplog.set_level("INFO", "geneloom")
    metadata = described(
        barcode=[f"b{at}" for at in AT],
        odd=[1e308, 1.5e308, 0, 0, 0] * 48,
        constant=[7] * 240,
        age=rng.random(240),
        notes=["1,5", "2.5", "", "?"] * 40 + [""] * 80,
        run=AT % 3 * 7 % 5,
        **{f"noise{at}": rng.integers(0, 2 + at, 240) for at in range(30)},
    )
    assert len(infer(counts, metadata=metadata, no_adjust=["all"]).edges) > 25
    found = infer(counts, metadata=metadata)
    assert_right(found)
    assert (
        found.edges
        == infer(counts, metadata=metadata, covariates=["run"], categorical=["run"]).edges
    )
    (term,) = found.summary["adjusted"]
    assert (term["name"], term["type"], term["automatic"]) == ("run", "labels", True)
    assert f"run (it explains {term['explained']:.0%} of the variation" in found.summary["methods"]
    assert "the same run, so they are about change within" in found.summary["edges_mean"]
    assert found.summary["edges_mean"] in caplog.text and not found.summary["warnings"]


def test_samples_with_no_label_are_kept(infer, sequenced, described):
    metadata = described(site=np.array(["gut", "skin", "NA"])[AT % 3])
    found = infer(sequenced(by_label(AT % 3)), metadata=metadata)
    assert (found.summary["samples"], adjusted(found)) == (240, [("labels", 3)])


@pytest.mark.parametrize("visits", [2, 8])
@pytest.mark.parametrize("given", [True, False])
def test_repeated_subjects(infer, sequenced, described, visits, given):
    subject = np.random.default_rng(0).permutation(AT // visits)
    metadata = described(subject=[f"p{x}" for x in subject]) if given else None
    found = infer(sequenced(by_label(subject)), metadata=metadata)
    assert len(set(found.edges) - PLANTED) <= 2
    if given or visits == 8:
        assert_right(found)
        assert adjusted(found) == [("labels" if given else "subjects", 240 // visits)]
    else:
        assert ("related_samples", None) in adjusted(found)


@pytest.mark.parametrize(
    "cells",
    [AT / 10, DAYS, *([day.strftime(x) for day in DAYS] for x in ("%d.%m.%Y", "%m/%d/%y 0:00"))],
)
def test_a_quantity_or_a_date_is_adjusted_for_along_a_curve(infer, sequenced, described, cells):
    peaks = np.random.default_rng(1).uniform(0, 240, (60, 1))
    found = infer(sequenced(-np.square((AT - peaks) / 100)), metadata=described(when=cells))
    assert_right(found)
    assert adjusted(found)[0][0] == "quantity" and adjusted(found)[0][1] >= 3


def test_distinct_kinds_are_found_without_metadata(infer, sequenced):
    found = infer(sequenced(by_label(AT % 3)))
    assert_right(found)
    expected = [[f"s{at}" for at in AT[first::3]] for first in range(3)]
    assert found.summary["unnamed_structure"]["kinds"] == expected


@pytest.mark.parametrize("factors", [1, 2])
def test_hidden_factors_are_allowed_for(infer, sequenced, factors):
    rng = np.random.default_rng(1)
    counts = sequenced(rng.normal(0, 0.8, (60, factors)) @ rng.normal(size=(factors, 240)))
    assert len(infer(counts, no_adjust=["all"]).edges) > 25
    found = infer(counts)
    assert_right(found)
    assert adjusted(found) == [("hidden_factors", factors)]


def test_a_hidden_gradient_is_taken_out_before_the_search(infer, sequenced):
    rng = np.random.default_rng(1)
    peaks, place = rng.uniform(0, 240, (150, 1)), rng.permutation(AT)
    found = infer(sequenced(-np.square((place - peaks) / 110)))
    assert_right(found)
    assert adjusted(found)[0][0] == "gradient" and found.summary["tests"] < 1000
    assert "about the same place on" in found.summary["edges_mean"]


def test_a_column_that_moves_one_feature_is_left_alone(infer, sequenced, described):
    shifts = np.zeros((60, 240))
    shifts[30] = -12 * (AT % 2)
    assert adjusted(infer(sequenced(shifts), metadata=described(carrier=AT % 2))) == []


def test_a_word_among_numbers_is_a_missing_value(infer, sequenced, described):
    shifts = np.outer(np.random.default_rng(1).normal(size=60), AT / 60)
    found = infer(sequenced(shifts), metadata=described(ph=["n.d.", *AT[1:] / 10]))
    assert (found.summary["adjusted"][0]["name"], adjusted(found)[0][0]) == ("ph", "quantity")


def test_metadata_of_a_minority_is_used_and_the_rest_named(infer, sequenced, described):
    found = infer(
        sequenced(by_label(np.minimum(AT // 50, 2))), metadata=described(site=AT[:100] // 50)
    )
    assert_right(found)
    assert found.summary["adjusted"][0]["name"] == "site"
    assert "140 of 240 samples are not in the metadata" in found.summary["warnings"][0]


def test_sparse_samples_that_are_alike_by_chance_are_no_subjects(infer, shared):
    found = infer(shared / "data/second/tables/cow_microbiota.tsv.gz")
    assert not found.summary["unnamed_structure"]["subjects"] and len(found.edges) > 15


def test_closure_hides_no_positive_edge_among_many_features(infer):
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(60, 800))
    logs[1::2] += 0.25 * logs[::2]
    found = infer(rng.multinomial(50_000, (np.exp(logs) / np.exp(logs).sum(0)).T).T)
    titles = "partial_correlation", "correlation"
    tested, plain = np.mean([[float(x[y]) for y in titles] for x in found.edges.values()], axis=0)
    assert tested - plain == pytest.approx(1 / 60, abs=0.007)


@pytest.mark.parametrize("as_labels", [True, False])
def test_a_hub_keeps_its_edges_despite_a_column_made_from_it(infer, described, as_labels):
    rng = np.random.default_rng(1)
    logs = rng.normal(size=(60, 240))
    logs[30:] += np.outer([1, -1] * 15, logs[59]) * np.append(np.ones(29), -0.5)[:, None]
    counts = rng.multinomial(10_000, (np.exp(logs) / np.exp(logs).sum(0)).T).T
    share = counts[59] / counts.sum(0)
    thirds = np.digitize(share, np.quantile(share, [1 / 3, 2 / 3]))
    metadata = described(enterotype=np.array(list("abc"))[thirds] if as_labels else share)
    found = infer(counts, metadata=metadata)
    assert int(found.nodes["f59"]["degree"]) >= 20
    assert found.summary["not_adjusted"][0]["name"] == "enterotype"


def test_a_hub_that_one_enterotype_lacks_keeps_its_edges(infer, described):
    rng = np.random.default_rng(1)
    logs, driver = rng.normal(size=(60, 240)), rng.normal(size=240)
    logs[29:59] += np.outer([1, -1] * 15, driver)
    logs[59] = np.where(driver > -0.5, 2 * driver, -30)
    counts = rng.multinomial(10_000, (np.exp(logs) / np.exp(logs).sum(0)).T).T
    found = infer(counts, metadata=described(enterotype=np.where(counts[59], "P", "B")))
    assert found.summary["not_adjusted"][0]["name"] == "enterotype"


@pytest.mark.parametrize("option", ["no_adjust", "metadata_nodes"])
def test_a_protected_column_is_not_adjusted_away_under_another_name(
    infer, sequenced, described, option
):
    subject, shifts = AT // 6, by_label(AT // 6, 0.7)
    shifts[20:40] += 3 * (subject % 2)
    columns = {"status": np.array(["well", "ill"])[subject % 2], "arm": subject % 2}
    metadata = described(**columns, subject=[f"p{x}" for x in subject])
    found = infer(sequenced(shifts), metadata=metadata, **{option: ["Status"]})
    assert found.summary["strata"]["count"] == 0
    assert [x["name"] for x in found.summary["not_adjusted"]] == ["subject"]
    assert ("related_samples", None) in adjusted(found)
    assert any(ends[1] == "status=well" for ends in found.edges) == (option == "metadata_nodes")


def test_plain_and_a_table_with_no_design_adjust_for_nothing(infer, sequenced, described):
    assert infer(sequenced(np.zeros((60, 240)))).summary["adjusted"] == []
    metadata = described(site=AT % 2)
    summary = infer(sequenced(by_label(AT % 2)), metadata=metadata, plain=True, max_level=0).summary
    assert (summary["adjusted"], summary["edges_mean"]) == ([], None)
    with pytest.raises(InputError, match="no column 'sight'"):
        infer(sequenced(by_label(AT % 2)), metadata=metadata, no_adjust=["sight"])


@pytest.mark.parametrize("features", [8, 15])
def test_few_features_are_not_linked_by_closure(infer, features):
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 1.5, (features, 1000))
    logs[1] = 0.6 * logs[0] + 0.8 * logs[1]
    found = infer(rng.multinomial(20_000, (np.exp(logs) / np.exp(logs).sum(0)).T).T)
    assert ("f0", "f1") in found.edges and len(found.edges) <= 3


def test_thousands_of_rare_features_are_not_linked(infer):
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.exp(rng.normal(-2, 1, (2000, 1)) + rng.normal(0, 1.5, (2000, 100))))
    assert len(infer(counts, transform="none", max_level=0).edges) <= 2
    assert len(infer(counts).edges) <= 2


def test_the_adjusted_values_are_those_that_were_tested(infer, sequenced):
    found = infer(sequenced(by_label(AT % 3)))
    rows = {x.pop("node"): list(map(float, x.values())) for x in found.records(".adjusted.tsv")}
    assert set(rows) == {end for ends in found.edges for end in ends}
    for (a, b), edge in found.edges.items():
        assert np.mean(np.multiply(rows[a], rows[b])) == pytest.approx(
            float(edge["correlation"]), abs=1e-3
        )


@pytest.mark.parametrize("name", ["twins_uk", "american_gut", "hmp_gut"])
def test_real_cohorts_of_one_habitat_get_no_strata(infer, shared, name):
    assert not infer(shared / f"data/tables/{name}.tsv.gz", max_level=1).summary["strata"]["count"]


def test_body_sites_shuffled_within_each_site_give_no_edges(infer, shared):
    found = infer(shared / "data/tables/hmp_sites.null.tsv.gz")
    assert len(found.edges) <= 3 and adjusted(found) == [("clusters", 4)]


def test_the_mices_donors_and_their_failed_sample_are_found(infer, shared):
    folder = shared / "data/amplicon/mice"
    table = folder / "expected/dada2_subsample.tsv"
    assert len(infer(table).summary["unnamed_structure"]["kinds"]) == 2
    found = infer(table, metadata=folder / "metadata.tsv")
    assert found.summary["adjusted"][0]["name"] == "donor"
    assert [name for kind, name in found.dropped if kind == "sample"] == ["recip.460.WT.HC3.D49"]


def test_a_constant_covariate_changes_nothing(infer, sequenced, described):
    counts, metadata = sequenced(by_label(AT % 3)), described(site=AT % 3, type=["gut"] * 240)
    found, expected = (infer(counts, metadata=metadata, covariates=x) for x in (["type"], []))
    assert (found.edges, found.summary["adjusted"]) == (
        expected.edges,
        expected.summary["adjusted"],
    )


@pytest.mark.parametrize("given", [True, False])
def test_a_batch_that_moves_few_features_is_adjusted_for(infer, sequenced, described, given):
    shifts = np.zeros((200, 240))
    shifts[20:32] = by_label(AT % 4)[:12]
    found = infer(sequenced(shifts), metadata=described(batch=AT % 4) if given else None)
    assert_right(found)
    assert found.summary["adjusted"][0]["explained"] < 0.05


def test_a_time_series_of_few_features_is_known_by_its_samples_names(infer, sequenced, save):
    rng = np.random.default_rng(1)
    counts = sequenced(lfilter([0.7], [1, -0.9], rng.normal(size=(16, 240))))
    assert len(set(infer(counts, no_adjust=["all"]).edges) - PLANTED) > 5
    order = rng.permutation(240)
    rows = ([f"f{at}", *row[order]] for at, row in enumerate(counts))
    found = infer(save([["feature", *(f"day{at}" for at in order)], *rows]))
    assert len(set(found.edges) - PLANTED) <= 2 and adjusted(found)[-1][0] == "related_samples"
