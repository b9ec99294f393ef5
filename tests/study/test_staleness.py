"""A rerun equals a fresh run. Stand-in jobs write the checksum of all that they were given."""

import hashlib
import json
import os
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from geneloom.files import write_json
from geneloom.study import checksums
from geneloom.study.checksums import Checksums
from geneloom.study.plan import Plan
from geneloom.study.receipts import Job, Receipts
from geneloom.study.record import warn_of_leftovers

FILES = {"genes.fa": "ACGT" * 2000, "a.fq": "@" * 6000, "b.fq": "@" * 7000, "c.fq": "@" * 8000}


def held(path):
    return [held(file) for file in sorted(path.iterdir())] if path.is_dir() else path.read_text()


class Project:
    def __init__(self, folder):
        self.folder, self.reads, self.has_bam, self.stages = folder, ["a.fq", "b.fq"], False, 6
        self.params = {"cluster": {}, "align": {}, "network": {}}
        folder.mkdir()
        for name, text in FILES.items():
            (folder / name).write_text(text)

    def jobs(self, out="out"):
        out, made, jobs = self.folder / out, {}, []

        def add(key, outputs, **inputs):
            inputs = {
                role: [str(self.folder / name if name in FILES else out / name) for name in names]
                for role, names in inputs.items()
            }
            params = {"revision": 1, **self.params.get(key.partition("/")[0], {})}
            outputs, receipt = [str(out / name) for name in outputs], f"{out}/receipts/{key}.json"
            job = Job(str(out), inputs, outputs, receipt, "", params)
            jobs.append(replace(job, makers={f: made[f] for f in job.files if f in made}))
            made.update(dict.fromkeys(outputs, receipt))

        add("cluster", ["catalogue.fa", "catalogue.uc"], genes=["genes.fa"])
        add("index", ["catalogue.index"], sequences=["catalogue.fa"])
        for batch, reads in enumerate(self.reads):
            outputs = [f"{batch}/counts", *[f"{batch}/alignments"] * self.has_bam]
            add(f"align/{batch}", outputs, reads=[reads], fm_index=["catalogue.index"], host=[])
        add("tabulate", ["counts.tsv"], counts=["0/counts", "1/counts"])
        add("network", ["network.tsv"], table=["counts.tsv"])
        return jobs[: self.stages]

    def plan(self, out="out", **how):
        return Plan(self.jobs(out), Checksums([self.folder / out / "seen.json"]), **how)

    def run(self, out="out", **how):
        """Return the stages that ran."""
        plan = self.plan(out, **how)
        jobs, sums = (
            [j for j in plan.jobs.values() if j.receipt in plan.to_run],
            plan.receipts.checksums,
        )
        for job in jobs:
            read = [held(Path(path)) for path in job.files]
            mark = hashlib.sha256(json.dumps([read, job.params]).encode()).hexdigest()
            for path in map(Path, job.outputs):
                write_json(path if path.suffix else path / "file", mark)
            receipts = Receipts(sums)
            marks = {"inputs": receipts.inputs(job), "outputs": receipts.outputs(job)}
            write_json(job.receipt, job.head | marks)
        write_json(self.folder / out / "seen.json", {"seen": sums.seen})
        return {job.stage for job in jobs}

    def results(self, out):
        return [held(Path(path)) for job in self.jobs(out) for path in job.outputs]

    def edit(self, name):
        """One byte near the start; the size and the date stay."""
        path = self.folder / name
        before, content = path.stat(), bytearray(path.read_bytes())
        content[5] = ord("A") if content[5] != ord("A") else ord("C")
        while path.stat().st_ctime_ns == before.st_ctime_ns:
            path.write_bytes(content)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def move(self, how, name):
        self.folder = Path(how(self.folder, self.folder.with_name(name)))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "ALWAYS_READ_BYTES", 6500)
    return Project(tmp_path / "project")


def change(project, rng, step):
    made = [path for path in sorted((project.folder / "out").rglob("*")) if path.is_file()]
    match rng.randrange(8):
        case 0:
            project.edit(rng.choice([*FILES]))
        case 1:
            project.params[rng.choice([*project.params])] = {"least": rng.choice([0.9, 0.95])}
        case 2:
            project.reads = rng.sample(["a.fq", "b.fq", "c.fq"], 2)
        case 3 if made:
            rng.choice(made).unlink()
        case 4 if made:
            rng.choice(made).write_text(rng.choice(["", "{}", "[1]", "damaged"]))
        case 5:
            project.move(rng.choice([shutil.move, shutil.copytree]), f"project{step}")
        case 6:
            project.stages = rng.choice([1, 5, 6, 6])
        case 7:
            project.has_bam = not project.has_bam


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_a_rerun_equals_a_fresh_run(project, seed):
    rng = random.Random(seed)
    for step in range(25):
        for part in range(rng.randint(1, 3)):
            change(project, rng, f"{step}-{part}")
        project.run()
        project.run("fresh")
        assert project.results("out") == project.results("fresh")
        assert not project.run()
        shutil.rmtree(project.folder / "fresh")


