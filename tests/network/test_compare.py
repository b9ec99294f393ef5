"""Edges that differ between groups."""

import numpy as np
import pytest

from geneloom.errors import InputError

AT = np.arange(300)


def different(found):
    rows = found.records(".compare.tsv")
    assert found.summary["compare"]["tested"] == len(rows)
    return {(x["source"], x["target"]): x for x in rows if float(x["q"]) <= 0.05}


@pytest.mark.parametrize("sizes", [(150, 150), (140, 100, 60)])
def test_an_edge_of_one_group_and_one_of_two_signs_are_found(infer, sequenced, described, sizes):
    group = np.repeat(list("abc")[: len(sizes)], sizes)
    shifts, (first, second) = np.zeros((60, 300)), np.random.default_rng(1).normal(0, 1.3, (2, 300))
    shifts[20], shifts[21] = first, np.where(group == "a", first, first[::-1].copy()[AT - 75])
    shifts[30], shifts[31] = second, np.where(group == "a", second, -second)
    shifts[40:50] += 2 * (group == "b")  # another level is no other edge
    found = infer(sequenced(shifts), metadata=described(arm=group), compare="arm")
    assert found.summary["compare"]["groups"] == dict(zip("abc", sizes, strict=False))
    rows = different(found)
    assert set(rows) == {("f20", "f21"), ("f30", "f31")} and ("f30", "f31") not in found.edges
    r = [float(rows["f20", "f21"][f"partial_correlation_{label}"]) for label in "ab"]
    assert r[0] > 0.45 and abs(r[1]) < 0.25


def test_an_ends_close_neighbour_does_not_hide_a_difference(infer, sequenced, described):
    shifts, shared = np.zeros((60, 300)), np.random.default_rng(1).normal(0, 2, 300)
    shifts[22:24], shifts[24] = shared, np.where(AT % 2, shared, np.roll(shared, 75)) / 2
    found = different(infer(sequenced(shifts), metadata=described(arm=AT % 2), compare="arm"))
    assert found and all(target == "f24" for _, target in found)


def test_subjects_with_edges_of_their_own_make_no_difference(infer, sequenced, described):
    rng, subject = np.random.default_rng(0), AT // 25
    shifts = rng.normal(size=(60, 12))[:, subject]
    shared = rng.normal(0, 1.5, (20, 300))
    shifts[20::2] += shared
    shifts[21::2] += shared * rng.choice([-1, 1], (20, 12))[:, subject]
    metadata = described(subject=[f"p{x}" for x in subject], arm=subject % 2)
    assert not different(infer(sequenced(shifts), metadata=metadata, compare="arm"))


def test_subjects_that_are_once_in_each_group(infer, sequenced, described):
    rng, after = np.random.default_rng(1), AT % 2
    shifts, shared = rng.normal(size=(60, 150))[:, AT // 2], rng.normal(0, 2, 300)
    shifts[20:22] += shared * after
    metadata = described(subject=[f"p{x}" for x in AT // 2], after=after)
    found = infer(sequenced(shifts), metadata=metadata, compare="after")
    assert list(different(found)) == [("f20", "f21")]


def test_a_node_that_a_group_lacks_has_no_value_there(infer, sequenced, described):
    counts = sequenced(np.zeros((60, 300)))
    counts[0, AT % 3 == 2] = 0
    found = infer(counts, metadata=described(arm=AT % 3), compare="arm")
    (row,) = (
        x for x in found.records(".compare.tsv") if (x["source"], x["target"]) == ("f0", "f1")
    )
    assert row["partial_correlation_2"] == "" and float(row["partial_correlation_0"]) > 0.5


def test_small_groups_are_named_and_a_quantity_is_refused(infer, counts, described):
    metadata = described(arm=["a"] * 190 + ["b"] * 5 + ["NA"] * 5, age=np.arange(200))
    found = infer(counts, metadata=metadata, compare="arm")
    assert "('b') are too small, so nothing is compared" in found.summary["warnings"][0]
    assert found.summary["samples"] == 200 and not found.records(".compare.tsv")
    assert "net.compare.tsv" not in infer(counts).files
    with pytest.raises(InputError, match="'age' has 200 different values"):
        infer(counts, metadata=metadata, compare="age")
