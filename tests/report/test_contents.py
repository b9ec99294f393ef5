"""What the page says and holds, read without a browser."""

import base64
import json
import re
from html import unescape

import numpy as np
import pytest
import yaml

from geneloom.errors import InputError
from geneloom.formats.tables import biom
from geneloom.formats.tables.options import TableOptions
from geneloom.kernels import Hardware, Strings
from geneloom.labels.membership import Groups
from geneloom.network.files import network_file
from geneloom.network.options import NetworkOptions
from geneloom.report import composition
from geneloom.report.page import write_report
from geneloom.report.references import REFERENCES
from geneloom.sums.tables import write_sums
from made_up_run import STEPS, add_treatments, change, make_run, write_rows

SAMPLES = ["007", "<b>", "=1+1", "#é 1", "unknown", *(f"S{n}" for n in range(5))]
GENES = [f"gene_{n}" for n in range(120)]


class Written:
    def __init__(self, folder):
        self.html = (folder / "report.html").read_text()
        self.data = json.loads(self.between('id="data">', "</script>"))
        self.methods = self.words('id="methods-text">', "</p>")
        self.notices = self.words('class="notices">', '<div class="headlines')
        self.options = re.findall("<th>(.*?)<td>", self.between('id="options">', "</table>"))

    def between(self, start, end):
        return self.html.partition(start)[2].partition(end)[0]

    def words(self, start, end):
        return unescape(re.sub("<.*?>", "", self.between(start, end)))

    def composition(self, level):
        [found] = (x for x in self.data["profiles"]["compositions"] if x["level"] == level)
        return found

    def node_shares(self):
        shares = self.data["profiles"]["node_shares"]
        codes = np.frombuffer(base64.b64decode(shares["codes"]), "<u2").reshape(shares["nodes"], -1)
        values = np.where(codes, 10 ** (shares["decades"] * (codes - 65535.0) / 65534), 0)
        return dict(zip(self.data["graph"]["names"], values, strict=False)), shares["samples"]


@pytest.fixture
def report(tmp_path, cpu):
    def report(**config):
        write_report(tmp_path, cpu, **make_run(tmp_path, cpu, SAMPLES, GENES, 90, **config))
        return Written(tmp_path)

    return report


def counts_in(folder):
    return np.loadtxt(folder / "abundance/counts.tsv", str, delimiter="\t", comments=None)[
        1:, 1:
    ].astype(float)


def test_the_page_opens_with_what_went_wrong_and_what_to_do(report):
    notices = report().notices
    assert "1 sample failed. No reads were left in <b>." in notices
    assert "1 sample with few reads" in notices and "counted in =1+1 (300)." in notices
    assert "1 sample lost most reads. Under half of the reads were counted in #é 1 (25%)" in notices
    assert "75% were too short once trimmed" in notices and notices.count("Next: ") == 3


def test_a_study_that_counts_few_of_its_reads_is_told_where_they_went(tmp_path, cpu):
    run = make_run(tmp_path, cpu, SAMPLES, GENES, 90)
    rows = ([name, 1000, 990, 125, 120] for name in SAMPLES)
    titles = ["sample", "input", "trimmed", "aligned", "counted"]
    write_rows(tmp_path / "abundance/read_fate.tsv", [titles, *rows])
    change(tmp_path / "run.json", warnings=["a job warned of <this>"])
    write_report(tmp_path, cpu, **run)
    notices = Written(tmp_path).notices
    assert "Only 12% of the reads were counted" in notices and "--contigs" in notices
    assert "86% matched no gene" in notices and "A job warned of <this>." in notices


def test_a_notice_names_the_worst_samples_first(tmp_path, cpu):
    names = [f"S{n}" for n in range(30)]
    run = make_run(tmp_path, cpu, names, GENES, 90)
    counted = [*range(60, 48, -1), 4000, *[9000] * 17]
    rows = ([x, 10_000, 10_000, n, n] for x, n in zip(names, counted, strict=True))
    write_rows(tmp_path / "abundance/read_fate.tsv", [["sample", *STEPS["shotgun"]], *rows])
    write_report(tmp_path, cpu, **run)
    notices = Written(tmp_path).notices
    assert "reads were counted in S11 (49), S10 (50)," in notices
    assert "Under half of the reads were counted in S11 (0%)," in notices


