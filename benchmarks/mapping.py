"""Whole `geneloom align` processes, beside the peers that are installed.

python benchmarks/mapping.py [counts bam sorted ... peers] [--pairs 2000000] [--genomes FASTA...]

The reads are simulated from the benchmark's genes, or else from real genomes; Debian's
ragout-examples and kleborate-examples hold some.
"""

import argparse
import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from isal import igzip

from geneloom.formats.fastx.sequences import read_sequences, write_fasta
from geneloom.kernels import Hardware
from harness import GENELOOM, Cost, genes, made, median_cost, reads, row, timed

JOBS = ("counts", "bam", "sorted", "samtools", "depths", "eight", "member", "sam", "peers")
TARGETS = {"counts": "3 s", "bam": "4.3 s", "eight": "10 M reads/s, 8,000 MB", "member": "3 s"}
TARGETS["sorted"] = "9 s and 60 CPU s, for 10 million pairs"


def joined(genomes: list[Path]) -> Path:
    def write(path: Path) -> None:
        host = Hardware("cpu").host
        sequences = read_sequences(genomes, host, prefix_collisions=True)
        write_fasta(path, host, sequences.ids, sequences.letters)

    return made(f"genomes-{hashlib.sha256(repr(genomes).encode()).hexdigest()[:8]}.fa", write)


def index(reference: Path, device: str) -> Path:
    command = (*GENELOOM, "index", reference, "--device", device, "--out")
    return made(f"{reference.stem}.index", lambda path: timed(*command, path))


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


def run_peers(reference: Path, mates: tuple[Path, Path], threads: int, count: int) -> None:
    """Each indexes the reference as part of its run, and its SAM is thrown away."""
    for peer, *flags in (("minimap2", "-ax", "sr"), ("strobealign", "--aemb"), ("strobealign",)):
        if shutil.which(peer):
            cost = timed(peer, *flags, "-t", threads, reference, *mates, quiet=True)
            report(" ".join((peer, *flags)), cost, count)


def run_samtools(bam: Path, threads: int, count: int) -> None:
    """Sort and index the file that the job `bam` wrote."""
    out = bam.with_name("samtools.bam")
    if shutil.which("samtools"):
        cost = timed("samtools", "sort", "-@", threads, "--write-index", "-o", out, bam)
        report(f"samtools sort -@ {threads}", cost, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, help="`inputs` only makes them")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--pairs", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="of which the median is given")
    parser.add_argument("--genomes", nargs="+", type=Path, metavar="FASTA")
    args = parser.parse_args()
    if "samtools" in args.jobs and "bam" not in args.jobs[: args.jobs.index("samtools")]:
        parser.error("samtools sorts the file that the job bam writes, so name that before it")
    reference = joined(args.genomes) if args.genomes else genes()
    mates, count = reads(args.pairs, reference), 2 * args.pairs
    align = (*GENELOOM, "align", "--device", args.device, "--threads", args.threads)
    align += (index(reference, args.device),)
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
                run_peers(reference, mates, args.threads, count)
                continue
            if job == "samtools":
                run_samtools(Path(scratch, "reads.bam"), args.threads, count)
                continue
            costs = [timed(*align, *arguments[job], quiet=True) for _ in range(args.repeats)]
            report(job, median_cost(costs), count * (8 if job == "eight" else 1))


if __name__ == "__main__":
    main()
