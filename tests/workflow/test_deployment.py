"""The workflow away from its checkout: as a wheel, as a module, and on a scheduler."""

import gzip
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from geneloom.bundle import ROOT
from geneloom.driver import LIBRARY
from geneloom.kernels.cache import cache_folder
from geneloom.kernels.cpu import compiler
from runs import SNAKEMAKE, jobs_of, rows, run, start


def test_a_wheel_runs_without_the_checkout_or_a_home(small, tmp_path):
    pytest.importorskip("hatchling")
    start(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    words = ("--samples", small / "samples.tsv", "--genes", small / "genes.fa", "--device", "cpu")
    (tmp_path / "home").touch()  # no cache can be made in it
    paths = os.environ["PYTHONPATH"].replace(str(ROOT / "workflow/scripts"), str(tmp_path / "site"))
    env = os.environ | {"PYTHONPATH": paths, "GENELOOM_CACHE": str(cache_folder())}
    env["XDG_CACHE_HOME"] = str(tmp_path / "home/.cache")
    run(*words, cwd=tmp_path, env=env)
    assert len(rows(tmp_path / "results/abundance/counts.tsv")) == 241
    asked = "from geneloom.bundle import ROOT; print(ROOT)"
    assert start(sys.executable, "-c", asked, env=env) == f"{tmp_path}/site/geneloom/bundled\n"


def test_as_a_module_of_another_workflow(small, tmp_path):
    settings = {"genes": str(small / "genes.fa"), "until": "index", "out": "loom", "device": "cpu"}
    module = (
        f"module geneloom:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n"
        f"    config: {settings!r}\n    prefix: 'sub'\n\nuse rule * from geneloom"
    )
    own = "\n\nrule own:\n    output: touch('own')\n"
    (tmp_path / "Snakefile").write_text(f"{module} as loom_*{own}")
    printed = start(*SNAKEMAKE, "--cores", 2, "--scheduler", "greedy", "loom_all", cwd=tmp_path)
    assert {"loom_cluster", "loom_index", "loom_record_run", "loom_all"} <= set(jobs_of(printed))
    assert (tmp_path / "sub/loom/catalogue/catalogue.fa").read_text().count(">") == 240
    assert jobs_of(start(*SNAKEMAKE, "-n", "own", "loom_all", cwd=tmp_path)) == {"own": 1}
    assert jobs_of(start(*SNAKEMAKE, "-n", cwd=tmp_path)) == {"own": 1}

    # As snakedeploy writes it, with no rule of its own.
    (tmp_path / "Snakefile").write_text(module.replace("'sub'", "'other'") + "\n")
    assert "cluster" in jobs_of(start(*SNAKEMAKE, "-n", cwd=tmp_path))


def test_planning_needs_nothing_beyond_snakemake(small, tmp_path):
    """With --sdm conda, only the jobs have geneloom's dependencies."""
    absent = dict.fromkeys(["numpy", "isal", "Bio", "h5py", "pysam", "cupy"])
    settings = {"samples": f"{small}/samples.tsv", "genes": "genes.fa.gz", "groups": "bins.tsv"}
    (tmp_path / "bins.tsv").write_text(
        "gene\tbin\n" + (small / "genes.fa").read_text().split()[0][1:] + "\tb\n"
    )
    (tmp_path / "genes.fa.gz").write_bytes(gzip.compress((small / "genes.fa").read_bytes()))
    program = (
        f"import sys; sys.modules.update({absent}); from geneloom.study import process, study, "
        f"resources; made = study.Study({settings}, {{}}); made.check(); print(*made.batches)"
    )
    assert start(sys.executable, "-c", program, cwd=tmp_path) == "0001\n"


@pytest.mark.parametrize(
    ("words", "threads"),
    [
        ("--threads 16", [4, 4, 12, 12, 16]),
        ("--threads 16 --device cpu", [16] * 5),
        ("--threads 3", [3] * 5),
        ("--threads 8 -- --cores 64", [8] * 5),
    ],
)
def test_host_jobs_run_beside_those_of_a_gpu(small, tmp_path, words, threads):
    (tmp_path / "driver.cpp").touch()
    start(*compiler(), "-shared", "-o", tmp_path / LIBRARY, tmp_path / "driver.cpp")
    inputs = ("--samples", small / "samples.tsv", "--catalogue", small / "genes.fa")
    words = [*words.split(), *["--"] * ("--" not in words.split()), "-n"]
    env = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    printed = run(*inputs, "--out", tmp_path / "out", "--batch-size", 12, *words, env=env)
    jobs = re.findall(r"rule (?:\w+_catalogue|index|align):.*?threads: (\d+)", printed, re.DOTALL)
    assert sorted(map(int, jobs)) == threads
    assert re.search(r"rule index:\s+input: (\S+),", printed)[1] == str(small / "genes.fa")


def test_five_thousand_samples_make_few_jobs(small, tmp_path):
    for number in range(5000):
        (tmp_path / f"{number}.fq").touch()
    lines = (f"s{number}\t{number}.fq\n" for number in range(5000))
    (tmp_path / "sheet.tsv").write_text("".join(["sample\tfq1\n", *lines]))
    printed = run("--samples", "sheet.tsv", "--genes", small / "genes.fa", "--", "-n", cwd=tmp_path)
    assert sum(jobs_of(printed).values()) == 156 + 8


QUICK_SLURM = (
    *("--slurm-status-command", "squeue", "--retries", 0),
    *("--slurm-init-seconds-before-status-checks", 1, "--seconds-between-status-checks", 1),
)


@pytest.fixture
def slurm(shared, tmp_path_factory):
    """The environment of a one-node Slurm with two fake GPUs."""
    pytest.importorskip("snakemake_executor_plugin_slurm")
    if os.geteuid() or not Path("/usr/sbin/slurmctld").exists() or not shutil.which("ip"):
        pytest.skip("needs Slurm's daemons, and root")
    folder = Path(f"/tmp/geneloom-slurm-{os.getpid()}")  # munge wants a path that all may read
    env = os.environ | {"LOCAL_SLURM_DIR": str(folder)}
    script = shared / "bench/local-slurm.sh"
    subprocess.run([script, "start"], env=env, check=True, stdout=subprocess.DEVNULL)
    yield env | {"PATH": f"{folder}/bin:{env['PATH']}"}
    subprocess.run([script, "stop"], env=env, check=True)


@pytest.mark.parametrize(
    ("profile", "asked"), [("slurm", "TresPerJob"), ("slurm-gres", "TresPerNode")]
)
def test_on_slurm(slurm, small, tmp_path, profile, asked):
    run(
        *("--genes", small / "genes.fa", "--until", "catalogue", "--out", tmp_path),
        *("--threads", 2, "--profile", profile),
        *("--", *QUICK_SLURM),
        env=slurm,
        timeout=300,
    )
    assert len(rows(tmp_path / "catalogue/genes.tsv")) > 200
    given = {}
    for line in start("scontrol", "--oneliner", "show", "job", env=slurm).splitlines():
        job = dict(field.split("=", 1) for field in line.split() if "=" in field)
        given[job["Comment"].removeprefix("rule_")] = job
    assert set(given) == {"cluster", "describe_catalogue"}
    for rule, job in given.items():
        assert (job["JobState"], job["NumCPUs"]) == ("COMPLETED", "2")
        assert job["Partition"] == ("gpu" if rule == "cluster" else "cpu")
        assert job.get(asked) == ("gres:gpu:1" if rule == "cluster" else None)
    assert given["cluster"]["TimeLimit"] == "00:15:00"
    assert re.search("using the GPU|since no GPU", (tmp_path / "logs/cluster.log").read_text())


def test_genomes_share_their_threads_on_slurm(slurm, small, tmp_path):
    genes = (small / "genes.fa").read_text().split(">")[1:]
    for number in range(2):
        (tmp_path / f"{number}.fa").write_text(">".join(["", *genes[number::2]]))
    words = ("--contigs", "0.fa", "1.fa", "--until", "catalogue", "--threads", 2)
    run(*words, "--profile", "slurm", "--", *QUICK_SLURM, cwd=tmp_path, env=slurm, timeout=300)
    jobs = start("scontrol", "--oneliner", "show", "job", env=slurm)
    assert re.findall(r"COMPLETED.*NumCPUs=(\d+).*rule_call_genes", jobs) == ["1", "1"]


def test_a_profile_given_to_snakemake_finds_its_own_files(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text("dry-run: true\ncores: 1\n")
    (tmp_path / "table.tsv").touch()
    printed = run("--table", "table.tsv", "--", "--profile", "site", cwd=tmp_path)
    assert str(tmp_path / "site") in printed and jobs_of(printed)["network"] == 1