def test_identities_add_up_to_the_aligned_pairs(report):
    fate = report().data["fate"]
    assert fate["samples"] == SAMPLES
    assert sum(fate["identities"]) == sum(row[2] for row in fate["left"])
    assert fate["identities"][100] == pytest.approx(0.4 * sum(fate["identities"]), 0.01)


def test_the_methods_follow_the_options_and_cite_their_sources(report):
    shotgun = report(host="/data/phix.fa", genes=[])
    for words in ("95% identity over 90% of", "catalogue of 120", "to phix.fa were", "made up."):
        assert words in shotgun.methods
    for words in ("poly-G", "Pyrodigal", "read pairs", "heat map", "rarefaction", "principal co"):
        assert words in shotgun.methods
    amplicon = report(study="amplicon", taxonomy=["/data/silva.fa"])
    for words in ("97% identity. Chimeras were", "gave 120 OTUs", "against silva.fa"):
        assert words in amplicon.methods
    assert "soft clipping" in shotgun.methods and "soft clipping" not in amplicon.methods
    for page in (shotgun, amplicon):
        cited = re.findall(r"\((?:after )?([^()]+, \d{4}[ab]?)\)", page.methods)
        listed = re.findall("<li>(.*?)</li>", unescape(page.between('id="references">', "</ul>")))
        assert len(cited) > 6 and sorted(listed) == sorted(REFERENCES[each] for each in cited)


@pytest.mark.parametrize("platform", ["short", "long"])
def test_an_amplicon_study_is_told_as_its_samples_were_treated(tmp_path, cpu, platform):
    run = make_run(tmp_path, cpu, SAMPLES, GENES, 90, study="amplicon")
    add_treatments(tmp_path, SAMPLES, platform)
    rows = ([x, 1000, 900, 100, 50, 300 if x == "S1" else 810] for x in SAMPLES)
    write_rows(tmp_path / "abundance/read_fate.tsv", [["sample", *STEPS["amplicon"]], *rows])
    write_report(tmp_path, cpu, **run)
    page = Written(tmp_path)
    assert "Primers (515F GTGYCAGC; <i>) were removed." in page.methods
    for words in ("at most 1 to 4 (by sample)", "were merged", "(Edgar, 2013)"):
        assert (words in page.methods) == (platform == "short")
    assert ("consensus" in page.methods) == (platform == "long")
    assert page.data["fate"]["rates"][0] == 90
    assert "S1 (30%). Of their reads, 60% matched no sequence" in page.notices
    assert [x["samples"] for x in page.data["treatments"]][1:] == [[SAMPLES[3]]]


def test_genomes_are_listed_with_their_names_and_presence(tmp_path, cpu):
    run = make_run(tmp_path, cpu, SAMPLES[4:7], GENES, None, genomes=["bins"])
    titles = ["genome", "members", "length", "completeness", "contamination"]
    tables = {
        "genomes/representatives": [
            titles,
            ["a", 3, 9, 98, 1],
            ["b", 1, 9, "", ""],
            ["c", 1, 9, "", ""],
        ],
        "abundance/genomes/relative": [
            *(["feature", *SAMPLES[4:7]], ["a", 0.2, 0, 0.1], ["b", 0.3, 0, 0.8], ["c", 0, 0, 0]),
            ["unassigned", 0.5, 1, 0.1],
        ],
        "abundance/genomes/absent": [["sample", "genome"], ["unknown", "c"]],
        "names": [
            ["Feature ID", "Taxon", "ANI"],
            ["a", "d__Bacteria; g__Blautia", 0.9],
            ["b", "Unassigned", ""],
        ],
    }
    for name, rows in tables.items():
        write_rows(tmp_path / f"{name}.tsv", rows)
    write_report(tmp_path, cpu, taxonomy=tmp_path / "names.tsv", **run)
    page = Written(tmp_path)
    listed = [
        (x["name"], x["taxon"], x["present"], x["percent"]) for x in page.data["genomes"]["listed"]
    ]
    assert listed == [("b", None, 2, 36.6667), ("a", "Blautia", 2, 10), ("c", None, 0, 0)]
    shown = page.composition("genome")
    assert shown["labels"] == ["b", "Blautia (a)"]
    assert (shown["percents"], shown["unassigned"]) == ([[30, 80], [20, 10]], [50, 10])
    assert page.composition("genus")["unassigned"] == [80, 90]
    assert "5 genomes were clustered" in page.methods and " genes" not in page.methods


