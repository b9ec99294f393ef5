import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from geneloom.errors import InputError
from geneloom.formats import sheet
from geneloom.formats.records import Lane, Sample
from geneloom.formats.sheet import read_sheet

SCHEMA = yaml.safe_load(
    (Path(__file__).parents[2] / "workflow/schemas/samples.schema.yaml").read_text()
)
CLEAN = "sample\tfq1\tfq2\tsite\n007\ta.fq\tb.fq\tgut\nNA\tc.fq\t\tcafé\n007\td.fq\te.fq\tgut\n"


@pytest.fixture
def read(tmp_path):
    for name in "abcde":
        (tmp_path / f"{name}.fq").touch()

    def read(text, schema=SCHEMA):
        (tmp_path / "sheet").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_sheet(tmp_path / "sheet", schema)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\t", ",").replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace("\t", ";").replace("\n", ";;\r"),
        CLEAN.replace("\t", " , "),
        CLEAN.replace("\t\t", "\tNA\t").replace("\t", "   "),
        CLEAN.replace("sample\tfq1\tfq2", "Sample ID\tFASTQ_1\tfastq_2"),
        "Run 4, March\t\t\t\n\n" + CLEAN.replace("\n", "\n\t\t\t\n") + "# the end\n",
        "".join('"' + '","'.join(line.split("\t")) + '"\n' for line in CLEAN.splitlines()),
        "".join("\t".join(line.split("\t")[::-1]) + "\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(read, tmp_path, text):
    a, b, c, d, e = (tmp_path / f"{name}.fq" for name in "abcde")
    found = read(text)
    assert found.samples == (Sample("007", (Lane(a, b), Lane(d, e))), Sample("NA", (Lane(c),)))
    assert found.metadata.columns == {"site": {"007": "gut", "NA": "café"}}


def test_every_fault_is_reported_at_once_with_its_line(read, tmp_path):
    rows = [",a.fq", "s", "s,lost.fq", "t,a.fq,a.fq", "u,b.fq,,,more", "v,.", "w,a.fq,b.fq,yes"]
    with pytest.raises(InputError) as refusal:
        read("\n".join(["sample,fq1,fq2,interleaved", *rows, "x" * 201 + ",a.fq,,maybe"]))
    assert str(refusal.value).splitlines()[1:-1] == [
        "  line 2: sample is empty",
        "  line 3: fq1 is empty",
        f"  line 4: fq1 {tmp_path}/lost.fq does not exist",
        "  line 5: fq2 'a.fq' is already named on line 5",
        "  line 6: 5 cells under a header of 4",
        f"  line 7: fq1 {tmp_path} is a folder",
        "  line 8: interleaved reads have no fq2",
        "  line 9: the sample's name is longer than 200 bytes",
        "  line 9: interleaved must be yes or no, not 'maybe'",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a header with the columns sample and fq1"),
        ("sample,file\ns,a.fq", "Line 1 has: sample, file"),
        ("sample,fq1\n", "has 0 samples"),
        ("sample,fq1,FQ1\ns,a.fq,b.fq", "two columns are called 'fq1'"),
        ('sample,fq1,note\ns,a.fq,"open\nt,b.fq,\n', "line 2: a quote is never closed"),
        ('sample,fq1,note\ns,a.fq,"open\nt,b.fq,5"\n', "line 2: a quote is never closed"),
        (CLEAN.encode("cp1252"), "line 3: not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8"),
    ],
)
def test_a_sheet_that_cannot_be_read_names_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_rows_are_checked_by_the_schema(read):
    with pytest.raises(InputError, match="line 3: 'fq2' is a required property"):
        read(CLEAN, SCHEMA | {"required": ["fq2"]})


def test_the_limit_on_samples(read, monkeypatch):
    monkeypatch.setattr(sheet, "MOST_SAMPLES", 1)
    with pytest.raises(InputError, match="has 2 samples; a run takes 1 to 1"):
        read(CLEAN)


def test_lanes_may_be_interleaved_and_differ_in_their_metadata(read, tmp_path):
    found = read('sample,fq1,interleaved,run\ns,a.fq,Yes,"x,\ny"\ns,.\\b.fq,,z\n')
    assert found.samples[0].lanes == (Lane(tmp_path / "a.fq", None, True), Lane(tmp_path / "b.fq"))
    assert found.metadata.columns == {"run": {"s": "x,\ny / z"}}


def test_likely_slips_are_warned_of(read, caplog):
    assert len(read("sample,fq1\ns,a.fq\nS,a.fq\n#t,b.fq").samples) == 3
    for warning in ("'s' and 'S' both read", "'#t' is read as a sample", "read as two samples"):
        assert warning in caplog.text


def test_reading_needs_only_the_standard_library(read, tmp_path):
    read(CLEAN)
    code = "import sys; from geneloom.formats.sheet import read_sheet; read_sheet(sys.argv[1])"
    assert subprocess.run([sys.executable, "-S", "-c", code, tmp_path / "sheet"]).returncode == 0
