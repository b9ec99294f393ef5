"""Each way into the workflow, from files to report, on each real device."""

import hashlib
import json

import pytest

from geneloom.bundle import ROOT
from geneloom.demo.score import score
from runs import GENELOOM, SNAKEMAKE, results, rows, run, start, total

pytestmark = pytest.mark.large


@pytest.fixture
def study(device_name, tmp_path):
    """Runs a study. On the GPU, it also holds the results to the CPU's bytes."""

    def finish(*words):
        for device in {device_name, "cpu"}:
            start(*words, "--out", tmp_path / device, "--device", device)
        assert results(tmp_path / device_name) == results(tmp_path / "cpu")
        record = json.loads((tmp_path / device_name / "run.json").read_text())
        assert record["devices"]["network"][0].startswith(f"the {device_name.upper()}")
        assert "</html>" in (tmp_path / device_name / "report.html").read_text()
        return tmp_path / device_name

    return finish


def catalogue_size(out):
    size = (b"\n" + (out / "catalogue/catalogue.fa").read_bytes()).count(b"\n>")
    assert len(rows(out / "abundance/counts.tsv")) == size + 1
    return size


def test_genes_and_untrimmed_reads(study, shared):
    data = shared / "data/shotgun"
    out = study(
        *(*GENELOOM, "run", "--study", "shotgun", "--samples", data / "samples.tsv"),
        *("--genes", data / "genes.fa.gz", "--set", "count.per_mate=true"),
    )
    assert catalogue_size(out) == 1824
    assert total(out) == pytest.approx(5448, rel=0.03)
    assert "SGB2091" in (out / "abundance/counts.tsv").read_text()
    assert total(out, only="SGB2091") == 0
    assert len(rows(out / "network/network.tsv")) == 1
    assert "8 samples" in json.loads((out / "network/network.json").read_text())["skipped"]
    checksums = json.loads((out / "run.json").read_text())["inputs"]
    files = [data / "samples.tsv", data / "genes.fa.gz", *(data / "reads").iterdir()]
    assert checksums == {str(f): hashlib.sha256(f.read_bytes()).hexdigest() for f in files}


def test_contigs(study, shared):
    data = shared / "data/shotgun/from_contigs"
    out = study(
        *(*GENELOOM, "run", "--samples", data / "samples.tsv"),
        *("--contigs", data / "contigs.fa.gz", "--set", "count.per_mate=true"),
    )
    assert (out / "genes/genes.fa").read_text().count(">") == 767
    assert catalogue_size(out) == pytest.approx(762, rel=0.01)  # as cd-hit finds
    assert total(out) == pytest.approx(1577, rel=0.05)  # as bwa counts on the catalogue of cd-hit


def test_amplicons(study, shared):
    out = study(
        *GENELOOM, "run", "--study", "amplicon", "--samples", shared / "data/amplicon/samples.tsv"
    )
    assert catalogue_size(out) == pytest.approx(151, rel=0.07)
    assert total(out) == pytest.approx(11699, rel=0.03)


def test_a_table(study, shared):
    out = study(*GENELOOM, "run", "--table", shared / "data/tables/hmp_gut.tsv.gz")
    found = {frozenset(edge[:2]) for edge in rows(out / "network/network.tsv")[1:]}
    plain = {frozenset(edge[:2]) for edge in rows(shared / "data/tables/hmp_gut.skeleton.tsv")[1:]}
    assert len(found & plain) > len(found) / 2 > 10
    assert not (out / "catalogue").exists()


def meets_the_truth(out):
    found = score(out)
    assert found.genes == found.true_genes, found
    assert found.species >= 0.9 * found.true_species and found.groups <= found.true_species, found
    assert found.spearman >= 0.95 and found.precision >= 0.8 and found.recall >= 0.7, found


def test_the_demo(study):
    meets_the_truth(study(*GENELOOM, "demo", "--seed", 2))


def test_snakemake_in_a_checkout_runs_the_example(tmp_path):
    for folder in ("config", "resources"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    start(*SNAKEMAKE, "--snakefile", ROOT / "Snakefile", "--cores", 2, cwd=tmp_path)
    assert catalogue_size(tmp_path / "results") == 144 and total(tmp_path / "results") > 9000
    assert len(rows(tmp_path / "results/network/network.nodes.tsv")) > 6
    assert len(rows(tmp_path / "results/network/network.tsv")) > 1
    start(*SNAKEMAKE, "--snakefile", ROOT / "Snakefile", "--report", "all.html", cwd=tmp_path)
    assert "The study on one page" in (tmp_path / "all.html").read_text()


def test_stopping_early_and_going_on_from_that_catalogue(small, tmp_path):
    common = ("--out", tmp_path, "--device", "cpu")
    run("--genes", small / "genes.fa", "--until", "catalogue", *common)
    catalogue = tmp_path / "catalogue/catalogue.fa"
    before = catalogue.read_bytes()
    assert {name.partition("/")[0] for name in results(tmp_path)} == {"catalogue", "receipts"}
    assert "would replace the input" in run(
        "--genes", catalogue, "--until", "index", *common, succeeds=False
    )
    run(
        "--catalogue",
        catalogue,
        "--samples",
        small / "samples.tsv",
        "--until",
        "abundance",
        *common,
    )
    assert catalogue.read_bytes() == before and catalogue_size(tmp_path) == 240
    assert not (tmp_path / "network").exists()
