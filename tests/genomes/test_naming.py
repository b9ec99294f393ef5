import gzip

import numpy as np
import pytest

from geneloom.errors import InputError
from geneloom.genomes import naming, references
from geneloom.genomes.naming import group_namer, name_genomes
from geneloom.genomes.references import SketchFile, sketch_references
from geneloom.kernels import Hardware
from geneloom.labels.membership import Groups
from geneloom.network.files import network_file
from geneloom.network.options import NetworkOptions
from genomes.oracle import binned, fasta, mutated, random_text

FAMILY = "d__Bacteria; p__P; c__C; o__O; f__F"


@pytest.fixture
def reference(tmp_path, cpu, monkeypatch):
    """As GTDB has it. The last two references are one genome, under two species."""
    monkeypatch.setattr(references, "BLOCK_GENOMES", 3)
    rng = np.random.default_rng(2)
    first, other = (random_text(rng, 60_000) for _ in range(2))
    texts = {"A one": first, "A two": mutated(rng, first, 0.07), "B one": other, "B two": other}
    lines = []
    for number, (species, text) in enumerate(texts.items(), 1):
        path = tmp_path / f"database/GCF/00{number}/GCF_00000000{number}.1_genomic.fna.gz"
        path.parent.mkdir(parents=True)
        path.write_bytes(gzip.compress(fasta([text]), 1))
        lineage = f"{FAMILY}; g__{species[0]}; s__{species}".replace("; ", ";")
        lines.append(f"RS_GCF_00000000{number}.1\t{lineage}\n")
    (tmp_path / "taxonomy.tsv").write_text("".join(lines))
    sketch_references(tmp_path / "database", tmp_path / "r.sketches", cpu)
    return texts, ([tmp_path / "r.sketches"], [tmp_path / "taxonomy.tsv"])


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


def test_a_genome_gets_the_rank_that_its_evidence_bears(reference, hardware, tmp_path):
    rng, (texts, files) = np.random.default_rng(3), reference
    cases = {
        "strain": (binned(rng, mutated(rng, texts["A two"], 0.02), 0.7), "; g__A; s__A two"),
        "relative": ([mutated(rng, texts["A one"], 0.08)], "; g__A"),
        "tie": ([texts["B one"]], "; g__B"),
        "distant": ([mutated(rng, texts["A one"], 0.2)], None),
        "contaminated": ([random_text(rng, 60_000), texts["A one"][:12_000]], None),
        "few genes": ([texts["A one"][:6000]], None),
    }
    for name, (contigs, _) in cases.items():
        (tmp_path / name).write_bytes(fasta(contigs))
    name_genomes({name: tmp_path / name for name in cases}, *files, tmp_path / "out", hardware)
    header, *found = rows(tmp_path / "out")
    assert header == ["Feature ID", "Taxon", "ANI", "Aligned fraction", "Reference"]
    assert [row[:2] for row in found] == [
        [name, FAMILY + rest if rest else "Unassigned"] for name, (_, rest) in cases.items()
    ]
    assert float(found[0][2]) == pytest.approx(0.98, abs=0.005)
    assert found[0][4] == "GCF_000000002.1_genomic"


def test_species_of_genes_are_named(reference, tmp_path, monkeypatch):
    monkeypatch.setattr(naming, "GENE_BASES_AT_ONCE", 50_000)
    rng, (texts, files) = np.random.default_rng(4), reference
    sources = texts["A two"], random_text(rng, 60_000), texts["A one"]
    by_species = [binned(rng, mutated(rng, text, 0.01), 0.8, 50) for text in sources]
    genes = [gene for three in zip(*by_species, strict=True) for gene in three]
    (tmp_path / "genes.fa").write_bytes(fasta(genes))
    name = group_namer(tmp_path / "genes.fa", *files, tmp_path / "out", Hardware("cpu", 1))
    assert len(rows(tmp_path / "out")) == 1
    notes = name(Groups(["x", "y", "z"], np.arange(len(genes)) % 3))
    expected = [f"{FAMILY}; g__A; s__A two", "Unassigned", f"{FAMILY}; g__A; s__A one"]
    assert notes["taxonomy"] == expected == [row[1] for row in rows(tmp_path / "out")[1:]]
    assert notes["ani"][1] is None


def test_a_network_by_rank_keeps_the_species_in_its_table_of_groups(tmp_path):
    rng = np.random.default_rng(5)
    counts = rng.poisson(rng.lognormal(4, 1, (6, 30)).repeat(20, axis=0))
    lines = [["gene", *range(30)], *([f"g{at}", *row] for at, row in enumerate(counts))]
    (tmp_path / "genes.tsv").write_text("".join("\t".join(map(str, x)) + "\n" for x in lines))
    lineages = [f"{FAMILY}; g__{genus}; s__{genus} {n}" for n, genus in enumerate("AABCDE")]
    summary = network_file(
        *(tmp_path / "genes.tsv", tmp_path / "n", NetworkOptions(rank="genus"), Hardware("cpu", 1)),
        co_abundance=True,
        skip_if_small=True,
        name_groups=lambda _: {"taxonomy": lineages},
    )
    nodes = [row[0] for row in rows(tmp_path / "n.nodes.tsv")[1:]]
    assert nodes == [f"{FAMILY}; g__{genus}" for genus in "ABCDE"]
    titles, *genes = rows(tmp_path / "n.groups.tsv")
    assert "marker" in titles and len({row[1] for row in genes}) == 6
    assert all(int(gene[1:]) // 20 == int(group[1:]) // 20 for gene, group, *_ in genes)
    assert "by co-abundance" in summary["methods"] and "summed by genus" in summary["methods"]


def test_gtdb_tk_names_the_genomes_themselves(tmp_path):
    table, genomes = tmp_path / "summary.tsv", dict.fromkeys(["bin.1", "bin.2"], tmp_path)
    table.write_text("user_genome\tclassification\tnote\nbin.2\td__Archaea;p__P;c__;o__\tN/A\n")
    name_genomes(genomes, [], [table], tmp_path / "out", Hardware("cpu", 1))
    assert [row[1] for row in rows(tmp_path / "out")[1:]] == ["Unassigned", "d__Archaea; p__P"]
    with pytest.raises(InputError, match="lineage for none of the genomes, such as 'x'"):
        name_genomes({"x": tmp_path}, [], [table], tmp_path / "out", Hardware("cpu", 1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-9], "cut short"),
        (lambda data: data[:-99] + bytes(8) + data[-91:], "checksum"),
        (lambda data: data[:16] + b"\2" + data[17:], "newer geneloom"),
    ],
)
def test_a_damaged_or_newer_reference_is_refused(reference, tmp_path, change, message):
    path = tmp_path / "r.sketches"
    assert [len(block) for block in SketchFile(path).blocks()] == [3, 1]
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        list(SketchFile(path).blocks())
