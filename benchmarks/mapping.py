"""Whole `geneloom align` processes, beside the peers that are installed.

python benchmarks/mapping.py [--device gpu] [--pairs 2000000] [counts bam sorted ... peers]
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from isal import igzip

from harness import GENELOOM, Cost, genes, made, median_cost, reads, row, timed

JOBS = ("counts", "bam", "sorted", "samtools", "depths", "eight", "member", "sam", "peers")
TARGETS = {"counts": "3 s", "bam": "4.3 s", "eight": "10 M reads/s, 8,000 MB", "member": "3 s"}
TARGETS["sorted"] = "9 s and 60 CPU s, for 10 million pairs"
SAMTOOLS_SORT = (sys.executable, "-c", "import pysam, sys; pysam.sort(*sys.argv[1:])")


def index(device: str) -> Path:
    command = (*GENELOOM, "index", genes(), "--device", device, "--out")
    return made("genes-200000.index", lambda path: timed(*command, path))


def one_member(source: Path) -> Path:
    """The same reads as one gzip member, which cannot be inflated in parallel."""

    def recompress(path: Path) -> None:
        with igzip.open(source) as text, igzip.open(path, "wb", compresslevel=2) as out:
            shutil.copyfileobj(text, out, 1 << 20)

    return made(f"one-member-{source.name}", recompress)


def write_copies(sheet: Path, mates: tuple[Path, Path], samples: int) -> None:
    """A sheet of samples that each have a copy of these reads."""
    lines = ["sample\tfq1\tfq2\n"]
    for number in range(samples):
        copies = (shutil.copy(mate, sheet.with_name(f"{number}-{mate.name}")) for mate in mates)
        lines.append("s{}\t{}\t{}\n".format(number, *copies))
    sheet.write_text("".join(lines))


def report(job: str, cost: Cost, count: int) -> None:
    row(job, cost, f"{count / cost.seconds / 1e6:.2f} M reads/s", TARGETS.get(job, ""))


def run_peers(mates: tuple[Path, Path], threads: int, count: int) -> None:
    """Each indexes the genes as part of its run, and its SAM is thrown away."""
    for peer, *flags in (("minimap2", "-ax", "sr"), ("strobealign", "--aemb"), ("strobealign",)):
        if shutil.which(peer):
            cost = timed(peer, *flags, "-t", threads, genes(), *mates, quiet=True)
            report(" ".join((peer, *flags)), cost, count)


def run_samtools(bam: Path, threads: int, count: int) -> None:
    """Sort and index the file that the job `bam` wrote, with pysam's samtools."""
    out = bam.with_name("samtools.bam")
    cost = timed(*SAMTOOLS_SORT, "-@", threads, "--write-index", "-o", out, bam)
    report(f"samtools sort -@ {threads}", cost, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, help="`inputs` only makes them")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--pairs", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="of which the median is given")
    args = parser.parse_args()
    mates, count = reads(args.pairs), 2 * args.pairs
    align = (*GENELOOM, "align", "--device", args.device, "--threads", args.threads)
    align += (index(args.device),)
    members = [one_member(mate) for mate in mates] if "member" in args.jobs else []
    if "inputs" in args.jobs:
        return
    with tempfile.TemporaryDirectory() as scratch:
        sheet, table = Path(scratch, "samples.tsv"), ("--counts", f"{scratch}/counts.tsv")
        if "eight" in args.jobs:
            write_copies(sheet, mates, 8)
        arguments = {
            "counts": (*mates, *table),
            "bam": (*mates, "--out", f"{scratch}/reads.bam"),
            "sorted": (*mates, *table, "--out", f"{scratch}/sorted.bam", "--sort"),
            "depths": (*mates, "--depths", f"{scratch}/depths.tsv"),
            "sam": (*mates, "--out", f"{scratch}/reads.sam"),
            "eight": ("--samples", sheet, *table),
            "member": (*members, *table),
        }
        for job in args.jobs:
            if job == "peers":
                run_peers(mates, args.threads, count)
                continue
            if job == "samtools":
                run_samtools(Path(scratch, "reads.bam"), args.threads, count)
                continue
            costs = [timed(*align, *arguments[job], quiet=True) for _ in range(args.repeats)]
            report(job, median_cost(costs), count * (8 if job == "eight" else 1))


if __name__ == "__main__":
    main()
