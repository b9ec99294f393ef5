"""Odd names, empty samples and broken files, through the whole workflow."""

import csv
import shutil

from geneloom.formats.names import SPREADSHEET
from runs import rows, run

NAMES = ["007", "NA", "gut ré 1", "../up", "=1+1", "{batch}", "$(touch x);`id`", "<b>bold</b>"]


def test_names_and_paths_stay_text(small, tmp_path):
    folder = tmp_path / "my study $HOME 'é'"
    folder.mkdir()
    lines = [(name, f"a $(b) ;{at}.fq.gz") for at, name in enumerate(NAMES)]
    for _, file in lines:
        shutil.copy(small / "reads/S001_R1.fq.gz", folder / file)
    shutil.copy(small / "genes.fa", folder)
    (folder / "empty.fq").touch()
    with (folder / "sheet.csv").open("w", encoding="utf-8-sig", newline="") as sheet:
        csv.writer(sheet).writerows([("Sample", "FASTQ_1"), *lines, (), ("blank", "empty.fq")])
    out = folder / "out {x}"
    printed = run("--samples", "sheet.csv", "--catalogue", "genes.fa", "--out", out, cwd=folder)

    header, *table = rows(out / "abundance/counts.tsv")
    assert [SPREADSHEET.decode(name) for name in header[1:]] == [*NAMES, "blank"]
    assert "=1+1" not in header and "<b>bold" not in (out / "report.html").read_text()
    sums = [sum(float(row[at]) for row in table) for at in range(1, len(header))]
    assert sums[0] > 500 and sums == [sums[0]] * len(NAMES) + [0]
    assert any("warning" in line and "blank" in line for line in printed.splitlines())
    assert len(list(folder.iterdir())) == 4 + len(NAMES) and not list(tmp_path.rglob("x"))


def test_a_failed_job_shows_its_cause_last(small, tmp_path):
    (tmp_path / "cut.fq.gz").write_bytes((small / "reads/S001_R1.fq.gz").read_bytes()[:-500])
    (tmp_path / "sheet.tsv").write_text("sample\tfq1\na\tcut.fq.gz\n")
    words = ("--samples", "sheet.tsv", "--catalogue", small / "genes.fa", "--device", "cpu")
    printed = run(*words, cwd=tmp_path, succeeds=False)
    assert "cut.fq.gz" in "".join(printed.splitlines()[-8:])
    assert not (tmp_path / "results/abundance/counts.tsv").exists()


def test_faults_show_before_any_job(small, tmp_path):
    (tmp_path / "sheet.tsv").write_text("sample\tfq1\na\tgone.fq\n\tlost.fq\n")
    printed = run(
        "--samples", "sheet.tsv", "--genes", small / "genes.fa", cwd=tmp_path, succeeds=False
    )
    assert all(part in printed for part in ("gone.fq", "lost.fq", "sample is empty"))
    words = ("--samples", small / "samples.tsv", "--genes", small / "genes.fa")
    printed = run(*words, "--set", "network.covariates=[day]", cwd=tmp_path, succeeds=False)
    assert "has no column 'day'" in printed
    shutil.copy(small / "genes.fa", tmp_path / "{a}.fa")
    assert "holds a brace" in run(
        "--genes", "{a}.fa", "--until", "index", cwd=tmp_path, succeeds=False
    )
    assert not (tmp_path / "results").exists()
