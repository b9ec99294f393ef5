"""geneloom's rules in another workflow, which may change them and make their inputs."""

import json
import os
import shutil

import pytest

from geneloom.bundle import ROOT
from guards.studies import Draws, write_fasta
from runs import SNAKEMAKE, jobs_of, start, total

COPY = "rule copy:\n    input: '{name}'\n    output: %s\n    shell: 'cp {input} {output}'\n"


class Parent:
    def __init__(self, folder):
        self.folder, draw = folder, Draws(1)
        self.genes = {f"g{n}": draw.bases(600) for n in range(6)}
        relative = draw.mutated(self.genes["g0"], 0.07)
        write_fasta(folder / "genes.fa", self.genes | {"relative": relative})

    def write(self, text="", prefix=None, **config):
        config = {"out": "out", "device": "cpu", "until": "catalogue", **config}
        (self.folder / "Snakefile").write_text(
            f"module geneloom:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n"
            f"    config: {config!r}\n    prefix: {prefix!r}\n\n"
            f"use rule * from geneloom as loom_*\n\n{text}\n"
        )

    def run(self, *words, **options):
        """Return the rules that ran."""
        words = (*SNAKEMAKE, "loom_all", "--cores", 1, "--scheduler", "greedy", *words)
        jobs = jobs_of(start(*words, cwd=self.folder, **options))
        return {rule.removeprefix("loom_") for rule in jobs} - {"all"}

    @property
    def clusters(self):
        return (self.folder / "out/catalogue/catalogue.fa").read_text().count(">")


@pytest.fixture
def parent(tmp_path):
    return Parent(tmp_path)


def override(rule, directive):
    return f"use rule {rule} from geneloom as loom_{rule} with:\n    {directive}\n\n"


def test_what_a_parent_replaces_runs_and_is_recorded(parent):
    options = override("cluster", "params: cluster={'identity': 0.9}")
    parent.write(
        options + override("describe_catalogue", "resources: mem_mb=900"), genes="genes.fa"
    )
    parent.run()
    recorded = json.loads((parent.folder / "out/run.json").read_text())["config"]["cluster"]
    assert (parent.clusters, recorded["identity"], recorded["coverage"]) == (6, 0.9, 0.9)
    shutil.rmtree(parent.folder / ".snakemake")
    assert not parent.run("-n")

    write_fasta(parent.folder / "few.fa", {"g1": parent.genes["g1"]})
    os.utime(parent.folder / "few.fa", (0, 0))
    alone = override("describe_catalogue", "input: catalogue='out/catalogue/catalogue.fa'")
    parent.write(override("cluster", "input: genes='few.fa'") + alone, genes="genes.fa")
    assert parent.run() == {"cluster", "describe_catalogue", "record_run"}
    assert parent.clusters == 1 and not parent.run("-n")


def test_a_parent_makes_the_genes_and_the_reads_and_later_others(parent):
    def write_reads(count):
        record = f"@r\n{parent.genes['g2'][:100]}\n+\n{'I' * 100}\n"
        (parent.folder / "a.fq").write_text(record * count)

    write_reads(3)
    (parent.folder / "samples.tsv").write_text("sample\tfq1\na\tmade/a.fq\nb\tb.fq\n")
    (parent.folder / "b.fq").write_text(f"@r\n{'AC' * 50}\n+\n{'I' * 100}\n")
    keys = {"genes": "made/genes.fa", "samples": "samples.tsv", "until": "abundance"}
    parent.write(COPY % "temp('made/{name}')", **keys)
    parent.run()
    assert (parent.clusters, total(parent.folder / "out")) == (7, 3)
    assert not (parent.folder / "made/a.fq").exists() and not parent.run("-n")
    write_reads(5)
    assert parent.run() == {"copy", "align", "tabulate", "record_run"}
    assert total(parent.folder / "out") == 5
    parent.folder = parent.folder.rename(f"{parent.folder}-moved")
    assert parent.run("-n") <= {"record_run"}


def test_a_parent_makes_the_contigs(parent):
    parent.write(COPY % "'made/{name}'", contigs="made/genes.fa")
    assert {"copy", "call_genes", "merge_genes", "cluster"} <= parent.run("-n")


def test_under_a_prefix_a_parent_names_results_by_relative_paths(parent):
    (parent.folder / "sub").mkdir()
    (parent.folder / "sub/samples.tsv").write_text("sample\tfq1\na\t../genes.fa\n")
    keys = {"contigs": "../genes.fa", "samples": "samples.tsv", "until": "report", "bam": True}
    parent.write(COPY % "'made/{name,.+}'", prefix="sub", **keys)
    names = ["alignments/a.bam.bai", "abundance/counts.biom", "network/network.tsv", "report.html"]
    targets = [f"made/sub/out/{name}" for name in names]
    printed = start(*SNAKEMAKE, *targets, "-n", cwd=parent.folder)
    assert {"loom_call_genes", "loom_report"} <= jobs_of(printed).keys()
    assert "sub/sub" not in printed


def test_metadata_that_a_parent_makes_may_mark_blanks(parent):
    (parent.folder / "table.tsv").write_text("id\ta\tb\nx\t1\t2\n")
    (parent.folder / "meta.tsv").write_text("sample\tcontrol\na\tblank\nb\tsample\n")
    parent.write(
        COPY % "'made/{name}'", table="table.tsv", metadata="made/meta.tsv", until="network"
    )
    assert parent.run("-n") == {"copy", "network", "decontaminate", "record_run"}


MAKE_FOLDER = """
rule bin:
    input: 'bins/a.fa'
    output: directory('made')
    shell: 'cp -r bins {output}'
"""


@pytest.mark.parametrize(
    ("text", "genomes", "makers"),
    [
        ("", ["bins"], set()),
        (COPY % "'made/{name,.+}'", ["made/bins/a.fa"], {"copy"}),
        (MAKE_FOLDER, ["made"], {"bin"}),
    ],
    ids=["given", "files of the parent", "a folder of the parent"],
)
def test_genomes_and_references_in_a_module(parent, text, genomes, makers):
    (parent.folder / "bins").mkdir()
    write_fasta(parent.folder / "bins/a.fa", parent.genes)
    (parent.folder / "lineages.tsv").write_text("a\td__Bacteria;p__P\n")
    parent.write(text, genomes=genomes, taxonomy=[*genomes, "lineages.tsv"])
    ours = {"dereplicate_genomes", "sketch_references", "name_genomes", "record_run"}
    assert parent.run("-n") == ours | makers
