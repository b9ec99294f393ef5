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
        return read_sheet(tmp_path / "sheet", schema, assemblies=True)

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
    rows = [",c.fq", "s", "s,lost.fq", "t,a.fq,a.fq", "u,b.fq,,,more", "v,.", "w,d.fq,e.fq,yes"]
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
        "  line 9: fq1 'a.fq' is already named on line 5, for sample 't'. Give each sample its own "
        "reads",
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


def test_files_that_another_rule_makes_may_be_missing(tmp_path):
    (sheet := tmp_path / "sheet").write_text("sample,fq1,assembly\ns,s.fq,s.fa\nt,t.fq,s.fa")
    found = read_sheet(sheet, assemblies=True, may_be_missing=True)
    assert [sample.lanes[0].first.name for sample in found.samples] == ["s.fq", "t.fq"]
    assert found.assemblies == dict.fromkeys("st", tmp_path / "s.fa")


def test_likely_slips_are_warned_of(read, caplog):
    assert len(read("sample,fq1\ns,a.fq\nS,c.fq\n#t,b.fq").samples) == 3
    for warning in ("'#t' is read as a sample", "read as two samples"):
        assert warning in caplog.text


def test_reading_needs_only_the_standard_library(read, tmp_path):
    read(CLEAN)
    code = "import sys; from geneloom.formats.sheet import read_sheet; read_sheet(sys.argv[1])"
    assert subprocess.run([sys.executable, "-S", "-c", code, tmp_path / "sheet"]).returncode == 0


@pytest.mark.parametrize(
    "text",
    [
        "sample-id,absolute-filepath,direction\n# first run, of two\ns,$PWD/b.fq,reverse\n"
        "s,${PWD}/a.fq,Forward\ns,c.fq,forward\n#t,e.fq,forward\ns,d.fq,reverse\n",
        "sample-id,filename,direction\n# one run, two lanes\n"
        "s,a.fq,forward\ns,b.fq,reverse\ns,c.fq,forward\ns,d.fq,reverse",
        "sample-id\tforward-absolute-filepath\treverse-absolute-filepath\n"
        "#q2:types\tcategorical\tcategorical\ns\t$READS/a.fq\tb.fq\ns\tc.fq\td.fq\n",
        "sample,short_reads_1,short_reads_2,long_reads\ns,a.fq,b.fq,\ns,c.fq,d.fq,\n",
        "sampleID\tforwardReads\treverseReads\ns\xa0\ta.fq\tb.fq\ns\u200b\tc.fq\td.fq\n",
        '"sample" "fq1" "fq2"\n"1" "s" "a.fq" "b.fq"\n"2" "s" "c.fq" "d.fq"\n',
    ],
)
def test_the_sheets_of_other_programs(read, tmp_path, monkeypatch, text):
    monkeypatch.setenv("READS", str(tmp_path))
    a, b, c, d = (tmp_path / f"{name}.fq" for name in "abcd")
    found = read(text)
    assert found.samples == (Sample("s", (Lane(a, b), Lane(c, d))),)
    assert not any(found.metadata.columns.values())


def test_pwd_is_first_the_folder_in_which_the_run_was_started(read, tmp_path, monkeypatch):
    (start := tmp_path / "start").mkdir()
    (start / "a.fq").touch()
    monkeypatch.setenv(sheet.START_FOLDER, str(start))
    assert read("id,absolute-filepath\ns,$PWD/a.fq").samples[0].lanes == (Lane(start / "a.fq"),)


@pytest.mark.parametrize("direction", ["forward", "reverse"])
def test_reads_of_one_direction_are_single_end(read, tmp_path, direction):
    found = read(f"sample-id,absolute-filepath,direction\ns,a.fq,{direction}")
    assert found.samples[0].lanes == (Lane(tmp_path / "a.fq"),)


def test_a_direction_or_an_assembly_that_is_a_word_is_metadata(read):
    found = read("sample,fq1,direction,assembly\ns,a.fq,north,MEGAHIT\nt,b.fq,south,N/A")
    assert (list(found.metadata.columns), found.assemblies) == (["direction", "assembly"], {})


def test_assemblies_are_looked_at_only_on_request(read, tmp_path):
    (tmp_path / "sheet").write_text("sample,fq1,assembly\ns,a.fq,lost.fa")
    assert read_sheet(tmp_path / "sheet").assemblies == {}


def test_samples_may_share_an_assembly(read, tmp_path):
    (tmp_path / "x.fa").touch()
    (tmp_path / "link.fa").symlink_to("x.fa")
    found = read("sample,fq1,assembly\ns,a.fq,x.fa\ns,b.fq,\nt,c.fq,link.fa\nu,d.fq,NA")
    assert found.assemblies == dict.fromkeys("st", tmp_path / "x.fa")
    assert not found.metadata.columns


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "sample,fq1\ns,a.fq\ns,soft.fq",
            "line 3: fq1 'soft.fq' is the same file as .*a.fq, named",
        ),
        ("sample,fq1,fq2\ns,a.fq,hard.fq", "line 2: fq2 'hard.fq' is the same file"),
        ("sample,fq1\ns,ftp://example.org/a.fq", "is a web address"),
        ("sample,fq1,assembly\ns,a.fq,lost.fa", "line 2: assembly .*lost.fa does not exist"),
        ("sample,fq1,assembly\ns,a.fq,c.fq\ns,b.fq,d.fq", "line 3: a sample has one assembly"),
        ("id,absolute-filepath,direction\ns,a.fq,both", "line 2: direction must be forward or"),
        ("id,fq,direction\ns,a.fq,forward\nt,b.fq,reverse", "'s' has 1 forward and 0 reverse"),
    ],
)
def test_files_that_cannot_be_meant_are_refused(read, tmp_path, text, cause):
    (tmp_path / "soft.fq").symlink_to("a.fq")
    (tmp_path / "hard.fq").hardlink_to(tmp_path / "a.fq")
    with pytest.raises(InputError, match=cause):
        read(text)
