from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.errors import DeviceMemoryError, InputError
from geneloom.exclusions import Exclusions
from geneloom.kernels import Strings
from geneloom.kernels.cpu import Cpu
from geneloom.labels.groups import check_labels, given_groups
from geneloom.labels.membership import Groups
from geneloom.labels.nodes import node_annotations
from geneloom.labels.precheck import check_table
from geneloom.labels.text import labels_in

LINEAGE = "d__Bacteria;p__Bacillota;c__Bacilli;o__Lactobacillales;f__Enterococcaceae;g__{};s__"


def table(path, *rows):
    path.write_text("".join(row.replace(" ", "\t").replace("~", " ") + "\n" for row in rows))
    return path


def members_of(groups, features):
    found = {name: [] for name in groups.names}
    for feature, group in zip(*groups.pairs(), strict=True):
        found[groups.names[group]].append(features[feature])
    return found


@pytest.fixture
def grouped(cpu, tmp_path):
    def run(features, *rows, column=None, **files):
        path, features = table(tmp_path / "groups.tsv", *rows), features.split()
        groups = given_groups(cpu, Strings.of(features), path, column, {}, Exclusions(), **files)
        return {name: " ".join(own) for name, own in members_of(groups, features).items()}

    return run


@pytest.fixture
def assemblies(tmp_path):
    rows = ("S1_k1 S1 k1", "S1_k2 S1 k2", "S1_k9 S1 k9", "S1.b_k1 S1.b k1", "7_k1 7 k1")
    return table(tmp_path / "contigs.tsv", "contig assembly id_in_assembly", *rows)


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("ko:K1,ko:K2,ko:K1,", ["ko:K1", "ko:K2"]),
        ("K00001, K00002", ["K00001", "K00002"]),
        ("1.1.1.-,-", ["1.1.1.-"]),
        ("Kinase, putative", ["Kinase, putative"]),
        ("1,4-alpha-glucan branching enzyme", ["1,4-alpha-glucan branching enzyme"]),
        ("d__A;p__B", ["d__A;p__B"]),
        ("d:A,p:B", ["d:A,p:B"]),
        (
            "COG1@1|root,26AI@18|unclassified Bacilli",
            ["COG1@1|root", "26AI@18|unclassified Bacilli"],
        ),
        ("EG", ["EG"]),
        ("-", []),
    ],
)
def test_commas_part_labels_but_not_words(cell, labels):
    assert labels_in(cell) == labels


def test_each_letter_is_a_cog_category():
    assert labels_in("EG", "COG_category") == ["E", "G"]


@given(st.data())
def test_a_feature_takes_its_own_group_or_its_contigs_or_its_members(cpu, tmp_path, data):
    genes = [f"k{contig}_{number}" for contig in range(1, 6) for number in (1, 2, 10)]
    genes = data.draw(st.permutations(genes))
    features = genes[: data.draw(st.integers(1, 5))]
    cluster = {
        gene: gene if gene in features else data.draw(st.sampled_from(features)) for gene in genes
    }
    names = st.sampled_from([*genes, "k1", "k2", "k3"])
    said = data.draw(st.dictionaries(names, st.sampled_from(["A", "B", "C", "A,C"]), min_size=1))
    own = {gene: said.get(gene) or said.get(gene.split("_")[0]) for gene in genes}
    expected = {}
    for feature in features:
        votes = Counter(own[gene] for gene in genes if cluster[gene] == feature and own[gene])
        for label in filter(
            None, (own[feature] or max(votes, key=votes.get, default="")).split(",")
        ):
            expected.setdefault(label, []).append(feature)

    members = table(
        tmp_path / "members.tsv", "member representative", *map(" ".join, cluster.items())
    )
    path = table(tmp_path / "groups.tsv", "name bin", *map(" ".join, said.items()))
    groups = given_groups(cpu, Strings.of(features), path, None, {}, Exclusions(), members=members)
    assert list(members_of(groups, features).items()) == list(expected.items())


def test_a_name_is_a_gene_or_a_contig_as_most_of_the_tables_are(grouped):
    features = "s1_1 s1_2 s1_2_1 s2_1"
    assert grouped(features, "s1_2 A", "s2 B") == {"A": "s1_2_1", "B": "s2_1"}
    assert grouped(features, "s1_2 A", "s2_1 B") == {"A": "s1_2", "B": "s2_1"}


def test_a_title_that_starts_every_id_is_no_contig(grouped):
    assert grouped("OTU_1 OTU_2 OTU_3", "OTU genus", "OTU_1 A", "OTU_2 A") == {"A": "OTU_1 OTU_2"}
    with pytest.raises(InputError, match="no feature"):
        grouped("OTU_1 OTU_2 OTU_3", "OTU genus", "other A")


