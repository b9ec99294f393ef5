import pytest

from geneloom.errors import InputError
from geneloom.study.study import Study


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "genes.fa").write_text(">g\nACGT\n")
    (tmp_path / "a.fq").touch()
    (tmp_path / "sheet.tsv").write_text("sample\tfq1\tkind\nMock\ta.fq\tblank\n")
    return lambda **keys: Study({"samples": "sheet.tsv", "genes": "genes.fa", **keys}, {}).check()


def test_what_to_leave_out_is_checked_before_any_job(check):
    check(network={"leave_out": ["Mock", "Kind = blank"]})
    with pytest.raises(InputError, match="Is it 'Mock'"):
        check(network={"leave_out": "Mok"})
    with pytest.raises(InputError, match="no column 'group'"):
        check(network={"leave_out": "group=blank"})


def test_a_shotgun_study_needs_sequences(check):
    with pytest.raises(InputError, match="genomes or catalogue, or a column `assembly`"):
        check(genes=None)


def test_a_rank_needs_lineages(check):
    with pytest.raises(InputError, match="--taxonomy REFERENCE or --annotations"):
        check(network={"rank": "genus"})


def test_an_assembly_reached_by_two_paths_is_refused(check, tmp_path):
    (tmp_path / "link.fa").symlink_to("genes.fa")
    with pytest.raises(InputError, match="twice"):
        check(genes=None, contigs=["genes.fa", "link.fa"])
