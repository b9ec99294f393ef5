"""Blanks and mocks: who is marked, and which features are contaminants."""

from fractions import Fraction
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pytest

from geneloom.controls.contaminants import find_controls
from geneloom.controls.files import decontaminate_table
from geneloom.controls.marks import has_blanks, marking_metadata, read_marks
from geneloom.controls.options import ControlOptions
from geneloom.controls.prevalence import Prevalence, mantel_haenszel_scores, prevalence_scores
from geneloom.errors import InputError
from geneloom.exclusions import Exclusions
from geneloom.formats.metadata import Metadata, read_metadata
from geneloom.formats.names import texts
from geneloom.formats.tables.biom import biom_writer
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.parts import parts_index
from geneloom.formats.tables.read import read_sparse
from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Hardware
from geneloom.network.files import network_file
from made_up_run import write_rows


def metadata_of(**columns):
    names = tuple(f"S{at}" for at in range(len(next(iter(columns.values())))))
    cells = {t: {n: x for n, x in zip(names, c, strict=True) if x} for t, c in columns.items()}
    return Metadata("metadata.tsv", names, cells)


def controls_of(cpu, values, blanks="auto", **columns):
    metadata, rows = metadata_of(**columns), SparseRows.of(np.array(values))
    rows, options = rows.where(rows.values != 0), ControlOptions(blanks=blanks)
    return find_controls(cpu, rows, metadata.names, metadata, options, Exclusions())


@pytest.mark.parametrize(
    ("cells", "blanks", "mocks"),
    [
        (["negative", "sample", "positive"], {"S0"}, {"S2"}),
        (["Control", "", "SAMPLE"], {"S0"}, set()),
        (["", "Negative control", "mock"], {"S1"}, {"S2"}),
        (["NTC", "Extraction blank", "pos", "True sample"], {"S0", "S1"}, {"S2"}),
        (["control", "case", "case"], None, None),
        (["control", "case", "PCR blank", "NTC"], {"S2", "S3"}, set()),
        (["negative", "positive", "unclear"], None, None),
        (["negative", "positive", "positive"], None, None),
        (["yes", "no", ""], None, None),
        (["sample", "sample", ""], None, None),
    ],
)
def test_a_column_marks_controls_only_in_words_that_are_clear(cells, blanks, mocks):
    marks = read_marks(metadata_of(Control=cells), "auto")
    assert ((marks.blanks, marks.mocks) if marks else (None, None)) == (blanks, mocks)


@pytest.mark.parametrize(
    ("title", "cells", "blanks"),
    [
        ("Sample_or_Control", ["True Sample", "Control Sample"], {"S1"}),
        ("sample_type", ["stool", "control blank", "NTC", "mock"], {"S1", "S2"}),
        ("Type", ["skin", "Negative control", "positive control"], {"S1"}),
        ("sample type", ["case", "control", "negative"], None),
        ("diet", ["vegan", "left blank"], None),
    ],
)
def test_a_column_of_types_marks_only_outright_blanks(title, cells, blanks):
    marks = read_marks(metadata_of(**{title: cells}), "auto")
    assert (marks and (marks.blanks, marks.mocks)) == (blanks and (blanks, set()))


def test_a_column_titled_control_goes_before_one_of_types():
    sheet, metadata = metadata_of(control=["blank", "mock", ""]), metadata_of(type=["NTC", "", "x"])
    assert marking_metadata([sheet, metadata], "auto") is sheet
    assert marking_metadata([metadata, metadata_of(site=["gut"])], "auto") is metadata


def test_the_oral_studys_blanks_are_found_under_decontams_own_title(cpu, shared):
    oral = shared / "data/amplicon/blanks"
    table = read_sparse(oral / "counts.tsv.gz", cpu, TableOptions())
    usual = read_metadata(oral / "metadata.tsv")
    blanks = read_marks(usual, "auto").blanks
    cells = {x: "Control Sample" if x in blanks else "True Sample" for x in usual.names}
    found, expected = (
        find_controls(cpu, table.rows, table.samples, metadata, ControlOptions(), Exclusions())
        for metadata in (Metadata("theirs.tsv", usual.names, {"Sample_or_Control": cells}), usual)
    )
    assert found.blanks == expected.blanks
    assert found.contaminants.rows.tolist() == expected.contaminants.rows.tolist()