def test_only_the_options_that_applied_are_listed(report):
    shotgun, amplicon = report().options, report(study="amplicon").options
    assert {key.partition(".")[0] for key in shotgun if "." in key} == {
        *("coding", "cluster", "reads", "align", "count", "network")
    }
    assert {key.partition(".")[0] for key in amplicon if "." in key} == {
        "reads",
        "amplicon",
        "network",
    }
    assert "align.min_score" in shotgun and "amplicon.min_overlap" in amplicon
    assert not {"align.missed_fraction", "network.min_certainty", "network.layout"} & set(shotgun)
    assert not {"amplicon.unoise_alpha", "amplicon.primer_error_rate"} & set(amplicon)


@pytest.mark.parametrize("made", [True, False])
def test_species_are_shown_only_if_this_run_made_them(tmp_path, cpu, made):
    run = make_run(tmp_path, cpu, SAMPLES, GENES, 90, co_abundance=made)
    groups = Groups(GENES[:60], np.where(np.arange(120) < 100, np.arange(120) % 60, -1))
    catalogue = Strings.of(GENES), np.full(120, 900)
    write_sums(
        catalogue, run["count_files"], tmp_path / "abundance/groups", cpu, groups, "Taxon table"
    )
    if made:
        change(tmp_path / "network/network.json", groups="co-abundance", share_in_groups=0.6)
    write_report(tmp_path, cpu, **run)
    page, counts = Written(tmp_path), np.delete(counts_in(tmp_path), 1, axis=1)
    assert ("species" in [x["level"] for x in page.data["profiles"]["compositions"]]) == made
    assert ("40% of counted reads are in no group" in page.notices) == made
    shares = counts / counts.sum(axis=0)
    if made:
        assert np.allclose(
            page.composition("species")["unassigned"], 100 * shares[100:].sum(0), atol=1e-3
        )
        shares[:40] += shares[60:100]
    for name, values in page.node_shares()[0].items():
        assert np.allclose(values, shares[GENES.index(name)], rtol=1e-3)


def test_named_species_are_summed_by_rank(tmp_path, cpu):
    run = make_run(tmp_path, cpu, SAMPLES, GENES, 90, co_abundance=True)
    catalogue, groups = (
        (Strings.of(GENES), np.full(120, 900)),
        Groups(GENES[:3], np.arange(120) % 3),
    )
    write_sums(
        catalogue, run["count_files"], tmp_path / "abundance/groups", cpu, groups, "Taxon table"
    )
    change(tmp_path / "network/network.json", groups="co-abundance", share_in_groups=1)
    named = ([name, f"d__Bacteria; g__Blautia; s__Blautia sp{name[-1]}"] for name in GENES[:2])
    write_rows(tmp_path / "names.tsv", [["Feature ID", "Taxon"], *named])
    write_report(tmp_path, cpu, taxonomy=tmp_path / "names.tsv", **run)
    page, counts = Written(tmp_path), np.delete(counts_in(tmp_path), 1, axis=1)
    levels = [each["level"] for each in page.data["profiles"]["compositions"]]
    assert levels.count("species") == 1 and page.composition("genus")["labels"] == ["Blautia"]
    expected = 100 * counts[2::3].sum(axis=0) / counts.sum(axis=0)
    assert np.allclose(page.composition("genus")["unassigned"], expected, atol=1e-3)
    assert len(page.composition("species")["labels"]) == 3

    # With --rank, the nodes are the species' taxa.
    genus, network = "d__Bacteria; p__; c__; o__; f__; g__Blautia", tmp_path / "network"
    for path in (network / "network.tsv", network / "network.nodes.tsv"):
        path.write_text(
            re.sub(rf"(?m)(^|\t){re.escape(GENES[0])}\t", rf"\1{genus}\t", path.read_text())
        )
    change(network / "network.json", groups="genus")
    config = json.loads((tmp_path / "run.json").read_text())["config"]
    change(tmp_path / "run.json", config=config | {"taxonomy": ["references", "lineages.tsv"]})
    write_report(tmp_path, cpu, taxonomy=tmp_path / "names.tsv", **run)
    page = Written(tmp_path)
    assert np.allclose(page.node_shares()[0][genus], 1 - expected / 100, rtol=1e-3)
    assert len(page.composition("species")["labels"]) == 3


