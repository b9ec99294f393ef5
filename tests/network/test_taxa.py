"""Lineages and sequences on a network's nodes and edges."""

import numpy as np
import pytest

from geneloom.cli import main
from geneloom.errors import InputError
from pangenomes import pangenomes

PLASTID = "d__Bacteria; p__Cyanobacteria; c__Cyanobacteriia; o__Chloroplast"


def genus(number):
    return f"d__Bacteria; p__P; c__C; o__O; f__F; g__G{number}"


def taxonomy(save, lineages):
    rows = ((f"f{at}", lineage, 0.9) for at, lineage in enumerate(lineages))
    return save([("Feature ID", "Taxon", "Confidence"), *rows], "taxonomy.tsv")


def test_a_chloroplast_is_listed_and_counts_nowhere(infer, counts, save):
    expected = infer(counts).edges
    plastid = np.where(np.arange(200) % 3, 10**6 + counts[0], 0)  # a third would seem shallow
    lineages = taxonomy(save, [*map(genus, range(24)), PLASTID])
    found = infer(np.vstack([counts, plastid]), taxonomy=lineages)
    assert found.edges == expected
    assert found.dropped == {("feature", "f24"): "its lineage has Chloroplast (exclude_taxa)"}
    assert found.nodes["f3"]["taxonomy"] == genus(3)
    for keeping in ({"exclude_taxa": ()}, {"plain": True}):
        assert "f24" in infer(np.vstack([counts, plastid]), taxonomy=lineages, **keeping).nodes


def test_a_rank_makes_nodes_of_its_taxa(infer, counts, save, tmp_path):
    expected = infer(save(counts, features=list(map(genus, range(24))))).edges
    halves = np.vstack([counts // 2, counts - counts // 2, counts[:1]])
    lineages = taxonomy(save, [*(f"{genus(at % 24)}; s__S{at}" for at in range(48)), PLASTID])
    found = infer(halves, taxonomy=lineages, rank="genus")
    assert found.edges == expected and found.summary["groups"] == "genus"
    assert (found.nodes[genus(5)]["size"], found.nodes[genus(5)]["taxonomy"]) == ("2", genus(5))
    words = ["--taxonomy-table", lineages, "--rank", "genus", "--out", tmp_path / "a"]
    main(["network", *map(str, [tmp_path / "table.tsv", *words, "--device", "cpu"])])
    assert (tmp_path / "a.tsv").read_bytes() == found.files["net.tsv"]
    with pytest.raises(InputError, match="needs each feature's lineage"):
        infer(halves, rank="genus")


def test_a_rank_that_no_lineage_reaches_gets_a_warning(infer, counts, save):
    lineages = taxonomy(save, list(map(genus, range(24))))
    for rank, warned in (("genus", False), ("species", True)):
        warnings = infer(counts, taxonomy=lineages, rank=rank).summary["warnings"]
        assert any(f"no lineage names a {rank}" in text for text in warnings) == warned


def test_edges_between_near_identical_sequences_are_marked(infer, counts, tmp_path):
    rng = np.random.default_rng(0)
    sequences = ["".join(rng.choice(list("ACGT"), 150)) for _ in range(24)]
    sequences[3] = sequences[2][:70] + sequences[2][72:]
    catalogue = tmp_path / "catalogue.fa"
    catalogue.write_text("".join(f">f{at}\n{bases}\n" for at, bases in enumerate(sequences)))
    found = infer(counts, catalogue=catalogue)
    marked = [ends for ends, row in found.edges.items() if row["near_identical"] == "yes"]
    assert marked == [("f2", "f3")] and found.summary["marked_edges"] == {"near_identical": 1}


def test_a_runs_genomes_get_their_references(infer, counts, save):
    rows = [(f"f{at}", genus(at), 98.5, 0.9, f"GCF_{at}") for at in range(23)]
    names = save([("Feature ID", "Taxon", "ANI", "Aligned fraction", "Reference"), *rows], "n.tsv")
    table = save(counts, features=[*(row[0] for row in rows), "unassigned"])
    found = infer(table, counts=True, taxonomy=names)
    assert list(found.dropped) == [("feature", "unassigned")]
    assert list(found.nodes["f2"].values())[-4:] == [genus(2), "98.5", "0.9", "GCF_2"]


def test_species_are_named_and_summed_by_rank(infer):
    def name_groups(groups):
        return {"taxonomy": [f"{genus(at % 4)}; s__S{at}" for at in range(len(groups.names))]}

    options = {"co_abundance": True, "name_groups": name_groups}
    genes = pangenomes(reads=10).counts
    species = list(infer(genes, **options).nodes.values())
    assert species[5]["taxonomy"] == f"{genus(1)}; s__S5"
    genera = infer(genes, rank="genus", **options).nodes
    assert list(genera) == list(map(genus, range(4)))
    expected = sum(float(node["mean_share"]) for node in species[1::4])
    assert float(genera[genus(1)]["mean_share"]) == pytest.approx(expected, 1e-4)