def test_the_option_names_another_column_or_none():
    metadata = metadata_of(control=["negative", "", ""], kind=["gut", "NTC", "ntc"])
    assert read_marks(metadata, "Kind = ntc").blanks == {"S1", "S2"}
    marks = read_marks(metadata_of(kind=["NTC", "water", "mock", "positive"]), "kind=ntc, water")
    assert (marks.blanks, marks.mocks) == ({"S0", "S1"}, {"S2"})
    assert read_marks(metadata, "none") is None
    with pytest.raises(InputError, match="holds 'gut', 'NTC'"):
        read_marks(metadata, "kind=water")
    with pytest.raises(InputError, match="COLUMN=VALUE"):
        ControlOptions(blanks="kind")


def test_small_tables_score_the_mid_p_of_all_ways_to_choose_the_blanks():
    blanks, samples = 4, 7
    pairs = [(a, b) for a in range(blanks + 1) for b in range(samples + 1) if 1 < a + b < 11]
    scores = prevalence_scores(Prevalence(blanks, samples, *np.array(pairs).T))
    for (a, b), score in zip(pairs, scores, strict=True):
        drawn = [sum(at < a + b for at in x) for x in combinations(range(11), blanks)]
        assert score == float(Fraction(sum((k > a) + (k >= a) for k in drawn), 2 * len(drawn)))


def test_the_mantel_haenszel_score_of_a_worked_example():
    # In each batch, 1 of 1 blanks and 1 of 3 samples: an excess of 1/2, with a variance of 1/4.
    batch = Prevalence(1, 3, np.array([1, 0]), np.array([1, 3]))
    assert mantel_haenszel_scores([batch] * 9) == pytest.approx([NormalDist().cdf(-4 / 1.5), 1])


def test_the_oral_study_gives_the_contaminants_and_scores_of_decontam(cpu, shared):
    oral = shared / "data/amplicon/blanks"
    table = read_sparse(oral / "counts.tsv.gz", cpu, TableOptions())
    metadata = read_metadata(oral / "metadata.tsv")
    found = find_controls(cpu, table.rows, table.samples, metadata, ControlOptions(), Exclusions())
    lines = [line.split("\t") for line in (oral / "decontam.tsv").read_text().splitlines()]
    expected = {cells[0]: float(cells[3]) for cells in lines if cells[4] == "yes"}
    names = texts(table.features.take(cpu, found.contaminants.rows))
    scores = dict(zip(names, found.contaminants.scores, strict=True))
    assert len(found.blanks) == 30
    # Their shares fall as the samples' DNA concentration rises, which we do not look at.
    assert max(scores.pop("Seq3"), scores.pop("Seq53")) < 0.001
    assert scores == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("blanks", [2, 3, 8])
def test_a_contaminant_of_every_sample_goes_and_what_leaks_from_them_stays(cpu, blanks):
    random = np.random.default_rng(blanks)
    true = random.lognormal(np.linspace(8, 2, 30), 1, (40, 30)).T
    leaks = (true / true.sum(axis=0))[:, :blanks] * 200
    values = np.block([[true, leaks], [random.uniform(50, 500, 40), np.full(blanks, 400)]])
    found = controls_of(cpu, random.poisson(values), control=[""] * 40 + ["negative"] * blanks)
    assert found.contaminants.rows.tolist() == [30]


def test_an_organism_that_leaks_from_one_habitat_of_five_stays(cpu):
    values = [[900] * 20 + [5] * 80 + [90] * 8, [100] * 20 + [995] * 80 + [10] * 8]
    found = controls_of(cpu, values, control=[""] * 100 + ["negative"] * 8)
    assert not len(found.contaminants.rows)


def test_an_organism_that_leaks_into_every_blank_stays(cpu):
    everywhere, contaminant, leaking = [500] * 20, [4, 0] * 10, [900, 0] * 10
    values = [everywhere + [0] * 6, contaminant + [90] * 6, leaking + [3] * 6]
    found = controls_of(cpu, values, control=[""] * 20 + ["negative"] * 6)
    assert found.contaminants.rows.tolist() == [1]


def test_each_batch_is_tested_by_itself(cpu):
    # The second row is a reagent of batch a, and a true organism of batch b.
    values = [[500] * 30 + [1] * 8, [2] + [0] * 9 + [300] * 20 + [90] * 4 + [0] * 4]
    control, batch = [""] * 30 + ["negative"] * 8, [*"a" * 10, *"b" * 20, *"aaaabbbb"]
    assert not len(controls_of(cpu, values, control=control).contaminants.rows)
    assert controls_of(cpu, values, control=control, batch=batch).contaminants.rows.tolist() == [1]