def test_contigs_may_be_named_by_their_whole_headers_or_in_the_second_column(grouped):
    expected = {"A": "k1_1 k1_2", "B": "k2_1"}
    assert grouped("k1_1 k1_2 k2_1", "k1~flag=1~len=500 A", "k2~flag=0~len=300 B") == expected
    assert grouped("k1_1 k1_2 k2_1", "clustername contigname", "A k1", "B k2") == expected


def test_a_gene_may_have_several_rows_but_a_contig_one_bin(grouped, caplog):
    rows = ("gene KO", "k1_1 K1", "k1_2 -", "k1_1 K2", "k2_1 K2", "k2_1 K2")
    assert grouped("k1_1 k1_2 k2_1", *rows) == {"K1": "k1_1", "K2": "k1_1 k2_1"}
    assert "1 of 3 features several labels" in caplog.text
    with pytest.raises(InputError, match="gives 'k1' both 'A' and 'B'"):
        grouped("k1_1 k2_1", "k1 A", "k2 A", "k1 B")


@pytest.mark.parametrize(
    "rows",
    [
        ("S1_k1 S1.bin.1", "k2 S1.bin.1", "S1.b_k1 x-S1.b.7", "k9 S1.bin.2"),
        ("k1 S1.bin.1", "k2 S1.bin.1", "k1 x-S1.b.7"),
        ("k1_1 S1.bin.1", "k2_1 S1.bin.1", "k1_1 x-S1.b.7"),
        ("Sample contig bin", "S1 k1 S1.bin.1", "S1 k2 S1.bin.1", "S1.b k1 x-S1.b.7"),
    ],
)
def test_contigs_may_be_named_as_their_assemblies_have_them(grouped, assemblies, rows, caplog):
    assert grouped("S1_k1_1 S1_k2_1 S1.b_k1_1", *rows, contigs=assemblies) == {
        "S1.bin.1": "S1_k1_1 S1_k2_1",
        "x-S1.b.7": "S1.b_k1_1",
    }
    assert not caplog.text


def test_a_contig_of_several_assemblies_is_not_guessed(grouped, assemblies, caplog):
    with pytest.raises(InputError, match=r"'k1', which 3 assemblies have.*'S1_k1'"):
        grouped("S1_k1_1 7_k1_1", "k2 bin.1", "k1 bin.7", contigs=assemblies)
    assert grouped("S1_k2_1", "k2 A", "k77 A", contigs=assemblies) == {"A": "S1_k2_1"}
    assert "1 of 2 rows" in caplog.text and "'k77'" in caplog.text


def test_the_bins_that_name_the_assemblies_may_be_in_any_column(grouped, assemblies):
    rows = ("contig length bin", "k1 900 S1.bin.1", "k1 800 S1.b.bin.1")
    found = grouped("S1_k1_1 S1.b_k1_1", *rows, column="bin", contigs=assemblies)
    assert found == {"S1.bin.1": "S1_k1_1", "S1.b.bin.1": "S1.b_k1_1"}


@pytest.mark.parametrize(("name", "warns"), [("bin.1", True), ("3", True), ("Blautia", False)])
def test_bins_of_one_name_in_two_assemblies_get_a_warning(grouped, assemblies, caplog, name, warns):
    rows = ("sample contig bin", f"S1 k1 {name}", "S1 k2 bin.2", f"7 k1 {name}")
    grouped("S1_k1_1 S1_k2_1 7_k1_1", *rows, contigs=assemblies)
    assert (f"1 bins ('{name}') have contigs of several assemblies" in caplog.text) == warns


@pytest.mark.parametrize("rest", ["-1", "Unbinned", "S1.unbinned.fa", "bin.tooShort", "S1.noclass"])
def test_what_a_binner_left_over_is_no_bin(grouped, tmp_path, rest):
    members = table(tmp_path / "members.tsv", "member representative", "c1_1 a1_1")
    rows = (f"a1 {rest}", f"b1 {rest}", "c1 bin-1")
    assert grouped("a1_1 b1_1", *rows, members=members) == {"bin-1": "a1_1"}


def test_a_bin_that_loses_its_genes_to_another_is_named(grouped, tmp_path, caplog):
    rows = ("a1_1 a1_1", "a1_2 a1_2", "b1_1 a1_1", "b1_2 a1_2", "b1_3 b1_3")
    members = table(tmp_path / "members.tsv", "member representative", *rows)
    assert grouped("a1_1 a1_2 b1_3", "a1 A", "b1 B", members=members) == {
        "A": "a1_1 a1_2",
        "B": "b1_3",
    }
    assert "('B') have most of their genes in clusters of another group" in caplog.text


