"""Whatever its rows and columns are called, a plain table is read as it is, or refused."""

import csv
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.errors import InputError
from geneloom.formats.names import texts
from geneloom.formats.tables import TableOptions, read_table

LINEAGES = (
    "k__A k__A|p__B k__A|p__B|s__c k__A|p__D d__A d__A;p__B d__A;p__B;__ g__Blautia Bacteria "
    "Bacteria;Bacillota Bacteria|Bacillota Root|1 Root|2 Root;x K1 K1|g__G K1|unclassified"
)
NUMBERS = "0 1 2 007 1.5 -1 1e3 2020"
SIGNS = "a|b a__b __ a;b a,b x:y OTU1 OTU2 ASV3 " + "ACGT" * 10
PROGRAMS_TITLES = (
    "label Group numOtus total taxlevel rankID taxon Geneid Chr contigName file percent reads "
    "taxon_name sample Sample_file function sequence name rank lineage tot_all S1_num S1_frac "
    "S1.Mean S2.Mean TPM.S1 Genome clade_name species genus family index id count depth abundance "
    "taxonomy mOTU S1.bam S1.bam-var S1_Abundance coverage Unknown unmapped no_feature"
)
AWKWARD = st.sampled_from(f"{LINEAGES} {NUMBERS} {SIGNS} {PROGRAMS_TITLES}".split())
CORNERS = ["feature", "id", "#OTU ID", "taxon", "genus", "species", "name", "gene", ""]


def write(path, rows, form):
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter=form).writerows(rows)


@settings(max_examples=250, derandomize=True)
@given(
    st.sampled_from(CORNERS),
    st.lists(AWKWARD, min_size=1, max_size=8, unique=True),
    st.lists(AWKWARD, min_size=1, max_size=8, unique=True),
    st.sampled_from([*"\t\t\t,,,;", "xlsx"]),
    st.integers(0, 2**32),
)
def test_it_is_read_cell_for_cell_or_refused(tmp_path, cpu, corner, features, samples, form, seed):
    # One ordinary name on each axis, or else the names would leave no doubt of another layout.
    features, samples = [*features, "last"], [*samples, "gut"]
    values = np.random.default_rng(seed).integers(0, 5000, (len(features), len(samples))).tolist()
    rows = [[corner, *samples], *([f, *row] for f, row in zip(features, values, strict=True))]
    write(tmp_path / "table", rows, form)
    options = TableOptions(plain=True)
    try:
        table = read_table(tmp_path / "table", cpu, options=options)
    except InputError as error:
        assert "--layout general" in str(error)
        table = read_table(tmp_path / "table", cpu, options=replace(options, layout="general"))
    assert (texts(table.features), list(table.samples)) == (features, samples)
    assert table.values.tolist() == values


@pytest.mark.parametrize("other", ["a", "k__A|p__B"])
def test_only_other_runs_leave_out_a_row_for_its_name(tmp_path, cpu, other):
    write(tmp_path / "table", [["id", "S1"], ["Unknown", 1], [other, 2]], "\t")
    for options, features in ((TableOptions(plain=True), ["Unknown", other]), (None, [other])):
        assert texts(read_table(tmp_path / "table", cpu, options=options).features) == features


def test_a_programs_leftover_rows_are_always_left_out(tmp_path, cpu):
    write(tmp_path / "table", [["clade_name", "S1"], ["UNKNOWN", 1], ["k__A", 2]], "\t")
    table = read_table(tmp_path / "table", cpu, options=TableOptions(plain=True))
    assert texts(table.features) == ["k__A"]
