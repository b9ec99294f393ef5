from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.errors import DeviceMemoryError, InputError
from geneloom.exclusions import Exclusions
from geneloom.kernels import Strings
from geneloom.kernels.cpu import Cpu
from geneloom.labels.checks import check_labels
from geneloom.labels.groups import given_groups
from geneloom.labels.meaning import Meaning, meaning_by_name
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


def test_columns_of_roles_and_assemblies_are_not_the_groups(grouped):
    assert grouped("g1 g2", "role sample bin gene", "core S A g1", "core S B g2").keys() == {*"AB"}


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


@pytest.mark.parametrize(
    ("name", "title", "splits"),
    [("bin.1", "bin", True), ("3", "x", True), ("Blautia", "bin", False), ("562", "taxid", False)],
)
def test_a_numbered_bin_of_two_assemblies_is_two(grouped, assemblies, name, title, splits):
    features, expected = "S1_k1_1 S1_k2_1 7_k1_1", {"bin.2": "S1_k2_1"}
    apart = {f"S1_{name}": "S1_k1_1", f"7_{name}": "7_k1_1"}
    expected |= apart if splits else {name: "S1_k1_1 7_k1_1"}
    rows = (f"sample contig {title}", f"S1 S1_k1 {name}", "S1 S1_k2 bin.2", f"7 7_k1 {name}")
    assert grouped(features, *rows) == expected
    assert grouped(features, *(x.split(" ", 1)[1] for x in rows), contigs=assemblies) == expected
    rows = (f"gene {title}", f"S1_k1_1 {name}", "S1_k2_1 bin.2", f"7_k1_1 {name}")
    if name.isdigit():  # as a program for co-abundance numbers its groups of genes
        expected = {name: "S1_k1_1 7_k1_1", "bin.2": "S1_k2_1"}
    assert grouped(features, *rows, contigs=assemblies) == expected


def test_a_bin_of_one_assembly_is_annotated_under_any_of_its_names(cpu, tmp_path):
    groups, features = Groups(["A_bin.1", "B_bin.1"], np.arange(2)), Strings.of(["g1", "g2"])
    for rows in (
        ("bin quality", "A_bin.1 90", "B_bin.1 80"),
        ("bin quality", "A.bin.1 90", "B.bin.1 80"),
        ("bin sample quality", "bin.1 A 90", "bin.1 B 80"),
    ):
        path = table(tmp_path / "notes.tsv", *rows)
        found = node_annotations(cpu, path, features, {}, groups, np.arange(2))
        assert found["quality"] == ["90", "80"]


@pytest.mark.parametrize("rest", ["-1", "Unbinned", "S1.unbinned.fa", "bin.tooShort", "S1.noclass"])
def test_what_a_binner_left_over_is_no_bin(grouped, tmp_path, rest):
    members = table(tmp_path / "members.tsv", "member representative", "c1_1 a1_1")
    rows = (f"a1 {rest}", f"b1 {rest}", "c1 bin-1")
    assert grouped("a1_1 b1_1", *rows, members=members) == {"bin-1": "a1_1"}


def clustered(cpu, tmp_path, **genomes):
    """Each genome has a gene in these clusters. The first to have one represents it."""
    first, members, bins = {}, [], []
    for name, clusters in genomes.items():
        members += [f"{name}_{n} {first.setdefault(n, f'{name}_{n}')}" for n in clusters]
        bins.append(f"{name} {name.upper()}")
    members = table(tmp_path / "members.tsv", "member representative", *members)
    path, features = table(tmp_path / "bins.tsv", "contig bin", *bins), Strings.of(first.values())
    groups = given_groups(cpu, features, path, None, {}, Exclusions(), members=members)
    markers = zip(
        np.array([*first])[groups.markers], groups.of_feature[groups.markers], strict=True
    )
    found = {name: [] for name in groups.names}
    for cluster, group in markers:
        found[groups.names[group]].append(cluster)
    return found


def test_clusters_that_relatives_share_are_no_markers(cpu, tmp_path):
    found = clustered(cpu, tmp_path, a=range(20), b=range(8, 28), c=range(30, 33))
    assert found == {"A": [*range(8)], "B": [*range(20, 28)], "C": [30, 31, 32]}


