"""No file of the user's is lost, and no stale result is kept."""

import json
import os
import shutil
import time

import pytest

from geneloom.bundle import ROOT
from guards.studies import Draws, write_fasta
from runs import GENELOOM, SNAKEMAKE, jobs_of, results, run, start

pytestmark = pytest.mark.xdist_group("safety")
WORDS = (
    "--samples",
    "samples.tsv",
    "--genes",
    "genes.fa",
    "--until",
    "abundance",
    "--device",
    "cpu",
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("finished"), Draws(1)
    write_fasta(folder / "genes.fa", genes := {f"g{n}": draw.bases(600) for n in range(6)})
    (folder / "a.fq").write_text(f"@r\n{genes['g2'][:100]}\n+\n{'I' * 100}\n")
    (folder / "samples.tsv").write_text("sample\tfq1\na\ta.fq\n")
    run(*WORDS, cwd=folder)
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def planned(study, *words):
    return jobs_of(run(*WORDS, "--", "-n", *words, cwd=study)).keys() - {"record_run"}


def test_the_users_files_are_named_before_any_job(study):
    own = ["report.html", "logs/network.log", "batches/0001/counts/.notes"]
    for name in own:
        (study / "results" / name).write_text("mine")
    printed = run(*WORDS, "--until", "report", "--min-identity", 0.9, cwd=study, succeeds=False)
    assert all(f"results/{name}\n" in printed for name in own) and "[1/" not in printed
    assert all((study / "results" / name).read_text() == "mine" for name in own)


def test_the_demo_keeps_a_users_sheet(tmp_path):
    (tmp_path / "demo/demo").mkdir(parents=True)
    (tmp_path / "demo/demo/samples.tsv").write_text("mine")
    assert "demo/samples.tsv" in start(*GENELOOM, "demo", cwd=tmp_path, succeeds=False)


def test_reads_inside_a_folder_of_outputs_are_refused(study):
    (study / "a.fq").rename(study / "results/batches/0001/counts/a.fa")
    (study / "samples.tsv").write_text("sample\tfq1\na\tresults/batches/0001/counts/a.fa\n")
    assert "would replace the input" in run(*WORDS, cwd=study, succeeds=False)


def test_a_copy_of_links_uses_the_original_and_leaves_it_alone(finished, study):
    def everything(folder):
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = everything(finished)
    shutil.rmtree(study / "results")
    shutil.copytree(finished / "results", study / "results", copy_function=os.symlink)
    printed = run(*WORDS, "--min-identity", 0.9, "--verbose", cwd=study)
    assert jobs_of(printed).keys() == {"align", "tabulate", "record_run"}
    assert everything(finished) == before


@pytest.mark.parametrize(
    ("result", "edited", "fault"),
    [
        ("catalogue.fa", "genes.fa", "genes.fa changed while cluster read it"),
        ("cluster.json", "results/catalogue/catalogue.fa", "has changed since it was made"),
    ],
)
def test_a_file_that_changes_during_a_run_leaves_nothing_stale(study, result, edited, fault):
    (study / "sitecustomize.py").write_text(
        "import sys\n"
        "def hook(event, args):\n"
        f"    if event == 'os.rename' and str(args[1]).endswith('/{result}'):\n"
        f"        open('{study / edited}', 'a').write('>new\\n{'ACCGT' * 40}\\n')\n"
        "sys.addaudithook(hook)\n"
    )
    env = os.environ | {"PYTHONPATH": f"{study}:{os.environ['PYTHONPATH']}"}
    assert fault in run(*WORDS, "--identity", 0.9, cwd=study, env=env, succeeds=False)
    assert planned(study, "--until", "index") == {"cluster", "index"}


def test_snakemakes_own_flags(finished, study):
    assert planned(study, "--forcerun", "index") == {"index", "align", "tabulate"}
    assert planned(study, "--forcerun", "abundance/counts.biom") == {"tabulate"}
    assert "--touch has no effect" in run(*WORDS, "--", "--touch", cwd=study, succeeds=False)
    (own := study / "results/batches/0001/counts/mine").mkdir()
    assert str(own) in run(*WORDS, "--", "--delete-all-output", cwd=study, succeeds=False)
    own.rmdir()
    run(*WORDS, "--", "--delete-all-output", cwd=study)
    assert [*results(study / "results")] == ["batches/0001/members.json"]


def test_results_dated_in_the_future_are_made_again_like_any_others(study):
    later = time.time() + 86_400
    for path in study.glob("results/**/*"):
        os.utime(path, (later, later))
    printed = run(*WORDS, "--min-identity", 0.9, "--verbose", cwd=study)
    assert jobs_of(printed).keys() == {"align", "tabulate", "record_run"}


def test_an_input_dated_in_the_future_is_refused_before_any_result_is_lost(study):
    before, later = results(study / "results"), time.time() + 86_400
    os.utime(study / "a.fq", (later, later))
    printed = run(*WORDS, "--min-identity", 0.9, cwd=study, succeeds=False)
    assert "a.fq is dated in the future" in printed
    assert results(study / "results") == before


def test_results_that_a_partial_run_left_stale_are_not_announced(study):
    printed = run(*WORDS, "--min-identity", 0.9, "--", "--until", "index", cwd=study)
    assert "Results in" not in printed


def test_what_only_an_earlier_releases_receipt_listed_stays_ours(study):
    run(*WORDS, "--bam", "--", "--until", "align", cwd=study)
    (study / "results/logs/align/0001.json").write_text('{"peak_mb": 1}')
    run(*WORDS, "--min-identity", 0.9, "--", "--until", "align", cwd=study)
    assert "align" in jobs_of(run(*WORDS, "--bam", "--", "-n", cwd=study))


def test_a_profile_in_the_environment(study):
    def threads(text):
        (study / "site/config.yaml").write_text(text)
        env = os.environ | {"SNAKEMAKE_PROFILE": "site"}
        return run(*WORDS, "--threads", 14, "--", "-n", "-R", "tabulate", cwd=study, env=env)

    (study / "site").mkdir()
    assert "threads: 13" in threads("cores: 13\n")
    assert "threads: 14" in threads("keep-going: true\n")


def test_the_record_has_the_versions_that_the_jobs_imported(study):
    note = study / "results/logs/cluster.json"
    said = json.loads(note.read_text())
    note.write_text(json.dumps(said | {"versions": {"numpy": "1.0"}}))
    run(*WORDS, cwd=study)
    versions = json.loads((study / "results/run.json").read_text())["versions"]
    assert versions["numpy"] == f"1.0, {said['versions']['numpy']}"


def test_an_index_in_the_csi_format_is_linked(study):
    (study / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'import serve' in sys.orig_argv[-1]:\n"
        "    from geneloom.formats.sam import bam_index\n"
        "    bam_index.LONGEST_FOR_BAI = 100\n"
    )
    env = os.environ | {"PYTHONPATH": f"{study}:{os.environ['PYTHONPATH']}"}
    assert "no part of this run" not in run(*WORDS, "--bam", cwd=study, env=env)
    link = study / "results/alignments/a.bam.csi"
    assert link.samefile(study / "results/batches/0001/alignments/a.bam.csi")
    assert link.samefile(link.with_suffix(".bai"))


@pytest.mark.parametrize("server_lives", [True, False])
def test_jobs_are_forked_from_one_server_or_start_without_it(finished, study, server_lives):
    (study / "sitecustomize.py").write_text(
        "import os, sys\n"
        "is_server, is_script = 'import serve' in sys.orig_argv[-1], sys.argv[0].endswith('.py')\n"
        f"open('{study}/started', 'a').write('server ' * is_server + 'script ' * is_script)\n"
        f"if is_server and not {server_lives}: os._exit(1)\n"
    )
    env = os.environ | {"PYTHONPATH": f"{study}:{os.environ['PYTHONPATH']}"}
    run(*WORDS, "--threads", 4, "--", "--forcerun", "tabulate", cwd=study, env=env)
    assert (study / "started").read_text() == "server " + "script " * 2 * (not server_lives)
    assert results(study / "results") == results(finished / "results")


@pytest.mark.parametrize(("snakefile", "started"), [(ROOT / "Snakefile", "server "), ("own", "")])
def test_snakemake_itself_forks_only_for_our_snakefile(study, snakefile, started):
    (study / "own").write_text(f"include: '{ROOT}/workflow/Snakefile'\n")
    (study / "sitecustomize.py").write_text(
        "import sys\n"
        f"open('{study}/started', 'a').write('server ' * ('import serve' in sys.orig_argv[-1]))\n"
    )
    env = os.environ | {"PYTHONPATH": f"{study}:{os.environ['PYTHONPATH']}"}
    config = "samples=samples.tsv", "genes=genes.fa", "until=catalogue", "device=cpu", "out=other"
    words = "all", "--snakefile", snakefile, "--cores", 1, "--scheduler", "greedy"
    start(*SNAKEMAKE, *words, "--config", *config, cwd=study, env=env)
    assert (study / "started").read_text() == started
    assert (study / "other/catalogue/catalogue.fa").exists()
