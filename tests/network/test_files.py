"""A network's files, and the command."""

import hashlib
import json

import h5py
import networkx
import numpy as np
import pytest

from geneloom.cli import main
from geneloom.errors import InputError
from geneloom.network.options import OUTPUTS


@pytest.mark.parametrize(
    ("chosen", "digest"),
    [({"transform": "clr"}, "e2114bc4"), ({}, "b9ad1a99"), ({"covariates": ["site"]}, "8379603f")],
)
def test_every_file_has_the_same_bytes_on_any_device_and_machine(
    infer, save, hardware, chosen, digest
):
    # Integer arithmetic alone makes the table, so it is the same with any NumPy.
    noise = np.frombuffer(hashlib.shake_128(b"counts").digest(3 * 36 * 64), np.uint8)
    own, shared, jitter = noise.reshape(3, 36, 64).astype(int)
    genomes = (own[:12] + shared[:12] + shared[1:13]) ** 3 // 500_000
    genes = np.repeat(genomes, 3, axis=0) + jitter % 7
    sites = save([("sample", "site"), *((f"s{at}", "ab"[at % 2]) for at in range(64))], "sites.tsv")
    bins = save([("gene", "bin"), *((f"f{at}", f"b{at // 3}") for at in range(36))], "bins.tsv")
    options = {"groups": bins, "metadata": sites, **chosen}
    options |= {"separating_sets": True, "fdr": 1, "alpha": 0.2}
    found = infer(genes, hardware, **options)
    assert found.summary["level"] >= 2
    tests = b"".join(
        b"\t".join(x.split(b"\t")[:7]) + b"\n" for x in found.files["net.tsv"].splitlines()
    )
    assert hashlib.sha256(tests).hexdigest()[:8] == digest
    assert found.files == infer(genes, **options).files


