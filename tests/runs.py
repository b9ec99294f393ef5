"""Starting whole runs, and reading what they wrote."""

import re
import subprocess
import sys

from geneloom.bundle import ROOT

GENELOOM = (sys.executable, "-m", "geneloom")
SNAKEMAKE = (sys.executable, "-m", "snakemake")
# These hold times, or name the device.
VARYING = (".snakemake", "logs", "benchmarks", "report.html", "run.json")


def start(*words, succeeds=True, **options):
    """Return what the command printed."""
    done = subprocess.run(
        [*map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    assert "Traceback" not in done.stdout, done.stdout[-6000:]
    return done.stdout


def run(*words, **options):
    return start(*GENELOOM, "run", *words, **options)


def jobs_of(printed):
    """How many jobs of each rule Snakemake planned."""
    stats = printed.partition("Job stats:")[2].partition("\ntotal")[0]
    jobs = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", stats, re.MULTILINE)}
    return {rule: count for rule, count in jobs.items() if rule not in ("all", "default")}


def rule_texts():
    """Each stage's rule, as it is written."""
    text = "".join(path.read_text() for path in sorted(ROOT.glob("workflow/rules/*.smk")))
    rules = dict(re.findall(r"^rule (\w+):\n((?: .*\n)+)", text, re.MULTILINE))
    return {name: body for name, body in rules.items() if name != "all"}


def results(out):
    files = (path for path in sorted(out.rglob("*")) if path.is_file())
    named = {str(path.relative_to(out)): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if not name.startswith(VARYING)}


def rows(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]


def total(out, only=""):
    table = rows(out / "abundance/counts.tsv")[1:]
    return sum(float(count) for name, *counts in table if only in name for count in counts)
