import numpy as np
import pytest

from geneloom.errors import InputError
from geneloom.kernels import Strings
from geneloom.taxonomy.lineages import short_name
from geneloom.taxonomy.options import TaxonOptions
from geneloom.taxonomy.taxa import feature_taxa

FAMILY = "d__Bacteria; p__P; c__C; o__O; f__F"
LINEAGES = {
    "a": "k__Bacteria; p__P; c__C; o__O; f__F; g__G; s__one",
    "leaf": "k__Bacteria; p__Cyanobacteria; c__Chloroplast; o__Streptophyta",
    "b": "k__Bacteria; p__P; c__C; o__O; f__F; g__; s__",
    "c": "Bacteria(100);P(100);C(100);O(99);F(99);G(81);",
    "animal": "['Bacteria', 'Proteobacteria', 'Alpha', 'Rickettsiales', 'mitochondria']",
    "d": "Bacteria;Cyanobacteria/Chloroplast;Cyanobacteria;O;F;G",
    "e": "Unassigned",
    "alga": "d__Eukaryota:plas; k__TSAR:plas",
    "f": "",
}
FEATURES = Strings.of(LINEAGES)


def taxa_of(cpu, taxonomy=None, annotations=None, notes=None, rank=None, **options):
    notes = {"Taxonomy": Strings.of(LINEAGES.values())} if notes is None else notes
    return feature_taxa(cpu, FEATURES, taxonomy, annotations, notes, TaxonOptions(**options), rank)


def left_out(taxa):
    return [[list(LINEAGES)[row] for row in rows] for rows in taxa.left_out.values()]


def test_sums_by_rank_keep_what_is_unresolved(cpu):
    taxa = taxa_of(cpu)
    assert left_out(taxa) == [["leaf", "alga"], ["animal"]]
    names, of_feature = taxa.at_rank("genus")
    assert of_feature.tolist() == [0, -1, 1, 0, -1, 2, 3, -1, 3]
    assert names[:2] == [f"{FAMILY}; g__G", f"{FAMILY}; g__unclassified"]
    assert list(map(short_name, names)) == ["G", "unclassified F", "G", "Unassigned"]
    assert taxa.at_rank("domain")[0] == ["d__Bacteria", "Unassigned"]
    assert taxa.texts(cpu).tolist()[2:4] == [FAMILY.encode(), f"{FAMILY}; g__G".encode()]
    assert [taxa.shared(np.array(rows)) for rows in ([0, 2, 3, 6], [0, 7], [8])] == [FAMILY, "", ""]


@pytest.mark.parametrize(
    ("excluded", "expected"),
    [
        ((), []),
        (("g__g",), [["a", "c", "d"]]),
        (("f__G", "Chloro", ""), []),
        (("ONE", "eukaryota:plas"), [["a"], ["alga"]]),
        (("Eukaryota",), [["alga"]]),
        (("Unassigned",), [["e", "f"]]),
    ],
)
def test_a_taxon_is_excluded_by_its_whole_name(cpu, excluded, expected):
    assert left_out(taxa_of(cpu, exclude_taxa=excluded)) == expected


def test_where_lineages_come_from(cpu, tmp_path):
    ours, theirs = tmp_path / "taxonomy.tsv", tmp_path / "notes.csv"
    ours.write_text("Feature ID\tTaxon\tConfidence\nb\td__Ours\t1\n")
    theirs.write_text("id,colour,Lineage,mine\nb,red,d__Usual,d__Named\n")
    assert taxa_of(cpu, ours, theirs).lineage(2) == "d__Ours"
    assert taxa_of(cpu, ours, theirs).lineage(0) == ""
    assert taxa_of(cpu, None, theirs).lineage(2) == "d__Usual"
    assert taxa_of(cpu, ours, theirs, lineage_column="MINE").lineage(2) == "d__Named"
    assert taxa_of(cpu, notes={}) is None
    with pytest.raises(InputError, match="--lineage-column TITLE"):
        taxa_of(cpu, notes={}, rank="genus")
    with pytest.raises(InputError, match="a column 'other'"):
        taxa_of(cpu, None, theirs, lineage_column="other")
    ours.write_text("Feature ID\tTaxon\nASV1\td__Ours\n")
    with pytest.raises(InputError, match="no feature"):
        taxa_of(cpu, ours)


