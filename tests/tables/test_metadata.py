import gzip

import openpyxl
import pytest

from geneloom.errors import InputError
from geneloom.formats.metadata import read_metadata, samples_where, spelled_like


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "file").write_text(text)
        return tmp_path / "file"

    return saved


@pytest.mark.parametrize(
    "text",
    [
        "sample\tsite\tdose\n007\tgut\t1.5\nNA\t\t1200\n",
        "#SampleID\tsite\tdose\n#q2:types\tcategorical\tnumeric\n007\tgut\t1.5\nNA\tNA\t1200\n",
        "Doses;;\n\nname;site;dose\n007;gut;1,5\nNA;;1.200\n",
        "name;site;dose\n007;gut;1,5\nNA;;1 200\n",
        'dose,Sample,site\n1.5,007,gut\n"1,200",NA,\n1.5,007,gut\n',
        '"site" "dose"\n"007" "gut" 1.5\n"NA" NA 1.2e3\n',
        ",site,dose\n007,gut,1.5\nNA,,1200\n",
        "sample,fq1,site,dose\n007,a.fq,gut,1.5\n007,b.fq,,\nNA,c.fq,,1200\n",
    ],
)
def test_metadata_reads_the_same_however_it_was_saved(saved, text):
    metadata = read_metadata(saved(text))
    assert metadata.names == ("007", "NA")
    assert sorted(metadata.columns) == ["dose", "site"]
    assert metadata.column("Site") == {"007": "gut"}
    assert metadata.numbers("site") is None
    assert metadata.numbers("dose") == {"007": 1.5, "NA": 1200}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sample\tdose\na\t1,200\nb\t3", "1,200 may stand for thousands or for decimals"),
        ("sample;dose\na;1.200\nb;3", "1.200 may stand for thousands or for decimals"),
        ("sample,dose\na,1\na,2", "line 3: 'a' is also on line 2"),
        ("sample,dose\na,1\nb,1,5\nc,2", "line 3: 3 cells under a header of 2"),
        ("sample,dose\na,1\n,2", "line 3: the row has no name"),
        ("sample,dose,dose\na,1,2", "two columns called 'dose'"),
        ("sample,doses\na,1", "no column 'dose'. Is it 'doses'"),
        ("a\nb\n", "two columns or more"),
    ],
)
def test_faults_name_their_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_metadata(saved(text)).numbers("dose")


def test_the_column_that_has_the_tables_samples_gives_the_names(saved):
    path = saved("Run,Sample Name,age\nSRR1,a,1\nSRR2,b,2\n")
    assert read_metadata(path).names == ("a", "b")
    assert read_metadata(path, {"SRR2"}).names == ("SRR1", "SRR2")


def test_a_compressed_file_and_a_workbook(tmp_path):
    (tmp_path / "a.tsv.gz").write_bytes(gzip.compress(b"id\tsite\ns\tgut\n"))
    book = openpyxl.Workbook()
    book.active.append(["id", "site"])
    book.active.append(["s", "gut"])
    book.save(tmp_path / "a.xlsx")
    for name in ("a.tsv.gz", "a.xlsx"):
        assert read_metadata(tmp_path / name).columns == {"site": {"s": "gut"}}


def test_one_stray_word_among_numbers_is_warned_of(saved, caplog):
    assert read_metadata(saved("sample,age\na,1\nb,2\nc,about 3")).numbers("age") is None
    assert "'about 3' is not a number" in caplog.text


@pytest.mark.parametrize("header", ['"",sample,age', "sample,age", "X,Sample Name,age"])
def test_a_titled_column_wins_over_row_numbers(saved, header):
    metadata = read_metadata(saved(header + "\n1,3,30\n2,1,10\n3,7,70\n"), {"1", "2", "3"})
    assert metadata.numbers("age") == {"3": 30, "1": 10, "7": 70}


@pytest.mark.parametrize(
    "word", ["missing", "Not collected", "not_applicable", "not\xa0provided", "missing: lab stock"]
)
def test_the_archives_words_for_a_missing_value(saved, word):
    metadata = read_metadata(saved(f"id\tage\na\t1\nb\t{word}\nc\trestricted access\n"))
    assert metadata.numbers("age") == {"a": 1}


def test_no_break_spaces_are_spaces(saved):
    metadata = read_metadata(saved("id,the\xa0diet\nS\xa01,high\xa0fat\xa0\nS 2,high fat\n"))
    assert metadata.columns == {"the diet": {"S 1": "high fat", "S 2": "high fat"}}


@pytest.mark.parametrize("reads", ["", ",fq1"])
def test_qiimes_types_make_numbers_labels(saved, reads):
    metadata = read_metadata(saved(f"id,cage,age{reads}\n#q2:types,Categorical,numeric\na,1,2\n"))
    assert metadata.categorical == {"cage"}
    assert (metadata.numbers("Cage"), metadata.numbers("age")) == (None, {"a": 2})


def test_a_name_takes_the_spelling_of_the_one_sample_that_is_like_it(saved):
    metadata = read_metadata(saved("id,x\ns1,1\nS 2,2\nS3,3\nS4.bam,4\nS5,5\nS6,6\n"))
    samples = ["S1", "S\xa02", "bams/S3.sorted.bam", "S4", "a/S5.bam", "b/S5.bam", "S6", "s6"]
    assert spelled_like(metadata, samples).names == (*samples[:4], "S5", "S6")


def test_qiimes_comment_rows_describe_no_sample(tmp_path):
    above = "# a\tnote\tabove\n" * 6
    rows = "#q2:types\tcategorical\tnumeric\n#\tplate 1\nS1\tgut\t5\n#\tplate 2\n#S9\tx\ty\tz\n"
    (tmp_path / "file").write_text(f"{above}sample-id\tsite\tph\n{rows}#2\tskin\t6\n")
    assert read_metadata(tmp_path / "file", {"S1", "#2"}).numbers("ph") == {"S1": 5, "#2": 6}
    assert read_metadata(tmp_path / "file").names == ("S1",)


def test_the_types_of_qiime_are_found_wherever_its_ids_stand(tmp_path):
    (tmp_path / "m.csv").write_text("day,sample-id\ncategorical,#q2:types\n1,S1\n2,S2\n")
    metadata = read_metadata(tmp_path / "m.csv")
    assert (metadata.names, metadata.numbers("day")) == (("S1", "S2"), None)


@pytest.mark.parametrize(
    ("rule", "names"), [("Site = GUT", "a"), ("site=gut,skin", "ac"), ("site=gut, left", "b")]
)
def test_commas_part_a_rules_values_unless_one_value_has_them(saved, rule, names):
    metadata = read_metadata(saved("id\tsite\na\tgut\nb\tgut, left\nc\tskin\n"))
    assert samples_where(metadata, "blanks", rule) == list(names)