@pytest.mark.parametrize("of_blanks", ["abcdef", "zzzzzz", [""] * 6])
def test_one_blank_a_batch_or_blanks_of_no_batch_are_enough(cpu, of_blanks):
    values = [[500] * 30 + [0] * 6, [3, 3, 0, 0, 0] * 6 + [90] * 6]
    batch = [*sorted("abcdef" * 5), *of_blanks]
    found = controls_of(cpu, values, control=[""] * 30 + ["negative"] * 6, batch=batch)
    assert found.contaminants.rows.tolist() == [1]


def test_a_healthy_arm_called_control_is_no_set_of_blanks(cpu):
    values, control = np.random.default_rng(1).poisson(1, (50, 40)), ["control", ""] * 20
    assert controls_of(cpu, values, control=control) is None
    assert len(controls_of(cpu, values, "control=control", control=control).blanks) == 20


def test_an_untreated_arm_called_blank_stays(cpu):
    values = np.random.default_rng(1).poisson(1, (50, 40))
    assert controls_of(cpu, values, control=["blank", "treated"] * 20) is None
    assert controls_of(cpu, values, type=["negative control", "treated"] * 20) is None


def test_a_healthy_arm_beside_true_blanks_stays(cpu):
    values = np.random.default_rng(1).poisson(1, (50, 42))
    found = controls_of(cpu, values, control=["control", "sample"] * 20 + ["negative"] * 2)
    assert found.blanks == ["S40", "S41"]


def test_a_few_called_control_are_an_arm_only_if_they_hold_what_the_others_do(cpu):
    values, control = np.random.default_rng(1).poisson(5, (50, 44)), [""] * 40 + ["control"] * 4
    assert controls_of(cpu, values, control=control) is None
    values[:25, 40:], values[25:, :40] = 0, 0
    assert len(controls_of(cpu, values, control=control).contaminants.rows) == 25


def test_metadata_may_list_only_the_blanks(cpu):
    rows = SparseRows.of(np.array([[9.0, 9, 9, *[1] * 9], [*[1] * 3, *[900] * 9]]))
    samples, metadata = [f"S{at}" for at in range(12)], metadata_of(control=["negative"] * 3)
    found = find_controls(cpu, rows, samples, metadata, ControlOptions(), Exclusions())
    assert found.blanks == samples[:3]


def test_the_results_of_a_test_with_a_few_missing_mark_nothing(cpu):
    values = np.random.default_rng(1).poisson(1, (50, 42))
    assert controls_of(cpu, values, control=["negative", "positive"] * 20 + [""] * 2) is None


def test_empty_blanks_and_mocks_are_controls_that_show_nothing(cpu):
    found = controls_of(cpu, [[5, 0, 1], [0, 0, 9]], control=["", "negative", "positive"])
    assert list(found.sample_reasons()) == ["S1", "S2"]
    assert found.methods([]) == [
        "The blanks (1) and mock communities (1) were not used as samples."
    ]


@pytest.mark.parametrize("reading", [None, TableOptions()])
def test_the_decontaminated_table_lacks_only_the_contaminants(cpu, tmp_path, reading):
    names = [f"S{at}" for at in range(12)]
    rows = [["feature", *names], ["a", *["2.5"] * 9, *"000"], ["b", *"000000001999"]]
    lines = ["\t".join(row) + "\n" for row in [*rows, ["c", "1e-12", *"0" * 11]]]
    table, metadata, out = (tmp_path / name for name in ("table.tsv", "metadata.csv", "out.tsv"))
    table.write_text("".join(lines))
    marks = (f"{name},{'negative' if at > 8 else 'sample'}\n" for at, name in enumerate(names))
    metadata.write_text("sample,control\n" + "".join(marks))
    decontaminate_table(table, [metadata], out, cpu, ControlOptions(), reading)
    assert out.read_text() == "".join(lines[:2] + lines[3:])