def test_nothing_is_done_twice(project):
    project.has_bam = True
    project.run()
    project.move(shutil.move, "moved")
    assert not project.run()
    project.move(shutil.copytree, "copied")
    (project.folder / "genes.fa").touch()
    project.has_bam = False
    assert not project.run()
    (project.folder / "out/catalogue.index").unlink()
    assert project.run() == {"index"}
    project.edit("b.fq")
    assert project.run() == {"align", "tabulate", "network"}


def test_a_file_that_is_untouched_is_read_once(project, monkeypatch):
    project.run()
    read, digest = [], checksums._sha256

    def _sha256(path):
        read.append(path)
        return digest(path)

    monkeypatch.setattr(checksums, "_sha256", _sha256)
    project.move(shutil.move, "moved")
    project.run()
    names = {Path(name).name for name in read}
    assert "a.fq" in names and not names & {"b.fq", "genes.fa"}


def test_an_option_that_a_receipt_lacks_is_at_its_default(project):
    project.params["cluster"] = {"cluster": {"identity": 0.9}}
    project.run()
    project.params["cluster"] = {"cluster": {"identity": 0.9, "coverage": 0.9}, "new": None}
    assert not project.run()
    # The new receipt differs from the one that later receipts quote.
    (project.folder / "out/catalogue.uc").unlink()
    assert "network" in project.run() and not project.run()
    project.params["cluster"] = {"cluster": {"identity": 0.9, "coverage": 0.8}}
    assert "cluster" in project.run()


def test_a_forced_job_and_one_that_may_not_mend_outdate_those_after_them(project):
    project.run()
    after = {"index", "align", "tabulate", "network"}
    assert project.run(forced=[project.jobs()[1].receipt]) == after
    (project.folder / "out/catalogue.index").unlink()
    assert project.run(may_mend=False) == after


def test_what_snakemake_is_told(project):
    project.run()
    cluster, index, align, _, tabulate, network = project.jobs()
    Path(index.outputs[0]).unlink()
    project.params["network"] = {"alpha": 0.05}
    plan = project.plan()
    inputs, ancient = plan.inputs(align, "trigger")
    assert inputs["fm_index"] == inputs["after"] == ["trigger"] and "trigger" in ancient
    inputs, ancient = plan.inputs(network, "trigger")
    assert inputs["after"] == ["trigger", tabulate.receipt] and not ancient
    # A job that Snakemake may start for a parent's rule needs its real inputs.
    assert align.receipt in project.plan(is_made=lambda path: path.endswith("a.fq")).to_run

    # A parent's file passes its changes on, whatever the dates say, and may be temporary.
    project.run()
    Path(cluster.receipt).touch()
    (project.folder / "genes.fa").unlink()
    assert cluster.receipt in project.plan().inputs(index, "trigger")[1]
    plan = project.plan(is_made=lambda path: path.endswith("genes.fa"))
    assert not plan.to_run and plan.inputs(cluster, "trigger")[1] == {"trigger"}
    assert cluster.receipt not in plan.inputs(index, "trigger")[1]


def test_what_an_earlier_run_left_is_named(tmp_path, caplog):
    current = ["catalogue/catalogue.fa", "abundance/groups/counts.tsv"]
    left = ["catalogue/catalogue.uc", "abundance/by_KO/counts.tsv", "network/a", "report.html"]
    for name in (*current, *left, "notes/mine.txt"):
        write_json(tmp_path / name, "")
    warn_of_leftovers(tmp_path, [tmp_path / name for name in current])
    named = "catalogue/catalogue.uc, abundance/by_KO, network, report.html"
    assert caplog.text.partition("up to date: ")[2].strip() == named


@pytest.mark.parametrize("size", [0, 63, 64, 65, 192, 200])
def test_an_input_is_known_by_its_sha256(tmp_path, monkeypatch, size):
    monkeypatch.setattr(checksums, "HASHED_BYTES", 64)
    (tmp_path / "input").write_bytes(content := random.Random(size).randbytes(size))
    mark = Checksums().of_input(tmp_path / "input")
    assert mark == f"{size}:{hashlib.sha256(content).hexdigest()}"
