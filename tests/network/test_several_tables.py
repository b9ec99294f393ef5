"""Several tables of the same samples."""

import numpy as np
import pytest

from geneloom.cli import main
from geneloom.errors import InputError


@pytest.fixture
def tables(save):
    """Each has its own depths. The two features called f0 are tied."""
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(70, 200))
    logs[40] += logs[0]
    bacteria, fungi = (
        rng.multinomial(rng.lognormal(9, 0.6, 200).astype(int), (x / x.sum(0)).T).T
        for x in np.split(np.exp(logs), [40])
    )
    names = ["f0", *(f"yeast{at}" for at in range(1, 30))]
    rows = ([name, *row[:0:-1]] for name, row in zip(names, fungi.tolist(), strict=True))
    header = ["feature", *(f"s{at}" for at in range(199, 0, -1))]
    return [save(bacteria, "bacteria.tsv"), save([header, *rows], "fungi.counts.tsv")]


def test_each_is_transformed_by_itself_and_joined_by_sample_names(infer, tables, tmp_path):
    found = infer(tables, min_depth=0)
    assert list(found.edges) == [("bacteria:f0", "fungi:f0")]
    assert [found.nodes[name]["table"] for name in ("f1", "yeast1")] == ["bacteria", "fungi"]
    assert found.dropped == {("sample", "s0"): "not in table 2"}
    assert [table["nodes"] for table in found.summary["tables"]] == [40, 30]
    assert not found.summary["adjusted"]
    words = [*tables, "--out", tmp_path / "a", "--min-depth", 0, "--device", "cpu"]
    main(["network", *map(str, words)])
    assert (tmp_path / "a.tsv").read_bytes() == found.files["net.tsv"]


def test_tables_of_other_samples_are_refused(infer, tables, save):
    other = save([["feature", "x", "y"], ["a", 1, 2], ["b", 3, 4]], "other.tsv")
    with pytest.raises(InputError, match="have no sample in common"):
        infer([tables[0], other])