@pytest.fixture
def two_sites(tmp_path, cpu, monkeypatch):
    """A user's table of 48 OTUs in 60 samples, read in many blocks, with its real network."""
    monkeypatch.setattr(biom, "BLOCK_ENTRIES", 500)
    random, samples = np.random.default_rng(1), [f"s{n}" for n in range(60)]
    logs = random.normal(4, 0.4, (48, 60)) + np.tile(random.normal(0, 1, (24, 60)), (2, 1))
    counts = random.poisson(np.exp(logs + random.normal(0, 1, (48, 2))[:, np.arange(60) % 2]))
    counts[:, 7] //= 100
    ids = [f"otu{n}" for n in range(48)]
    rows = biom.SparseRows.of(counts).where(counts.ravel() > 0)
    table, notes = tmp_path / "t.biom", tmp_path / "notes.tsv"
    with biom.biom_writer(table, Strings.of(ids), samples, len(rows.values), "OTU table") as axes:
        axes[0].append(rows)
    lineages = [f"d__Bacteria; p__P{n % 2}; g__G{n % 16}" for n in range(46)] + ["", ""]
    bins = [f"bin{n % 16}" for n in range(48)]
    write_rows(notes, [["id", "taxonomy", "bin"], *zip(ids, lineages, bins, strict=True)])
    metadata = tmp_path / "metadata.tsv"
    write_rows(metadata, [["sample", "site"], *([x, "ab"[n % 2]] for n, x in enumerate(samples))])

    def report(**options):
        network_file(
            *(table, tmp_path / "network/network", NetworkOptions(**options), Hardware("cpu")),
            **{"metadata": metadata, "annotations": notes},
            groups=notes if "group_column" in options else None,
        )
        write_report(tmp_path, cpu, table=table, metadata=[metadata], annotations=notes)
        return Written(tmp_path)

    return report, counts / counts.sum(axis=0)


def test_a_real_network_says_what_it_was_adjusted_for(two_sites):
    report, _ = two_sites
    page = report()
    assert re.search(r"Adjusted for <b>site</b>: it explains \d+%", page.html)
    assert re.search("Too few samples. Only 59 samples.*Next: Add samples", page.notices)
    assert page.notices.count("59 samples") == 1
    assert "(Benjamini and Hochberg, 1995)" in page.methods and "(Aitchison and Ho" in page.methods
    adjusted, graph = page.data["adjusted"], page.data["graph"]
    codes = np.frombuffer(base64.b64decode(adjusted["codes"]), "<i2").reshape(-1, 59)
    ends = [adjusted["nodes"].index(graph[end][0]) for end in ("sources", "targets")]
    assert (codes / adjusted["steps"]).std(axis=1) == pytest.approx(1, abs=0.02)
    assert np.corrcoef(codes[ends])[0, 1] >= graph["weights"][0] - 0.02 > 0.5


def test_a_tables_samples_are_summed_by_taxon(two_sites):
    report, shares = two_sites
    page = report()
    phyla, genera = page.composition("phylum"), page.composition("genus")
    for label, percents in zip(phyla["labels"], phyla["percents"], strict=True):
        assert np.allclose(percents, 100 * shares[int(label[1:]) : 46 : 2].sum(axis=0), atol=1e-3)
    assert len(genera["labels"]) == composition.MOST_PARTS
    assert np.allclose(genera["unassigned"], 100 * shares[46:].sum(axis=0), atol=1e-3)
    [own] = (x for x in page.data["profiles"]["commonest"] if x["level"] == "genus")
    for sample, (parts, percents) in enumerate(zip(own["parts"], own["percents"], strict=True)):
        expected = {f"G{n}": 100 * shares[n:46:16, sample].sum() for n in range(16)}
        assert percents == pytest.approx(
            sorted(filter(None, expected.values()))[::-1][:15], abs=1e-3
        )
        assert percents == pytest.approx([expected[own["labels"][at]] for at in parts], abs=1e-3)
    graph = page.data["graph"]
    assert graph["labels"][graph["names"].index("otu17")] == "G1 (otu17)"
    assert graph["ranks"] == ["phylum", "genus"]


@pytest.mark.parametrize(
    ("options", "rows_of"),
    [
        ({}, lambda n: slice(n, n + 1)),
        ({"rank": "genus"}, lambda n: slice(n, 46, 16)),
        ({"group_column": "bin"}, lambda n: slice(n, 48, 16)),
    ],
)
def test_the_nodes_shares_are_the_tables_in_the_networks_samples(two_sites, options, rows_of):
    report, shares = two_sites
    found, samples = report(**options).node_shares()
    assert samples == [n for n in range(60) if n != 7] and len(found) > 3
    for name in found.keys() - {"Unassigned"}:
        expected = shares[rows_of(int(re.search(r"\d+$", name)[0]))].sum(axis=0)
        assert np.allclose(found[name], expected[samples], rtol=1e-3)


