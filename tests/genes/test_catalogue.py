import csv
import random

import pytest
from Bio.Seq import translate
from hypothesis import given
from hypothesis import strategies as st

from geneloom.cluster import ClusterOptions, cluster_files
from geneloom.errors import InputError
from geneloom.formats.fastx import blocks
from geneloom.genes.calling import call_genes
from geneloom.genes.catalogue import describe_catalogue
from geneloom.genes.options import GENETIC_CODES, GeneOptions
from geneloom.kernels import Hardware


def described(host, folder, text=None, **options):
    """The proteins by id, and the rows of the table."""
    if text is not None:
        (folder / "genes.fa").write_text(text)
    describe_catalogue(folder / "genes.fa", folder / "a.faa", folder / "a.tsv", host, **options)
    lines = (folder / "a.faa").read_text().split("\n")[:-1]
    rows = list(csv.reader((folder / "a.tsv").read_text().splitlines(), delimiter="\t"))
    return {name[1:]: protein for name, protein in zip(lines[::2], lines[1::2], strict=True)}, rows


def random_dna(size, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=size))


@given(
    st.lists(st.text("ACGTacguNR", max_size=40), min_size=1, max_size=8),
    st.sampled_from(GENETIC_CODES),
    st.integers(2, 200),
)
def test_proteins_are_biopythons(cpu, tmp_path, monkeypatch, genes, code, block_bytes):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    header = "# 1 # 9 # 1 # partial=10" + ";transl_table=11" * (code == 11)
    text = "".join(f">g{n} {header}\n{gene}\n" for n, gene in enumerate(genes))
    proteins, _ = described(cpu, tmp_path, text, genetic_code=code)
    assert list(proteins) == [f"g{n}" for n in range(len(genes))]
    for gene, protein in zip(genes, proteins.values(), strict=True):
        dna = gene.upper().replace("U", "T")
        codons = (dna[at : at + 3] for at in range(0, len(dna) - 2, 3))
        plain = "".join(translate(c, code) if set(c) <= set("ACGT") else "X" for c in codons)
        assert protein == plain.removesuffix("*")


def test_headers_give_places_starts_and_codes(cpu, tmp_path):
    headers = [
        "k1_2 # 5 # 16 # 1 # partial=00",
        "k1_3 # 5 # 16 # -1 # ID=1_3;partial=01;start_type=Edge",
        "=k_1 # 5 # 16 # -1 # partial=10;transl_table=4",
        "old_7 # 5 # 16 # 1 # ;gc_cont=0.3",
        "plain_1 [transl_table=25]",
        "odd # 5 # x # 1 # partial=11 transl_table=7",
    ]
    proteins, rows = described(cpu, tmp_path, "".join(f">{h}\nGTGTGAAAATAA\n" for h in headers))
    assert list(proteins.values()) == ["M*K", "V*K", "MWK", "M*K", "MGK", "M*K"]
    assert [" ".join(cell or "." for cell in row) for row in rows] == [
        "gene contig start end strand length partial genetic_code cluster_size",
        "k1_2 k1 5 16 + 12 00 11 1",
        "k1_3 k1 5 16 - 12 01 11 1",
        "%3Dk_1 %3Dk 5 16 - 12 10 4 1",
        "old_7 old 5 16 + 12 . 11 1",
        "plain_1 . . . . 12 . 25 1",
        "odd . . . . 12 . 11 1",
    ]


def test_cluster_sizes_count_the_members(cpu, tmp_path):
    one, other = random_dna(300), random_dna(200, 1)
    (tmp_path / "in.fa").write_text(f">b\n{one[9:]}\n>c\n{other}\n>=a\n{one}\n>d\n{one[:99]}\n")
    cluster_files(tmp_path / "in.fa", tmp_path / "genes", ClusterOptions(), Hardware("cpu", 1))
    _, rows = described(cpu, tmp_path, members=tmp_path / "genes.tsv")
    assert [(row[0], row[-1]) for row in rows[1:]] == [("%3Da", "3"), ("c", "1")]


@pytest.mark.parametrize(
    ("genes", "warning"),
    [
        (["ATGAAATAA"], ""),
        (["ATGTGATAGTAA", "ATGTAA"], "1 of 2 proteins have inner stops by genetic code 11 (2 in"),
        (["ATGTGATGATAA", "ATGTAA"], ""),
        (["ATGTAGAAA", "ATGTAA", "ATGTAA"], "pseudogenes"),
        ([random_dna(900), random_dna(800)], "Are these contigs, not genes?"),
        ([random_dna(30_000), "ATGTAA", "ATGTAA"], "looks like genomes or contigs"),
    ],
    ids=range(6),
)
def test_inner_stops_are_counted_and_explained(cpu, tmp_path, caplog, genes, warning):
    text = "".join(f">g{n}\n{gene}\n" for n, gene in enumerate(genes))
    described(cpu, tmp_path, text, genetic_code=11)
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert [warning in message for message in warnings] == [True] * bool(warning)


def test_a_given_gene_whose_only_inner_stops_are_tga_has_code_4(cpu, tmp_path):
    genes = {
        "a": "ATGTGAAAATAA",
        "ends_in_tga": "ATGTGAAAATGA",
        "cut_at_tga # 1 # 12 # 1 # partial=01": "ATGTGAAAATGA",
        "other_stop": "ATGTGATAGTAA",
        "no_stop": "ATGTGGAAATAA",
        "told transl_table=11": "ATGTGAAAATAA",
    }
    text = "".join(f">{header}\n{bases}\n" for header, bases in genes.items())
    proteins, rows = described(cpu, tmp_path, text, genetic_code=11)
    assert list(proteins.values()) == ["MWK", "M*K", "MWKW", "M**", "MWK", "M*K"]
    assert [row[7] for row in rows[1:]] == ["4", "11", "4", "11", "11", "11"]
    assert described(cpu, tmp_path, text, genetic_code=1)[0]["a"] == "M*K"


@pytest.mark.parametrize(
    ("header", "others", "protein"),
    [
        ("g", ["ATGAAATAA"] * 99, "M*K"),
        ("g", ["ATGAAATAA"] * 98 + ["ATGTGATGATAA"], "MWK"),
        ("g [transl_except=(pos:4..6,aa:Sec)]", ["ATGTGATGATAA"], "M*K"),
    ],
    ids=["alone", "beside a gene of code 4", "marked"],
)
def test_a_selenocysteine_is_no_tryptophan(cpu, tmp_path, header, others, protein):
    text = f">{header}\nATGTGAAAATAA\n" + "".join(f">o{n}\n{x}\n" for n, x in enumerate(others))
    proteins, rows = described(cpu, tmp_path, text, genetic_code=11)
    assert (proteins["g"], len(proteins), len(rows)) == (protein, len(others) + 1, len(others) + 2)


def test_a_code_that_ncbi_lacks_is_refused():
    with pytest.raises(InputError, match="genetic_code must be one of 1, 2, "):
        GeneOptions(genetic_code=7)


def test_called_genes_keep_their_genetic_code(cpu, shared, tmp_path):
    call_genes(shared / "data/cases/genetic-code-4/contig.fa", tmp_path / "genes", cpu)
    proteins, rows = described(cpu, tmp_path)
    assert len(proteins) == 26 and "*" not in "".join(proteins.values())
    assert {row[7] for row in rows[1:]} == {"4"}
    unmarked = (tmp_path / "genes.fa").read_text().replace(";transl_table=4", "")
    assert described(cpu, tmp_path, unmarked, genetic_code=11)[0] == proteins
