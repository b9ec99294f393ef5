"""Which files at a job's outputs are geneloom's, and which the user's."""

import os
from pathlib import Path

import pytest

from geneloom.errors import InputError
from geneloom.files import atomic, remove_partials, write_json
from geneloom.study.checksums import Checksums
from geneloom.study.ownership import refuse_losses
from geneloom.study.plan import Plan
from geneloom.study.receipts import FORMAT, Job

TABLE, SAMPLE, OWN = "table.tsv", "counts/a.counts", "counts/mine.fa"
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
        ({NOTE: {"unfinished": [TABLE, "counts"], "outputs": {}}}, []),  # killed
        ({NOTE: {"unfinished": ["counts"], "outputs": {}}}, [TABLE]),  # with other options
        ({"logs/other.json": {"unfinished": ["*.tsv"], "outputs": {}}}, [SAMPLE]),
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
    assert refused(tmp_path) == sorted(foreign + also)


def refused(out, outputs=(TABLE, "counts")):
    outputs = [str(out / name) for name in outputs]
    job = Job(str(out), {}, outputs, f"{out}/{RECEIPT}", f"{out}/{LOG}", {})
    try:
        refuse_losses(Plan([job], Checksums()), [], out)
    except InputError as error:
        return sorted(job.name(line.strip()) for line in str(error).splitlines()[1:-1])
    return []


def test_what_is_newer_than_an_earlier_releases_receipt_and_not_in_it_is_the_users(tmp_path):
    write_json(tmp_path / RECEIPT, {"format": FORMAT, "outputs": {"bams/a.bam": MARK}})
    own = ["alignments/a.sorted.bam", TABLE]
    for name in own:
        write_json(tmp_path / name, 1)
    os.utime(tmp_path / RECEIPT, (1, 1))
    assert refused(tmp_path, [TABLE, "alignments"]) == own
    for name in own:
        os.utime(tmp_path / name, (0, 0))
    assert not refused(tmp_path, [TABLE, "alignments"])


@pytest.mark.parametrize("name", ["network", "logs"])
def test_a_file_where_a_folder_is_needed_is_named(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert refused(tmp_path, ["network/deep/network.tsv"]) == [name]


def test_a_killed_jobs_copies_of_genomes_are_ours(tmp_path):
    write_json(tmp_path / NOTE, {"unfinished": ["copies"], "outputs": {}})
    for name in ("a.fna.gz", "b.gbk", "notes.txt"):
        write_json(tmp_path / "copies" / name, 1)
    assert refused(tmp_path, ["copies"]) == ["copies/notes.txt"]


def test_what_a_killed_job_began_is_removed(tmp_path):
    names = ["parts/.partial-12345678-part-1.biom", "parts/part-1.biom"]
    for name in names:
        write_json(tmp_path / name, 1)
    remove_partials(tmp_path, "parts/part-*.biom")
    assert [(tmp_path / name).exists() for name in names] == [False, True]


def test_a_result_replaces_a_link(tmp_path):
    (tmp_path / "original").write_text("kept")
    (tmp_path / "link").symlink_to("original")
    write_json(tmp_path / "link", 1)
    assert [(tmp_path / name).read_text() for name in ("original", "link")] == ["kept", "1\n"]


def test_an_open_file_is_written_under_its_own_name(tmp_path):
    with (tmp_path / "out").open("w") as file:
        write_json(f"/dev/fd/{file.fileno()}", 1)
    assert Path(tmp_path, "out").read_text() == "1\n"
