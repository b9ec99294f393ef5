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


@pytest.mark.parametrize(
    ("params", "fault"),
    [
        ({"counting": {"min_identiy": 0.9}}, "count.min_identiy is not a key"),
        ({"network": {"alpha": 5}}, "alpha must be"),
        ({"network": {"separating_sets": True}}, "decides which files are made"),
        ({"sam": {"sort": False}}, "decides which files are made"),
    ],
)
def test_a_parents_params_are_checked_before_any_job(params, fault):
    study = Study({"bam": True}, {})
    study.check_params("stage", {"revision": 1, "network": {"alpha": 0.05}})
    with pytest.raises(InputError, match=fault):
        study.check_params("stage", params)