def test_a_tables_own_column_gives_groups(cpu):
    notes = {
        "Taxonomy": Strings.of([LINEAGE.format("E"), "-", LINEAGE.format(""), LINEAGE.format("E")])
    }
    groups = given_groups(cpu, Strings.of("abcd"), None, "genus", notes, Exclusions())
    assert members_of(groups, "abcd") == {"E": ["a", "d"]}


def test_annotations_beyond_the_budget_are_read_some_columns_at_a_time(tmp_path):
    genes, titles = [f"g{at}" for at in range(2000)], [f"c{at}" for at in range(11)]
    rows = (" ".join([gene, *(f"{title}-{gene}" * 9 for title in titles)]) for gene in genes)
    path = table(tmp_path / "notes.tsv", " ".join(["gene", *titles]), *rows)
    host, nodes = Cpu(2, path.stat().st_size // 3), np.array([7, 1999])
    found = node_annotations(host, path, Strings.of(genes), {}, None, nodes)
    assert [*found.items()] == [(t, [f"{t}-g7" * 9, f"{t}-g1999" * 9]) for t in titles]
    host.budget //= 10
    with pytest.raises(DeviceMemoryError, match=r"notes\.tsv"):
        node_annotations(host, path, Strings.of(genes), {}, None, nodes)


def test_a_node_has_its_own_annotation_or_its_genes_commonest(cpu, tmp_path):
    features = Strings.of(["k1_1", "k1_2", "k1_3", "k2_1", "k3_1"])
    groups = Groups(["bin.1.fa", "bin.2.fa", "bin.3.fa"], np.array([0, 0, 0, 1, 2]))

    def notes(groups, nodes, *rows, own=None, **options):
        path = table(tmp_path / "notes.tsv", *rows)
        return node_annotations(cpu, path, features, own or {}, groups, np.array(nodes), **options)

    rows = ("gene KO", "k1_1 K1", "k1_2 K2", "k1_3 K2", "k2 K3", "k3_1 -")
    assert notes(groups, [1, 0, 2, -1], *rows) == {"KO": ["K3", "K2", None, None]}
    one = Groups(["k1_1"], np.zeros(5, int))
    assert [notes(one, [0], *rows, given=given)["KO"] for given in (0, 1)] == [["K2"], ["K1"]]
    own = {"KO": Strings.of(["x", "", "", "", "K9"])}
    assert notes(None, [0, 4, -1], *rows, own=own) == {"KO": ["K1", "K9", None]}
    rows = (
        "user_genome classification ani",
        f"bin.1 {LINEAGE.format('E')} 99",
        "bin.2 Unclassified N/A",
    )
    found = notes(groups, [0, 1, 2], *rows)
    assert (found["genus"], found["ani"]) == (["E", None, None], ["99", None, None])
    assert "species" not in found
    with pytest.raises(InputError, match="describes no feature"):
        notes(groups, [0], "gene KO", "other K1")


def test_a_wrong_table_is_refused_before_any_job_and_after_clustering(cpu, tmp_path):
    (contigs := tmp_path / "contigs.fa").write_text(">k1 len=3\nACG\n>k2\nACG\n")
    (genes := tmp_path / "genes.fa").write_text(">k1_1\nACG\n>k2_1\nACG\n")
    bins = table(tmp_path / "bins.tsv", "k1 bin.1", "k2 bin.2")
    taxa = table(
        tmp_path / "taxa.tsv", "user_genome classification", f"bin.1 {LINEAGE.format('E')}"
    )
    kos = table(tmp_path / "kos.tsv", "gene KEGG_ko", "k1_1 K1")
    for sequences in ([contigs], [genes]):
        check_table(bins, [], sequences)
        check_table(kos, ["kegg_ko"], sequences)
        check_table(table(tmp_path / "prefixed.tsv", "S_1_k1 A"), [], sequences)
        check_table(taxa, ["genus"], sequences, also_names=bins)
        with pytest.raises(InputError, match=r"taxa\.tsv names no gene or contig.*'k1"):
            check_table(taxa, [], sequences)
    with pytest.raises(InputError, match=r"no column 'KEGG_k0'\. Is it 'KEGG_ko'"):
        check_table(kos, ["KEGG_k0"])
    check_table(kos, ["KEGG_ko"], [genes], also_names=kos)
    check_table(table(tmp_path / "turned.tsv", "bin contig", "A k1"), ["bin"])
    check_labels(genes, cpu, groups=bins, annotations=taxa, sum_by=["genus"])
    for wrong in ({"groups": taxa}, {"annotations": taxa}):
        with pytest.raises(InputError, match="describes no feature"):
            check_labels(genes, cpu, **wrong)
    with pytest.raises(InputError, match="column 'species', gives a group to no feature"):
        check_labels(genes, cpu, groups=bins, annotations=taxa, sum_by=["species"])