@pytest.fixture
def study(tmp_path):
    """Twenty species of 20 genes. The last is in 6 shallow blanks and in a third of 45 samples."""
    random, samples = np.random.default_rng(1), [f"S{at}" for at in range(51)]
    depths = random.lognormal(3, 0.5, (20, 51))
    depths[:, 45:], depths[19] = 0, [9, 0, 0] * 15 + [0.8] * 6
    counts = random.poisson(np.repeat(depths, 20, axis=0))
    write_rows(
        tmp_path / "t.tsv", [["id", *samples], *([f"g{n}", *x] for n, x in enumerate(counts))]
    )
    write_rows(
        tmp_path / "bins.tsv", [["id", "bin"], *([f"g{n}", f"b{n // 20}"] for n in range(400))]
    )
    marks = ([name, "x.fq", "negative" * (at > 44)] for at, name in enumerate(samples))
    write_rows(tmp_path / "sheet.tsv", [["sample", "fq1", "control"], *marks])
    write_rows(tmp_path / "sites.tsv", [["sample", "site"], *([x, "gut"] for x in samples[:45])])
    return [tmp_path / name for name in ("t.tsv", "bins.tsv", "sheet.tsv", "sites.tsv")]


def test_a_species_is_a_contaminant_though_blanks_have_only_some_of_its_genes(study, tmp_path):
    table, bins, sheet, sites = study
    assert has_blanks([sheet, sites], "auto") and not has_blanks([sites], "auto")
    summary = network_file(
        table, tmp_path / "net", hardware=Hardware("cpu"), groups=bins, metadata=sites, sheet=sheet
    )
    *genes, species = (tmp_path / "net.contaminants.tsv").read_text().splitlines()[1:]
    assert 0 < len(genes) < 20 and species.startswith("b19\t")
    assert (summary["nodes"], summary["samples"]) == (19, 45)
    assert summary["controls"]["contaminants"] == len(genes) + 1
    out, dropped = tmp_path / "clean.tsv", tmp_path / "net.dropped.tsv"
    decontaminate_table(table, [sheet], out, Hardware("cpu").host, ControlOptions(), None, dropped)
    assert out.read_text().splitlines() == table.read_text().splitlines()[:381]


def test_a_contaminant_that_two_tables_name_says_its_table(study, tmp_path):
    table, _, sheet, _ = study
    header, *rows = table.read_text().splitlines(keepends=True)
    for name in ("a.tsv", "b.tsv"):
        (tmp_path / name).write_text("".join([header, *rows[:10], *rows[380:]]))
    tables = [tmp_path / "a.tsv", tmp_path / "b.tsv"]
    network_file(tables, tmp_path / "net", hardware=Hardware("cpu"), metadata=sheet)
    listed = (tmp_path / "net.contaminants.tsv").read_text().splitlines()[1:]
    assert {line[:3] for line in listed} == {"a:g", "b:g"}


def test_a_table_of_sparse_parts_is_decontaminated_into_parts(study, tmp_path, cpu):
    table, _, sheet, _ = study
    whole = read_sparse(table, cpu, TableOptions())
    shape = whole.features, whole.samples, len(whole.rows.values)
    with biom_writer(tmp_path / "part.biom", *shape, "Gene table") as axes:
        axes[0].append(whole.rows)
    (tmp_path / "index.tsv").write_bytes(parts_index("data", {"part.biom": 400}))
    results = []
    for source in (table, tmp_path / "index.tsv"):
        decontaminate_table(source, [sheet], tmp_path / "clean.tsv", cpu, ControlOptions())
        results.append(read_sparse(tmp_path / "clean.tsv", cpu, TableOptions()).dense(cpu))
    assert 380 < len(results[0].features) < 400
    assert texts(results[0].features) == texts(results[1].features)
    assert np.array_equal(results[0].values, results[1].values)


def test_a_users_table_keeps_every_digit_and_its_annotations(cpu, tmp_path, monkeypatch):
    monkeypatch.setattr("geneloom.controls.files.TEXT_BLOCK_CELLS", 100)
    random = np.random.default_rng(1)
    values = random.normal(0, 1, (40, 12)) * 10.0 ** random.integers(-8, 12, (40, 12))
    values = np.column_stack([values[:, :4], *(values[:, 4 + n].round(n) + 0 for n in range(8))])
    cells = [[repr(x).removesuffix(".0") for x in row] for row in values.tolist()]
    rows = [["feature", *"ABCDEFGHIJKL", "note"]]
    rows += [[f"%3Df{n}", *row, f"taxon {n}"] for n, row in enumerate(cells)]
    table, out = tmp_path / "table.tsv", tmp_path / "out.tsv"
    table.write_text("".join("\t".join(row) + "\n" for row in rows))
    decontaminate_table(table, [], out, cpu, ControlOptions(), TableOptions())
    assert out.read_text() == table.read_text()
