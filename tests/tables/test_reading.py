import csv
import gzip
import json
import lzma
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.errors import DeviceMemoryError, InputError
from geneloom.formats import delimited
from geneloom.formats.lookup import NameIndex
from geneloom.formats.names import SPREADSHEET
from geneloom.formats.tables import biom as table_biom
from geneloom.formats.tables import text as table_text
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.read import read_sparse, read_table, table_blocks
from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Strings
from geneloom.kernels.cpu import Cpu, compiler

FEATURES, SAMPLES = [b"007", b"NA", "é 1".encode()], ("1", "S 2")
VALUES = [[1.5, 0], [1200, 3], [0, 0.25]]
CLEAN = "feature\t1\tS 2\n007\t1.5\t0\nNA\t1200\t3\né 1\t0\t0.25\n"
COMMAS = CLEAN.replace("\t", ",")
LINEAGES = ["k__A; p__B", "k__A; p__C", "k__D; p__E"]


@pytest.fixture
def read(tmp_path, cpu):
    def read(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "table", cpu, **options)

    return read


def assert_is_the_table(table):
    assert (table.features.tolist(), table.samples) == (FEATURES, SAMPLES)
    assert table.values.tolist() == VALUES


def with_column(text, separator, cells, first=False):
    pairs = zip(text.splitlines(), cells, strict=True)
    return "".join(separator.join(pair[:: -1 if first else 1]) + "\n" for pair in pairs)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        gzip.compress(CLEAN.encode()),
        lzma.compress(CLEAN[:24].encode()) + bytes(8) + lzma.compress(CLEAN[24:].encode()),
        "\ufeff" + COMMAS.replace("\n", "\r\n"),
        COMMAS.replace("\n", ",,\r"),
        COMMAS.replace(",", " , ").replace("feature", ""),
        "sep=;\n" + CLEAN.replace("\t", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(".", ",").replace("1200", "1\xa0200"),
        COMMAS.replace("1200", '"1,200"').replace("0.25", "2.5E-01"),
        "Counts, by sample\t\t\nfrom March\n\n" + CLEAN.replace("\n", "\n\t\t\n") + "# the end\n",
        "".join(f"\t{line}\n" for line in CLEAN.splitlines()),
        '"1" "S 2"\n"007" 1.5 0\n"NA"  1200 3\n"é 1" 0 0.25\n',
        CLEAN + "Total\t1201.5\t3.25\n",
        with_column(CLEAN, "\t", ["Sum", "1.5", "1203", "0.25"]),
        "feature\tTotal\t1\tS 2\n007\t1.5\t1.5\t0\nNA\t1203\t1200\t3\né 1\t0.25\t0\t0.25\n",
        with_column(CLEAN, "\t", ["NCBI_tax_id", "562", "816", "1280"]),
        with_column(CLEAN, "\t", ["taxid", "562", "816", "1280"], first=True),
        with_column(CLEAN, "\t", ["Length", "900", "1200", "300"]),
        with_column(COMMAS, ",", ["", "0", "1", "2"], first=True),
        with_column(COMMAS, ",", ["taxonomy", *LINEAGES], first=True),
        with_column(COMMAS, ",", ["lineage", *LINEAGES]),
        "# Program:featureCounts\n"
        + CLEAN.replace("feature", "Geneid\tChr\tStart\tEnd\tStrand\tLength")
        .replace("7\t", "7\tc\t1\t9\t+\t9\t")
        .replace("A\t", "A\tc\t1\t9\t+\t9\t")
        .replace(" 1\t", " 1\tc\t1\t9\t-\t9\t"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert_is_the_table(read(content))


@pytest.mark.parametrize(
    "content",
    [
        "sample,007,NA,é 1,site\n1,1.5,1200,0,gut\nS 2,0,3,0.25,skin\n",
        "label\tGroup\tnumOtus\t007\tNA\té 1\n0.03\t1\t3\t1.5\t1200\t0\n0.03\tS 2\t3\t0\t3\t0.25\n",
    ],
)
def test_samples_in_rows(read, content):
    assert_is_the_table(read(content, samples_in_rows=True))


@pytest.mark.parametrize("other", ["0", "0.125", "2.000", "3500"])
def test_three_decimals_are_decimals_unless_they_stand_among_small_whole_numbers(read, other):
    assert read(f"feature\ta\tb\nx\t1.200\t{other}\n").values.tolist() == [[1.2, float(other)]]


def test_a_table_without_row_names_is_warned_of(read, caplog):
    read("OTU ID,a,b\n1,2,3\n")
    assert not caplog.text
    with pytest.raises(InputError, match="'a' holds values and no names"):
        read("a,b,c\n0.5,2,3\n")
    read("a,b,c\n5,2,3\n")
    assert "'a' is taken for the rows' names" in caplog.text


def test_samples_may_be_called_like_other_columns(read):
    table = read("feature\ttaxonomy\tid\ttotal\ntotal\t1\t2\t4\n")
    assert (table.samples, table.values.tolist()) == (("taxonomy", "id", "total"), [[1, 2, 4]])


@pytest.mark.parametrize("form", ["tsv", "json", "hdf5"])
def test_what_the_biom_package_writes(read, tmp_path, form):
    biom = pytest.importorskip("biom")
    notes = [{"taxonomy": lineage.split("; ")} for lineage in LINEAGES]
    written = biom.Table(np.array(VALUES), [name.decode() for name in FEATURES], SAMPLES, notes)
    if form == "hdf5":
        with biom.util.biom_open(str(tmp_path / "out"), "w") as file:
            written.to_hdf5(file, "a test")
        content = (tmp_path / "out").read_bytes()
    elif form == "json":
        content = written.to_json("a test")
    else:
        content = written.to_tsv("taxonomy", "taxonomy", "; ".join)
    assert_is_the_table(read(gzip.compress(content if form == "hdf5" else content.encode())))
    table = read(content)
    assert_is_the_table(table)
    assert table.annotations["taxonomy"].tolist() == [lineage.encode() for lineage in LINEAGES]
    if form != "tsv":
        with pytest.raises(InputError, match="damaged"):
            read(content[: len(content) // 2])


def test_the_biom_package_reads_our_taxonomy(tmp_path, cpu):
    biom, lineages = pytest.importorskip("biom"), ["k__A; p__é", "Unassigned", "k__A"]
    with table_biom.biom_writer(tmp_path / "t", Strings.of(FEATURES), SAMPLES, 6, "") as axes:
        axes[0].append(SparseRows.of(np.array(VALUES)))
        axes[1].append(SparseRows.of(np.array(VALUES).T))
        axes[0].add_taxonomy(Strings.of(lineages))
    found = biom.load_table(tmp_path / "t").metadata(axis="observation")
    assert ["; ".join(notes["taxonomy"]) for notes in found] == lineages
    assert read_table(tmp_path / "t", cpu).annotations["taxonomy"][0].decode() == lineages[0]


@pytest.mark.parametrize(("longest", "is_padded"), [("é" * 9, True), ("x" * 99, False)])
def test_a_parts_ids_are_padded_unless_that_wastes_room(tmp_path, cpu, longest, is_padded):
    biom, h5py = pytest.importorskip("biom"), pytest.importorskip("h5py")
    path, names = tmp_path / "t", ["a", longest, "c "]
    with table_biom.biom_writer(path, Strings.of(names), SAMPLES, 6, "", is_part=True) as axes:
        axes[0].append(SparseRows.of(np.array(VALUES)))
        axes[1].append(SparseRows.of(np.array(VALUES).T))
    with h5py.File(path) as file:
        assert (file["observation/ids"].dtype.kind == "S") == is_padded
    assert list(biom.load_table(str(path)).ids("observation")) == names
    assert [name.decode() for name in read_table(path, cpu).features] == names


@pytest.mark.parametrize("flat", [False, True])
def test_a_flat_copy_of_the_ids_changes_nothing_for_any_reader(tmp_path, cpu, flat, monkeypatch):
    monkeypatch.setattr(table_biom, "IDS_AT_ONCE", 2)
    biom, ids = pytest.importorskip("biom"), Strings.of([b"other", *FEATURES]).slice(1, 4)
    with table_biom.biom_writer(tmp_path / "t", ids, SAMPLES, 6, "") as axes:
        axes[0].append(SparseRows.of(np.array(VALUES)))
        axes[1].append(SparseRows.of(np.array(VALUES).T))
        if flat:
            axes[0].add_flat_ids(ids)
    assert_is_the_table(read_table(tmp_path / "t", cpu))
    found = biom.load_table(tmp_path / "t")
    assert [name.encode() for name in found.ids("observation")] == FEATURES
    assert found.matrix_data.toarray().tolist() == VALUES


def biom_1(matrix_type, data):
    rows, columns = [{"id": name.decode()} for name in FEATURES], [{"id": n} for n in SAMPLES]
    return json.dumps({"rows": rows, "columns": columns, "matrix_type": matrix_type, "data": data})


def test_dense_biom_1(read):
    assert_is_the_table(read(biom_1("dense", VALUES)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is no abundance table"),
        ("feature\ta\tb\n", "no rows of numbers"),
        ("feature\tnote\na\tsome words\n", "no column of numbers"),
        (CLEAN.replace("1200", "NaN"), "line 3: 'NaN' under '1' is not a number"),
        (CLEAN.replace("1200", "1e999"), "line 3: '1e999' under '1' is not a number"),
        (CLEAN.replace("1200", "1,5"), "line 3: '1,5' under '1' is not a number"),
        (CLEAN.replace("1200", ""), "line 3: the cell under '1' is empty"),
        (CLEAN.replace("\t3", ""), "line 3: the row ends before the column 'S 2'"),
        (CLEAN.replace("\t3", "\t3\t4"), "line 3: cell 4 has no title"),
        (CLEAN.replace("\tS 2", ""), "line 2: cell 3 has no title"),
        (CLEAN.replace("NA", '"NA'), "line 3: a quote is not closed"),
        (CLEAN.replace("NA", ""), "line 3: the row has no name"),
        (CLEAN.replace("NA", "007"), "two rows called '007'"),
        (CLEAN.replace("S 2", "1"), "two columns called '1'"),
        ("feature\ta\nx\t1,200\n", "1,200 may stand for thousands or for decimals"),
        ("feature;a\nx;1.200\n", "1.200 may stand for thousands or for decimals"),
        ("feature\ta\tb\nx\t1.200\t35\n", "1.200 may stand for thousands or for decimals"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated"),
        ('{"rows": []}', "not a BIOM table"),
        (biom_1("sparse", [[3, 0, 1]]), "an entry lies outside"),
        (biom_1("sparse", [[0, 2, 1]]), "an entry lies outside"),
    ],
)
def test_faults_name_their_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


finite = st.floats(-1e300, 1e300) | st.integers(0, 10**17) | st.floats(0, 1000).map("{:.2f}".format)
names = st.text('ab,;"=%#é\t', min_size=1, max_size=5)


@given(st.dictionaries(names, st.tuples(finite, finite), min_size=1), st.sampled_from("\t,"))
def test_any_names_and_numbers_read_as_python_reads_them(tmp_path, cpu, rows, separator):
    with (tmp_path / "table").open("w", newline="") as file:
        lines = ([SPREADSHEET.encode(name), *values] for name, values in rows.items())
        csv.writer(file, delimiter=separator).writerows([["feature", "a", "b"], *lines])
    table = read_table(tmp_path / "table", cpu)
    assert table.features.tolist() == [name.encode() for name in rows]
    assert table.values.tolist() == [list(map(float, values)) for values in rows.values()]


@pytest.mark.parametrize("block_bytes", [7, 64, 1000])
def test_rows_and_line_numbers_run_on_across_blocks(read, monkeypatch, block_bytes):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 16)
    monkeypatch.setattr(table_text, "BLOCK_BYTES", block_bytes)
    text = "feature,a,b,note\r\n" + "".join(f"g{n},{n},1,n{n}\r\n\r\n" for n in range(50))
    table = read(text)
    assert table.values.tolist() == [[n, 1] for n in range(50)]
    assert (table.features[49], table.annotations["note"][49]) == (b"g49", b"n49")
    with pytest.raises(InputError, match="line 102: 'x'"):
        read(text + "g,x,1")
    with pytest.raises(InputError, match="two rows called 'g3'"):
        read(text + "g3,1,1")


cells = st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(-2, 2))


@given(st.lists(cells), st.sampled_from(["text", "turned", "json", "hdf5"]))
def test_sparse_rows_hold_each_value_other_than_0_once_and_in_order(
    tmp_path, cpu, monkeypatch, entries, form
):
    monkeypatch.setattr(table_biom, "BLOCK_ENTRIES", 2)
    path, dense = tmp_path / "table", np.zeros((3, 2))
    for row, column, value in entries:
        dense[row, column] += value
    if form == "json":
        path.write_text(biom_1("sparse", entries))
    elif form == "hdf5":
        row, column, value = np.array(sorted(entries, key=lambda e: e[0]), int).reshape(-1, 3).T
        with table_biom.biom_writer(path, Strings.of(FEATURES), SAMPLES, len(row), "") as axes:
            axes[0].append(SparseRows(np.searchsorted(row, range(4)), column, value))
    else:
        grid = np.column_stack([["id", *"abc"], np.vstack([["x", "y"], dense])])
        np.savetxt(path, grid.T if form == "turned" else grid, "%s", ",")
    rows = read_sparse(path, cpu, TableOptions(samples_in_rows=form == "turned")).rows
    assert np.diff(rows.starts).tolist() == np.count_nonzero(dense, axis=1).tolist()
    assert rows.columns.tolist() == dense.nonzero()[1].tolist()
    assert rows.values.tolist() == dense[dense != 0].tolist()
    blocks = table_blocks(path, cpu, form == "turned")
    assert np.vstack([block.values for block in blocks]).tolist() == dense.tolist()


@given(*[st.lists(st.text("ab", max_size=2) | st.text("a", min_size=7, max_size=17))] * 2)
def test_a_name_is_found_at_its_first_place(cpu, among, wanted):
    index = NameIndex(cpu, Strings.of(among))
    assert index.firsts.tolist() == [among.index(name) for name in among]
    places = [among.index(name) if name in among else -1 for name in wanted]
    assert index.find(Strings.of(wanted)).tolist() == places
    assert [name in index for name in wanted] == [name in among for name in wanted]
    assert index.intersection(iter(wanted)) == set(among) & set(wanted)


def test_limits(read, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LONGEST_LINE", 1 << 20)
    for start in ("", CLEAN * 3):
        with pytest.raises(InputError, match="longer than the limit of 1 MiB"):
            read(start + "7" * (3 << 20))
    read(CLEAN)
    with pytest.raises(DeviceMemoryError, match="holding the first 3 rows"):
        read_table(tmp_path / "table", Cpu(1, budget=40))


@pytest.mark.parametrize("name", ["hmp_gut", "american_gut", "diet_swap"])
def test_the_shared_tables(shared, cpu, name):
    path = shared / f"data/tables/{name}.tsv.gz"
    header, *rows = (
        line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()
    )
    table = read_table(path, cpu)
    assert table.samples == tuple(header[1:])
    assert table.features.tolist() == [row[0].encode() for row in rows]
    assert table.values.tolist() == [list(map(float, row[1:])) for row in rows]


FUZZ = """
import random, sys
from geneloom.errors import InputError
from geneloom.formats import delimited
from geneloom.formats.tables import text as table_text
from geneloom.formats.tables.read import read_table
from geneloom.kernels.cpu import Cpu

delimited.HEAD_BYTES, table_text.BLOCK_BYTES = 16, 40
path, rounds, host, draw = sys.argv[1], int(sys.argv[2]), Cpu(1), random.Random(1)
pieces = [bytes([byte]) for byte in b'\\t\\n\\r ,;."#e-%09\\xc2\\xa0\\xe2\\x80'] + [b"9" * 99, b""]
for _ in range(rounds):
    lines = [b"id,a,b,note"] + [b'g%d,1.5,"20",some text' % n for n in range(12)]
    text = bytearray(b"\\n".join(lines).replace(b",", draw.choice(b", ; \\t".split(b" "))))
    for _ in range(draw.randrange(1, 5)):
        at = draw.randrange(len(text) + 1)
        text[at : at + draw.randrange(3)] = draw.choice(pieces)
    with open(path, "wb") as file:
        file.write(text[: draw.choice([None, draw.randrange(len(text))])])
    try:
        read_table(path, host)
    except InputError:
        pass
"""


def test_damaged_text_is_read_or_refused_under_address_sanitizer(tmp_path):
    asked = subprocess.run([*compiler(), "-print-file-name=libasan.so"], capture_output=True)
    if not (library := asked.stdout.decode().strip()).startswith("/"):
        pytest.skip("the compiler has no AddressSanitizer")
    sanitized = {
        "CXX": " ".join([*compiler(), "-fsanitize=address"]),
        "LD_PRELOAD": library,
        "ASAN_OPTIONS": "detect_leaks=0",
    }
    command = [sys.executable, "-c", FUZZ, tmp_path / "table", os.environ.get("FUZZ_ROUNDS", "300")]
    done = subprocess.run(command, env=os.environ | sanitized, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
