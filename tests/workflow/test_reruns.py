"""Nothing is lost, and nothing is done twice."""

import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from runs import GENELOOM, jobs_of, results, rows, run

pytestmark = pytest.mark.xdist_group("reruns")
ALWAYS = {"record_run": 1, "report": 1}


@pytest.fixture(scope="module")
def words(small):
    return (
        *("--samples", small / "samples.tsv", "--genes", small / "genes.fa", "--device", "cpu"),
        *("--batch-size", 12, "--bam"),
    )


@pytest.fixture(scope="module")
def undisturbed(words, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    run(*words, "--out", out)
    assert (out / "alignments/S024.bam").stat().st_size > 10_000
    return out


NETWORK = {"network": 1, "sum_groups": 1, **ALWAYS}
AFTER_COUNTS = {"tabulate": 1, "link_alignments": 1, **NETWORK}
CATALOGUE = {"cluster": 1, "describe_catalogue": 1, "index": 1}


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        (("--device", "gpu", "--threads", 1, "--memory-mb", 900, "--batch-size", 5), {}),
        (("--set", "network.alpha=0.05"), NETWORK),
        (("--set", "count.min_identity=0.9"), {"align": 2, **AFTER_COUNTS}),
        (("--set", "cluster.identity=0.9"), {**CATALOGUE, "align": 2, **AFTER_COUNTS}),
    ],
)
def test_a_change_reruns_what_it_affects(words, undisturbed, change, jobs):
    assert jobs_of(run(*words, *change, "--out", undisturbed, "--", "--dry-run")) == jobs


def test_a_new_sample_realigns_no_other(words, small, undisturbed, tmp_path):
    out = shutil.copytree(undisturbed, tmp_path / "out", symlinks=True)
    header, *lines = (
        (small / "samples.tsv").read_text().replace("reads/", f"{small}/reads/").splitlines()
    )
    copies = [shutil.copy(file, tmp_path) for file in lines[0].split("\t")[1:3]]
    (tmp_path / "more.tsv").write_text("\n".join([header, "\t".join(["new", *copies]), *lines]))
    printed = run(*words, "--samples", tmp_path / "more.tsv", "--out", out, "--verbose")
    assert jobs_of(printed) == {"align": 1, **AFTER_COUNTS}
    before, after = (rows(folder / "abundance/counts.tsv") for folder in (undisturbed, out))
    assert after[0][1] == "new" and all(row[1] == row[2] for row in after[1:])
    assert [[row[0], *row[2:]] for row in after] == before


def test_killed_and_starved_runs_end_in_the_same_bytes(words, undisturbed, tmp_path):
    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    expected, rng = results(undisturbed), random.Random(1)

    def no_result_is_half_written():
        for name, content in results(tmp_path).items():
            assert ".partial-" in name or content == expected[name], name

    assert "File too large" in run(*words, "--out", tmp_path, succeeds=False, preexec_fn=full_disk)
    no_result_is_half_written()
    command = [*GENELOOM, "run", *map(str, words), "--out", tmp_path]
    for sign in ("logs/index.log", "batches/000?/members.json", "logs/network.log"):
        with subprocess.Popen(
            command, stderr=subprocess.DEVNULL, start_new_session=True
        ) as process:
            while not any(tmp_path.glob(sign)):
                assert process.poll() is None
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.3))
            os.killpg(process.pid, signal.SIGKILL)
        no_result_is_half_written()
    run(*words, "--out", tmp_path, "--threads", 1)
    assert results(tmp_path) == expected


def test_a_deleted_index_realigns_nothing_though_it_is_cut_anew(words, undisturbed, tmp_path):
    out = shutil.copytree(undisturbed, tmp_path / "out", symlinks=True)
    index = "index/catalogue.index"
    (out / index).unlink()
    forced = run(*words, "--out", out, "--", "-n", "--forcerun", "align")
    assert re.search(f"rule align:\\s+input: .*{index}", forced)
    printed = run(*words, "--out", out, "--memory-mb", 1, "--until", "index", "--verbose")
    assert jobs_of(printed) == {"index": 1, "record_run": 1}
    assert (out / index).read_bytes() != (undisturbed / index).read_bytes()
    assert jobs_of(run(*words, "--out", out, "--", "-n")) == ALWAYS

    (out / index).unlink()
    (out / "abundance/counts.tsv").unlink()
    printed = run(*words, "--out", out, "--verbose")
    assert jobs_of(printed) == {"index": 1, "tabulate": 1, **ALWAYS}
    assert results(out) == results(undisturbed)


def test_a_copy_without_snakemakes_notes_heeds_changes_and_mends_itself(
    words, undisturbed, tmp_path
):
    out = tmp_path / "copy"
    shutil.copytree(undisturbed, out, symlinks=True, ignore=shutil.ignore_patterns(".snakemake"))
    (out / "config").mkdir()
    (out / "config/config.yaml").write_text("cluster: {identity: 0.8}\n")
    (out / "logs/index.json").write_text("")
    assert jobs_of(run(*words, "--out", out, "--", "-n")) == {}

    # The network must follow the cluster job, though the jobs between them are current.
    (out / "catalogue/catalogue.clstr").unlink()
    (out / "batches/0002/counts/S020.counts").write_bytes(b"damaged")
    printed = run(*words, "--out", out, "--set", "network.alpha=0.02", "--verbose")
    assert jobs_of(printed) == {"cluster": 1, "align": 1, **NETWORK}
    assert json.loads((out / "network/network.json").read_text())["options"]["alpha"] == 0.02
    expected, found = results(undisturbed), results(out)
    assert all(
        found[name] == expected[name]
        for name in expected
        if not {"network", "receipts"} & {*name.split("/")}
    )


def test_a_terminated_run_leaves_no_process_and_no_partial_file(words, tmp_path):
    command = [*GENELOOM, "run", *map(str, words), "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        while not any(tmp_path.glob("batches/000?/members.json")):
            assert process.poll() is None
            time.sleep(0.01)
        family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert not psutil.wait_procs(family, timeout=20)[1]
    assert not (tmp_path / "abundance/counts.tsv").exists()
    assert not list(tmp_path.rglob(".partial-*"))