def test_lineages_with_unknown_ranks_are_filtered_but_not_summed(cpu):
    deep = Strings.of(["a;b;c;d;e;f;g;h;i;Chloroplast;k", *"12345678"])
    taxa = taxa_of(cpu, notes={"taxon": deep})
    assert left_out(taxa) == [["a"]]
    with pytest.raises(InputError, match="ranks are not known"):
        taxa.at_rank("genus")


@pytest.mark.parametrize("separator", [";", "|", ", "])
@pytest.mark.parametrize("deeper", ["Archaea;P;C;O;F;G;S;strain", "Eukaryota;a;b;c;d;e;f;g;h"])
def test_one_deep_lineage_does_not_move_the_ranks_of_bacteria(cpu, deeper, separator):
    texts = [f"Bacteria;P;C;Bacillales;F;G{at // 4};S{at}" for at in range(8)]
    notes = {"taxon": Strings.of(x.replace(";", separator) for x in [*texts, deeper])}
    names, of_feature = taxa_of(cpu, notes=notes).at_rank("genus")
    assert of_feature.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 2]
    assert names[0] == "d__Bacteria; p__P; c__C; o__Bacillales; f__F; g__G0"


def test_bacteria_in_nine_levels_keep_them(cpu):
    notes = {"taxon": Strings.of(["Bacteria;K;P;P_X;C;Bacillales;F;G;S"] * len(FEATURES))}
    names, _ = taxa_of(cpu, notes=notes).at_rank("order")
    assert names == ["d__Bacteria; k__K; p__P-P_X; c__C; o__Bacillales"]


def test_a_column_for_each_rank(cpu, tmp_path):
    path = tmp_path / "taxa.csv"
    rows = ['"","Kingdom","Phylum","Genus"', "a,Bacteria,P,g__G", "b,Bacteria,P,NA", "c,NA,NA,NA"]
    path.write_text("\n".join([*rows, "d,Archaea,Q,G"]))
    for taxa in (taxa_of(cpu, path), taxa_of(cpu, None, path)):
        assert [taxa.texts(cpu)[row].decode() for row in (0, 2, 3, 5)] == [
            "d__Bacteria; p__P; c__; o__; f__; g__G",
            "d__Bacteria; p__P",
            "Unassigned",
            "d__Archaea; p__Q; c__; o__; f__; g__G",
        ]
    path.write_text("Feature ID,Confidence\na,0.9\n")
    with pytest.raises(InputError, match="no column of lineages"):
        taxa_of(cpu, path)


@pytest.mark.parametrize(
    ("titles", "names", "lineage"),
    [
        ("Domain Supergroup Division Subdivision", "E S D U", "d__E; k__S; p__D-U"),
        ("Kingdom Supergroup Division Class", "E S D C", "d__E; k__S; p__D; c__C"),
        ("phylum clade superkingdom", "P X B", "d__B; p__P"),
    ],
)
def test_other_titles_of_ranks_in_a_file_or_in_the_table_itself(
    cpu, tmp_path, titles, names, lineage
):
    (tmp_path / "taxa.txt").write_text(f"id {titles}\na {names}\n".replace(" ", "\t"))
    pairs = zip(titles.split(), names.split(), strict=True)
    notes = {title: Strings.of([name] * len(FEATURES)) for title, name in pairs}
    for taxa in (taxa_of(cpu, tmp_path / "taxa.txt"), taxa_of(cpu, notes=notes)):
        assert taxa.texts(cpu)[0].decode() == lineage