def test_a_page_without_room_for_all_shares_keeps_the_best_edges_nodes(two_sites, monkeypatch):
    monkeypatch.setattr(composition, "MOST_SHARES", 100)
    monkeypatch.setattr(composition, "LEAST_SAMPLES_KEPT", 20)
    report, shares = two_sites
    found, samples = report().node_shares()
    assert (len(found), len(samples), samples[-1] > 50) == (5, 20, True)
    assert all(
        np.allclose(x, shares[int(name[3:]), samples], rtol=1e-3) for name, x in found.items()
    )


def test_a_table_of_samples_in_rows_with_an_empty_one(tmp_path, cpu):
    write_rows(tmp_path / "t.tsv", [["sample", "f", "g"], ["a", 1, 0], ["b", 2, 5], ["c", 0, 0]])
    reading = TableOptions(samples_in_rows=True)
    write_report(tmp_path, cpu, table=tmp_path / "t.tsv", reading=reading)
    assert "1 sample failed. The table has only zeros for c." in Written(tmp_path).notices
    assert (tmp_path / "geneloom_mqc.tsv").read_text().endswith("b\t7.0\t2\nc\t0\t0\n")


def test_the_metadata_in_a_tables_own_file_colours_its_samples(tmp_path, cpu):
    rows = [f"s{n},{n + 1},5,{'ab'[n % 2]}x\n" for n in range(6)]
    header = "index,d__Bacteria;p__Bacillota,d__Bacteria;p__Bacteroidota,site\n"
    (tmp_path / "level-2.csv").write_text("".join([header, *rows]))
    write_report(tmp_path, cpu, table=tmp_path / "level-2.csv")
    page = Written(tmp_path)
    assert [(x["title"], x["values"][:2]) for x in page.data["metadata"]] == [
        ("site", ["ax", "bx"])
    ]
    assert page.composition("phylum")["labels"] == ["Bacteroidota", "Bacillota"]


def test_the_table_for_multiqc(report, tmp_path):
    report()
    lines = (tmp_path / "geneloom_mqc.tsv").read_text().splitlines()
    settings = yaml.safe_load("\n".join(line[1:] for line in lines if line[0] == "#"))
    header, *rows = (line.split("\t") for line in lines if line[0] != "#")
    fate = [
        line.split("\t") for line in (tmp_path / "abundance/read_fate.tsv").read_text().splitlines()
    ]
    assert settings["plot_type"] == "table"
    assert [row[1:5] for row in [header, *rows]] == [row[1:] for row in fate]
    assert [row[header.index("status")] for row in rows[:4]] == [
        "ok",
        "failed",
        "few reads",
        "most lost",
    ]
    assert (header[-1], rows[3][-1]) == ("counted_percent", "25.0")
    assert [rows[at][0] for at in (0, 2, 3)] == ["007", "%3D1+1", "%23é 1"]
    assert "<" not in rows[1][0]


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "damaged"), (json.dumps({"version": 2}), "newer")]
)
def test_a_damaged_or_newer_record_is_refused(tmp_path, cpu, text, cause):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        write_report(tmp_path, cpu)
    assert not (tmp_path / "report.html").exists()


def test_nodes_of_a_further_table_have_adjusted_values_only(tmp_path, cpu):
    random, samples = np.random.default_rng(1), [f"s{n}" for n in range(60)]
    shared, tables = (
        random.normal(4, 1, (20, 60)),
        [tmp_path / "bacteria.tsv", tmp_path / "fungi.tsv"],
    )
    for table in tables:
        counts = random.poisson(np.exp(shared + random.normal(0, 0.3, shared.shape)))
        rows = ([f"{table.stem}{n}", *row] for n, row in enumerate(counts))
        write_rows(table, [["id", *samples], *rows])
    network_file(tables, tmp_path / "network/network", hardware=Hardware("cpu"))
    write_report(tmp_path, cpu, table=tables[0])
    page = Written(tmp_path)
    assert "20 from bacteria and 20 from fungi" in page.html
    assert set(page.data["graph"]["columns"]["table"]) == {"bacteria", "fungi"}
    assert all(x.any() == name.startswith("b") for name, x in page.node_shares()[0].items())
    assert len(page.data["adjusted"]["nodes"]) == len(page.node_shares()[0])
