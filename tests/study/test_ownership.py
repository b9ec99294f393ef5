"""Which files at a job's outputs are geneloom's, and which the user's."""

from pathlib import Path

import pytest

from geneloom.errors import InputError
from geneloom.files import atomic, write_json
from geneloom.study.checksums import Checksums
from geneloom.study.ownership import refuse_losses
from geneloom.study.plan import Plan
from geneloom.study.receipts import FORMAT, Job

TABLE, SAMPLE, OWN = "table.tsv", "counts/a.counts", "counts/notes.txt"
MARK = "4:3b8ba7c7"
RECEIPT, NOTE, LOG = "receipts/align.json", "logs/align.json", "logs/align.log"


@pytest.mark.parametrize(
    ("history", "foreign"),
    [
        ({}, [SAMPLE, TABLE]),
        ({LOG: "my own log"}, [LOG, SAMPLE, TABLE]),
        ({RECEIPT: {"format": FORMAT, "outputs": {TABLE: "other", SAMPLE: "other"}}}, []),
        ({LOG: ""}, []),  # of the first release
        ({"run.json": {"format": "geneloom run", "devices": {"align": ["CPU"]}}}, []),
        ({"run.json": {"format": "geneloom run", "devices": {"index": ["CPU"]}}}, [SAMPLE, TABLE]),
        ({"run.json": {"format": "geneloom run", "devices": {"count_amplicons": ["CPU"]}}}, []),
        ({NOTE: {"is_running": True, "outputs": {}}}, []),  # killed
        ({NOTE: {"peak_mb": 1, "outputs": {}}}, [SAMPLE, TABLE]),  # failed, and wrote nothing
        ({NOTE: {"peak_mb": 1, "outputs": {TABLE: MARK, SAMPLE: "other"}}}, [SAMPLE]),
        ({NOTE: {"peak_mb": 1, "outputs": {TABLE: "other"}}, RECEIPT: "damaged"}, [SAMPLE]),
    ],
)
@pytest.mark.parametrize("also", [[], [OWN]])
def test_only_what_a_job_wrote_may_be_replaced(tmp_path, history, foreign, also):
    for name, content in (dict.fromkeys([TABLE, SAMPLE, *also], "text") | history).items():
        with atomic(tmp_path / name) as file:
            file.write_text(content) if isinstance(content, str) else write_json(file, content)
    assert Checksums().of_result(tmp_path / TABLE) == MARK
    outputs = [str(tmp_path / name) for name in (TABLE, "counts")]
    job = Job(str(tmp_path), {}, outputs, f"{tmp_path}/{RECEIPT}", f"{tmp_path}/{LOG}", {})
    try:
        refuse_losses(Plan([job], Checksums()), [], tmp_path)
        named = []
    except InputError as error:
        named = [job.name(line.strip()) for line in str(error).splitlines()[1:-1]]
    assert sorted(named) == sorted(foreign + also)


def test_a_result_replaces_a_link(tmp_path):
    (tmp_path / "original").write_text("kept")
    (tmp_path / "link").symlink_to("original")
    write_json(tmp_path / "link", 1)
    assert [(tmp_path / name).read_text() for name in ("original", "link")] == ["kept", "1\n"]


def test_an_open_file_is_written_under_its_own_name(tmp_path):
    with (tmp_path / "out").open("w") as file:
        write_json(f"/dev/fd/{file.fileno()}", 1)
    assert Path(tmp_path, "out").read_text() == "1\n"