def test_bins_of_one_species_are_one_group_with_their_common_genes_as_markers(
    cpu, tmp_path, caplog
):
    found = clustered(cpu, tmp_path, a=[*range(18), 50], b=range(20), c=range(12, 32))
    assert found == {"B": [*range(12)], "C": [*range(20, 32)]}
    assert "1 of 3 groups" in caplog.text and "'A' is in 'B'" in caplog.text


@pytest.mark.parametrize(
    ("header", "core", "other"),
    [
        ("gene_name msp_name gene_category", "core", "shared_core"),
        ("gene species Role", "Core", "accessory"),
        ("feature group role marker", "core yes", "core no"),
    ],
)
def test_a_table_may_say_which_genes_are_core(cpu, tmp_path, header, core, other):
    cells = [f"A {core}"] * 4 + [f"A {other}"] * 2 + [f"B {other}"] * 2
    rows = (f"g{n} {cell}" for n, cell in enumerate(cells))
    path, ids = (
        table(tmp_path / "t.tsv", header, *rows, f"g0 B {core}"),
        [f"g{n}" for n in range(8)],
    )
    groups = given_groups(cpu, Strings.of(ids), path, None, {}, Exclusions())
    markers, their_groups = groups.marker_pairs()
    of_marker = np.full(len(ids), -1)
    of_marker[markers] = their_groups
    assert of_marker.tolist() == [-1, 0, 0, 0, -1, -1, 1, 1] and groups.has_roles


@pytest.mark.parametrize(
    ("title", "label", "meaning"),
    [
        ("KEGG_ko", "x", Meaning.FUNCTION),
        ("column 2", "K00001", Meaning.FUNCTION),
        ("Family", "GH13", Meaning.FUNCTION),
        ("protein_family", "Kinase", Meaning.FUNCTION),
        ("Class", "BETA-LACTAM", None),
        ("Family", "Lachnospiraceae", Meaning.TAXON),
        ("taxonName", "x", Meaning.TAXON),
        ("hit", LINEAGE, Meaning.TAXON),
        ("Bin Id", "7", Meaning.GENOME),
        ("msp_name", "msp_0001", Meaning.GENOME),
        ("binding", "x", None),
    ],
)
def test_a_title_or_its_labels_say_what_a_column_holds(title, label, meaning):
    assert meaning_by_name(title, [label]) is meaning


@pytest.mark.parametrize(
    ("hits", "expected"),
    [
        ({"E": 1}, None),
        ({"E": 5}, "E"),
        ({"E": 6, "F": 6}, None),
        ({"E": 15, "F": 2}, "E"),
        ({LINEAGE.format("E"): 6, LINEAGE.format("F"): 6}, LINEAGE.partition(";g__")[0]),
        ({LINEAGE.format("E"): 1}, None),
    ],
)
def test_a_group_takes_a_label_only_from_enough_genes(cpu, hits, expected):
    cells = [*Counter(hits).elements(), *[""] * 20][:20]
    features, group = Strings.of(f"g{n}" for n in range(20)), Groups(["A"], np.zeros(20, int))
    found = node_annotations(cpu, None, features, {"hit": Strings.of(cells)}, group, np.arange(1))
    assert found == {"hit": [expected]}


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


def test_a_node_has_its_own_annotation_or_its_genes_consensus(cpu, tmp_path):
    features = Strings.of(["k1_1", "k1_2", "k1_3", "k2_1", "k3_1"])
    groups = Groups(["bin.1.fa", "bin.2.fa", "bin.3.fa"], np.array([0, 0, 0, 1, 2]))

    def notes(groups, nodes, *rows, own=None, **options):
        path = table(tmp_path / "notes.tsv", *rows)
        return node_annotations(cpu, path, features, own or {}, groups, np.array(nodes), **options)

    rows = ("gene KO", "k1_1 K1", "k1_2 K2", "k1_3 K2", "k2 K3", "k3_1 -")
    assert notes(groups, [1, 0, 2, -1], *rows) == {"KO": ["K3", "K2", None, None]}
    one = Groups(["k1_1"], np.zeros(5, int))
    assert [notes(one, [0], *rows, given=given)["KO"] for given in (0, 1)] == [[None], ["K1"]]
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