def test_the_design_and_the_comparison_have_the_same_bytes_too(infer, described, hardware):
    noise = np.frombuffer(hashlib.shake_128(b"visits").digest(2 * 40 * 96), np.uint8)
    own, level = noise.reshape(2, 40, 96).astype(int)
    logs = own + np.roll(own, 1, axis=0) + 3 * level[:, np.arange(96) // 6]
    logs += np.outer(np.arange(40) % 2, level[0])
    counts, options = logs**4 // 10**9, {"metadata": described(arm=np.arange(96) // 48)}
    found = infer(counts, hardware, compare="arm", **options)
    assert [term["type"] for term in found.summary["adjusted"]] == ["labels", "subjects"]
    tables = b"".join(found.files[f"net{x}.tsv"] for x in ("", ".compare", ".adjusted"))
    assert hashlib.sha256(tables).hexdigest()[:8] == "7d83353b"


def test_names_stay_text(infer, counts, save, tmp_path):
    names = ["=1+1", "007", "NA", "a <b> & 'c'", "Bacteroides théta", 'x"y']
    names += [f"f{at}" for at in range(6, 24)]
    notes = save([("id", "Name"), ("007", "@bond</data>")], "notes.tsv")
    found = infer(save(counts, features=names), annotations=notes)
    assert list(found.nodes) == ["%3D1+1", *names[1:]]
    assert found.nodes["007"]["annotation_Name"] == "%40bond</data>"
    graph = networkx.read_graphml(tmp_path / "out/net.graphml")
    assert list(graph) == names and not graph.is_directed()
    assert graph.nodes["007"]["annotation_Name"] == "@bond</data>"
    assert graph.number_of_edges() == len(found.edges)
    edge, row = graph.edges["=1+1", "007"], found.edges["%3D1+1", "007"]
    assert (edge["weight"], edge["p"]) == (float(row["partial_correlation"]), float(row["p"]))


def test_separating_sets_are_written_on_request(infer):
    a, b, c = np.random.default_rng(0).standard_normal((3, 500))
    found = infer(np.array([a, a + b, a + b + c]), plain=True, separating_sets=True)
    assert found.files["net.separating_sets.tsv"] == b"source\ttarget\tgiven_1\nf0\tf2\tf1\n"


def test_few_samples_are_refused_skipped_or_warned_of(infer, counts, tmp_path):
    counts[:, 19] = 0
    shape = "the table has 24 features by 20 samples, of which 19 can be used"
    with pytest.raises(InputError, match=shape):
        infer(counts[:, :20])
    assert not (tmp_path / "out").exists()
    found = infer(counts[:, :20], skip_if_small=True)
    assert shape in json.loads(found.files["net.json"])["skipped"]
    assert set(found.files) == {f"net{ending}" for ending in OUTPUTS}
    assert (found.edges, found.nodes, found.dropped) == ({}, {}, {("sample", "s19"): "empty"})
    assert not networkx.parse_graphml(found.files["net.graphml"])
    assert "only 99 samples" in infer(counts[:, :100]).summary["warnings"][0]
    assert not infer(counts[:, :101]).summary["warnings"]


@pytest.mark.parametrize("options", [{"min_present": 999}, {"co_abundance": True}])
def test_too_few_features_are_skipped(infer, counts, options):
    assert "none is left" in infer(counts, skip_if_small=True, **options).summary["skipped"]


def test_a_spent_budget_is_a_warning(infer, counts):
    summary = infer(counts, max_tests=1).summary
    assert summary["stopped"].startswith("max_tests (1) ended the search in level 1")
    assert summary["warnings"][0].startswith(summary["stopped"])
    assert not infer(counts, max_level=0).summary["warnings"]


def command(*words):
    main(["network", "--device", "cpu", *map(str, words)])


def test_the_command_reads_either_orientation_and_qiime(infer, counts, tmp_path):
    expected = infer(counts).files["net.tsv"]
    rows = [line.split("\t") for line in (tmp_path / "table.tsv").read_text().splitlines()]
    (tmp_path / "turned.csv").write_text("\r\n".join(map(",".join, zip(*rows, strict=True))))
    command(tmp_path / "turned.csv", "--out", tmp_path / "a", "--samples-in-rows")
    lines = ["# Constructed from biom file", "\t".join(["#OTU ID", *rows[0][1:], "taxonomy"])]
    lines += ["\t".join([*row, f"k__Bacteria; g__{at // 2}"]) for at, row in enumerate(rows[1:])]
    (tmp_path / "qiime.txt").write_text("\n".join(lines))
    command(tmp_path / "qiime.txt", "--out", tmp_path / "b")
    assert (tmp_path / "a.tsv").read_bytes() == (tmp_path / "b.tsv").read_bytes() == expected
    assert "\tk__Bacteria; g__11\n" in (tmp_path / "b.nodes.tsv").read_text()
    assert len(infer(tmp_path / "qiime.txt", group_column="taxonomy").nodes) == 12


def test_the_command_takes_a_correlation_matrix(infer, counts, save, tmp_path, capsys):
    expected, r = infer(counts, plain=True).files["net.tsv"], np.corrcoef(counts)
    names = [f"f{at}" for at in range(24)]

    def run():
        rows = ([name, *row[::-1]] for name, row in zip(names, r.tolist(), strict=True))
        path = save([["", *names[::-1]], *rows], "r.tsv")
        command(path, "--out", tmp_path / "a", "--matrix-samples", 200, "--plain")

    run()
    assert (tmp_path / "a.tsv").read_bytes() == expected
    r[5, 2] = 0
    with pytest.raises(SystemExit):
        run()
    assert "row 'f2', column 'f5'" in capsys.readouterr().err


def test_an_input_is_never_replaced(counts, save, tmp_path, capsys):
    before = save(counts).read_bytes()
    with pytest.raises(SystemExit):
        command(tmp_path / "table.tsv", "--out", tmp_path / "table")
    assert "would replace the input" in capsys.readouterr().err
    assert (tmp_path / "table.tsv").read_bytes() == before


def test_biom_gives_the_same_network(infer, counts, tmp_path):
    biom = pytest.importorskip("biom")
    table = biom.Table(counts, [f"f{at}" for at in range(24)], [f"s{at}" for at in range(200)])
    with h5py.File(tmp_path / "table.biom", "w") as file:
        table.to_hdf5(file, "a test")
    assert infer(tmp_path / "table.biom").files == infer(counts).files
