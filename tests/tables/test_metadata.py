import gzip

import pytest

from geneloom.errors import InputError
from geneloom.formats.metadata import read_annotations, read_metadata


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


def test_a_compressed_file(tmp_path):
    (tmp_path / "bins.tsv.gz").write_bytes(gzip.compress(b"gene\tbin\ng1\tb1\n"))
    assert read_annotations(tmp_path / "bins.tsv.gz", {"g1"}).columns == {"bin": {"g1": "b1"}}


def test_one_stray_word_among_numbers_is_warned_of(saved, caplog):
    assert read_metadata(saved("sample,age\na,1\nb,2\nc,about 3")).numbers("age") is None
    assert "'about 3' is not a number" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "gene\tbin\ng1\ta;b\n%3Dg2\tc;d\n",
        "g1\ta;b\n=g2\tc;d\n",
        "# made by a binner\ng1,a;b\n=g2,c;d\n",
        "bin,gene\na;b,g1\nc;d,=g2\n",
        "## version 2\n#query\tbin\ng1\ta;b\n=g2\tc;d\n## 2 queries\n",
    ],
)
def test_annotations_need_no_header_and_no_order_of_columns(saved, text):
    annotations = read_annotations(saved(text), {"g1", "=g2"})
    assert list(annotations.columns.values()) == [{"g1": "a;b", "=g2": "c;d"}]
