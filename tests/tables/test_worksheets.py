"""Workbooks as a paper's supplement has them: each reader finds its own worksheet."""

from itertools import permutations

import numpy as np
import openpyxl
import pytest

from geneloom.errors import InputError
from geneloom.formats import delimited
from geneloom.formats.metadata import read_metadata
from geneloom.formats.sheet import read_sheet
from geneloom.formats.tables import read_table
from geneloom.formats.worksheets import annotation_worksheet

SAMPLES = [f"S{n}" for n in range(12)]
COUNTS = np.random.default_rng(1).poisson(2, (30, 12))


def table(values, prefix="OTU", samples=SAMPLES):
    return [["id", *samples], *([f"{prefix}{n}", *row] for n, row in enumerate(values.tolist()))]


SHEETS = {
    "legend": [["Supplement"], [1, "counts", "Reads of each OTU"], [2, "design", "The samples"]],
    "README": [["Column", "Meaning"], ["sample", "Its name"], ["pH", "In water"]],
    "counts": table(COUNTS),
    "percent": table(100 * COUNTS / COUNTS.sum(axis=0)),
    "phyla": table(COUNTS.reshape(5, 6, 12).sum(axis=1), "phylum"),
    "fungi": table(COUNTS[:20], "ITS"),
    "run 2": table(COUNTS, samples=[f"T{n}" for n in range(12)]),
    "taxa": [["OTU", "genus", "confidence"], *([f"OTU{n}", "Blautia", 0.9] for n in range(30))],
    "design": [["Core", "site", "pH", "day"], *([name, "bog", 4.5, 3] for name in SAMPLES)],
    "long": [["sample", "otu", "count"], *([s, f"OTU{n}", int(COUNTS[n, at])]
             for n in range(30) for at, s in enumerate(SAMPLES))],
    "files": [["sample", "fq1"], ["S1", "a.fq"]],
    "more files": [["sample", "fq1"], ["S2", "b.fq"]],
}  # fmt: skip


@pytest.fixture
def saved(tmp_path):
    def saved(titles, hidden=()):
        book = openpyxl.Workbook()
        for title in titles:
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in SHEETS[title]:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return saved


@pytest.mark.parametrize("order", list(permutations(["counts", "taxa", "design"])))
def test_one_workbook_gives_counts_metadata_and_annotations_in_any_order(saved, cpu, order):
    path = saved(["README", *order])
    assert np.array_equal(read_table(path, cpu).values, COUNTS)
    assert list(read_metadata(path).columns) == ["site", "pH", "day"]
    with delimited.opened(path, annotation_worksheet) as file:
        assert b"genus" in file.readline()


@pytest.mark.parametrize(
    "titles",
    [
        ["legend", "counts"],
        ["percent", "counts"],
        ["counts", "percent", "phyla"],
        ["long", "design"],
    ],
)
def test_the_counts_are_found(saved, cpu, titles):
    assert np.array_equal(read_table(saved(titles), cpu).values, COUNTS)


@pytest.mark.parametrize("other", ["fungi", "run 2", "phyla"])
def test_rival_tables_are_refused_until_one_is_hidden(saved, cpu, other):
    with pytest.raises(InputError, match=f"abundance table: '{other}', 'counts'. Hide"):
        read_table(saved(["README", other, "counts"]), cpu)
    assert np.array_equal(read_table(saved([other, "counts"], [other]), cpu).values, COUNTS)


def test_the_sample_sheet_is_the_one_worksheet_that_names_reads(saved):
    sheet = read_sheet(saved(["README", "design", "files"]), may_be_missing=True)
    assert [sample.name for sample in sheet.samples] == ["S1"]
    with pytest.raises(InputError, match="sample sheet: 'files', 'more files'"):
        read_sheet(saved(["files", "more files"]), may_be_missing=True)
