"""An amplicon study from raw pairs to its table, beside the vsearch chain where it is installed.

python benchmarks/amplicon.py [--soil] [--pairs N] [--method unoise] [--device gpu]
    [workflow] [table] [steps] [vsearch]
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from amplicon_study import GOLD, SOIL, Design, write_study
from geneloom.amplicon.files import catalogue_files, count_samples, dereplicate_samples
from geneloom.amplicon.options import AmpliconOptions
from geneloom.formats.sample_counts import SampleCounts
from geneloom.formats.sheet import read_sheet
from geneloom.kernels import Hardware
from geneloom.reads.options import ReadOptions
from harness import DATA, GENELOOM, made, row, table_total, timed


@contextmanager
def step(name: str) -> Iterator[None]:
    started, before = time.perf_counter(), os.times()
    yield
    cpu_seconds = sum(os.times()[:4]) - sum(before[:4])
    row(name, f"{time.perf_counter() - started:.2f} s, {cpu_seconds:.1f} CPU s")


def outcome(study: Path, catalogue: Path, counted: float) -> str:
    def sequences(path: Path) -> list[str]:
        return ["".join(r.split("\n")[1:]).upper() for r in path.read_text().split(">")[1:]]

    otus, truth = sequences(catalogue), set(sequences(study / "truth.fa"))
    exact = sum(otu in truth for otu in otus)
    return f"{len(otus):,} OTUs, {exact:,} of them true sequences; {counted:,.0f} reads counted"


def workflow(study: Path, out: Path, args: argparse.Namespace, until: str = "report") -> None:
    """The whole process, Snakemake included."""
    where = "--samples", study / "samples.tsv", "--out", out, "--until", until
    hardware = "--device", args.device, "--threads", args.threads
    command = "run", "--study", "amplicon", "--method", args.method
    cost = timed(*GENELOOM, *command, *where, *hardware, quiet=True)
    counted = table_total(out / "abundance/counts.tsv")
    row(
        f"geneloom run --until {until}",
        cost,
        outcome(study, out / "catalogue/catalogue.fa", counted),
    )
    for path in sorted((out / "benchmarks").rglob("*.tsv"), key=os.path.getmtime):
        job = path.relative_to(out / "benchmarks").with_suffix("")
        row(f"  {job}", f"{path.read_text().splitlines()[1].split()[0]} s")


def table(study: Path, out: Path, args: argparse.Namespace) -> None:
    """As far as the vsearch chain goes: no network and no report."""
    workflow(study, out, args, "abundance")


def steps(study: Path, out: Path, args: argparse.Namespace) -> None:
    """The three amplicon steps alone, in this process."""
    samples = read_sheet(study / "samples.tsv").samples
    options = AmpliconOptions(method=args.method)
    uniques, counts = (
        [out / f"{s.name}.{kind}" for s in samples] for kind in ("uniques", "counts")
    )
    with step("geneloom's steps"):
        hardware = Hardware(args.device, args.threads)
        with step("  merge, filter, dereplicate"):
            dereplicate_samples(samples, uniques, options, ReadOptions(), hardware)
        with step("  cluster, remove chimeras"):
            catalogue_files(uniques, out / "catalogue", options, hardware)
        with step("  count"):
            count_samples(uniques, out / "catalogue.fa", counts, options, hardware)
    counted = sum(SampleCounts.load(path).fate["counted"] for path in counts)
    row("geneloom's steps", outcome(study, out / "catalogue.fa", counted))


def vsearch(study: Path, out: Path, args: argparse.Namespace) -> None:
    """The fastest usual chain: samples are merged, filtered and dereplicated side by side, and
    only each one's distinct sequences are searched."""

    def run(words: str, *paths: Path, threads: int = args.threads) -> None:
        places = iter(paths)
        command = (next(places) if word == "{}" else word for word in words.split())
        timed("vsearch", *command, "--threads", threads, "--quiet", quiet=True)

    def prepare(name: str) -> Path:
        merged, filtered = out / f"{name}.fq", out / f"{name}.fa"
        mates = (study / f"{name}_{mate}.fq.gz" for mate in (1, 2))
        merge = "--fastq_mergepairs {} --reverse {} --fastq_allowmergestagger --fastq_maxdiffs 10"
        run(merge + " --fastqout {}", *mates, merged, threads=1)
        keep = "--fastq_filter {} --fastq_maxee 1 --fastq_maxns 0 --fastq_minlen 100 --fastaout {}"
        run(keep, merged, filtered, threads=1)
        derep = f"--derep_fulllength {{}} --sizeout --relabel {name}. --fasta_width 0 --output {{}}"
        run(derep, filtered, merged, threads=1)
        filtered.unlink()
        return merged

    names = [sample.name for sample in read_sheet(study / "samples.tsv").samples]
    reads, uniques, centroids, otus = (out / f"{n}.fa" for n in ("all", "u", "c", "catalogue"))
    with step("the vsearch chain"):
        with step("  merge, filter, dereplicate"), reads.open("wb") as file:
            pool = ThreadPoolExecutor(args.threads)
            file.writelines(path.read_bytes() for path in pool.map(prepare, names))
        with step("  pool"):
            derep = "--derep_fulllength {} --minuniquesize 2 --sizein --sizeout --output {}"
            run(derep + " --relabel U", reads, uniques)
        with step("  cluster"):
            by_size = "--cluster_size {} --id 0.97 --qmask none --sizein --sizeout --centroids {}"
            run(by_size, uniques, centroids)
        with step("  remove chimeras"):
            run("--uchime_denovo {} --nonchimeras {}", centroids, otus)
        with step("  count"):
            search = "--usearch_global {} --db {} --id 0.97 --sizein"
            search += " --qmask none --dbmask none --otutabout {}"
            run(search, reads, otus, out / "counts.tsv")
    row("the vsearch chain", outcome(study, otus, table_total(out / "counts.tsv")))


def main() -> None:
    jobs = {job.__name__: job for job in (workflow, table, steps, vsearch)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(jobs), help="or input, to only make it")
    parser.add_argument("--soil", action="store_true", help="tens of thousands of taxa")
    parser.add_argument("--pairs", type=int)
    parser.add_argument("--samples", type=int)
    parser.add_argument("--method", default="otus")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--gold", type=Path, default=GOLD)
    args = parser.parse_args()
    design = SOIL if args.soil else Design()
    pairs, samples = args.pairs or design.pairs, args.samples or design.samples
    make = partial(write_study, args.gold, replace(design, pairs=pairs, samples=samples))
    study = made(f"amplicon-{'soil-' * args.soil}{pairs}-{samples}", make)
    row(f"{pairs:,} pairs", f"{samples} samples", args.device, f"{args.threads} threads")
    for name in args.jobs:
        if name != "input" and (name != "vsearch" or shutil.which("vsearch")):
            with tempfile.TemporaryDirectory(dir=DATA) as out:
                jobs[name](study, Path(out), args)


if __name__ == "__main__":
    main()
