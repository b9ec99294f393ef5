"""The classifier's accuracy and speed, beside `vsearch --sintax` where it is installed.

python benchmarks/taxonomy.py [--gold rRNA16S.gold.fasta] [--device gpu] [accuracy] [speed]
"""

import argparse
import os
import shutil
import statistics
import tempfile
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator

from amplicon_study import GOLD, LETTERS
from geneloom.kernels import Hardware
from geneloom.taxonomy.files import classify_file
from harness import GENELOOM, made, row, timed

PIECE, V4_START = 250, 530

Gene = tuple[str, bytes]  # its lineage as SINTAX has it, and its letters


def gold_genes(path: Path) -> list[Gene]:
    genes = []
    for record in path.read_text("latin-1").split("\n>"):
        header, _, body = record.partition("\n")
        names = header.split("\t")[-1].replace(",", "").replace(" ", "").split(";")
        lineage = ",".join(map("{}:{}".format, "dpcofg", names))
        genes.append((lineage, body.replace("\n", "").upper().encode()))
    return genes


def record(number: int, lineage: str, letters: bytes) -> bytes:
    return b">s%d;tax=%s;\n%s\n" % (number, lineage.encode(), letters)


def mutated(letters: bytes, share: float, rng: Generator) -> bytes:
    bases = np.frombuffer(letters, np.uint8).copy()
    draws = rng.integers(0, 4 * len(bases), round(len(bases) * share))
    bases[draws // 4] = LETTERS[draws % 4]
    return bases.tobytes()


def sintax(queries: Path, reference: Path, out: Path, threads: int) -> float:
    files = "--sintax", queries, "--db", reference, "--tabbedout", out
    rule = "--sintax_cutoff", 0.8, "--strand", "both", "--threads", threads
    return timed("vsearch", *files, *rule, "--quiet").seconds


def genera(path: Path, column: int, mark: str) -> str:
    """The shares of right and wrong genera in a table whose ids end with the true one."""
    rows = [line.split("\t") for line in path.read_text().splitlines() if ";tax=" in line]
    calls = ((cells[0].partition(",g:")[2], cells[column].partition(mark)[2]) for cells in rows)
    right = Counter(truth == f"{call};" for truth, call in calls if call)
    return f"{right[True] / len(rows):.1%} right, {right[False] / len(rows):.1%} wrong"


def held_out(genes: list[Gene], by: str, rng: Generator) -> list[np.ndarray]:
    """A fifth of the genes, or all those of a fifth of the genera; and the rest."""
    if by == "genes":
        return np.split(rng.permutation(len(genes)), [len(genes) // 5])
    names, genus = np.unique([x.partition(",g:")[2] for x, _ in genes], return_inverse=True)
    is_held = rng.permutation(len(names))[genus] < len(names) // 5
    return [np.flatnonzero(is_held), np.flatnonzero(~is_held)]


def accuracy(genes: list[Gene], folder: Path, args: argparse.Namespace) -> None:
    """Pieces of a held-out fifth of gold, from its V4 region and from anywhere."""
    queries, reference, out = (folder / name for name in ("q.fa", "r.fa", "out.tsv"))
    hardware = Hardware(args.device, args.threads)
    for seed, by in product(range(1, args.seeds + 1), ("genes", "genera")):
        rng = np.random.default_rng(seed)
        held, kept = held_out(genes, by, rng)
        reference.write_bytes(b"".join(record(at, *genes[at]) for at in kept))
        for region in ("V4", "anywhere"):
            with queries.open("wb") as file:
                for at in held:
                    lineage, letters = genes[at]
                    start = V4_START if region == "V4" else rng.integers(len(letters) - PIECE)
                    file.write(record(at, lineage, letters[start : start + PIECE]))
            classify_file(queries, reference, out, hardware=hardware)
            cells = [f"geneloom {genera(out, 1, 'g__')}"]
            if shutil.which("vsearch"):
                sintax(queries, reference, out, args.threads)
                cells.append(f"vsearch {genera(out, 3, ',g:')}")
            row(f"seed {seed}", f"{by} held out", region, *cells)


def write_references(genes: list[Gene], count: int, path: Path) -> None:
    """Relatives of gold's genes, 0 to 8% apart from them, in ten species to a gene."""
    rng = np.random.default_rng(1)
    with path.open("wb") as file:
        for number in range(count):
            lineage, letters = genes[number % len(genes)]
            species = f"{lineage},s:x{number % (10 * len(genes))}"
            file.write(record(number, species, mutated(letters, rng.random() / 10, rng)))


def speed(genes: list[Gene], folder: Path, args: argparse.Namespace) -> None:
    """Whole processes. vsearch gets one query and then a subsample, and is scaled from the two."""
    make = partial(write_references, genes, args.references)
    reference, rng = made(f"taxonomy-{args.references}.fa", make), np.random.default_rng(2)
    records = [
        record(number, lineage, mutated(letters[V4_START : V4_START + PIECE], 0.02, rng))
        for number, (lineage, letters) in enumerate(
            genes[at] for at in rng.integers(len(genes), size=args.queries)
        )
    ]
    queries, out = folder / "q.fa", folder / "out.tsv"
    queries.write_bytes(b"".join(records))
    hardware = "--device", args.device, "--threads", args.threads
    command = *GENELOOM, "classify", queries, "--taxonomy", reference, "--out", out, *hardware
    costs = [timed(*command, quiet=True) for _ in range(args.runs)]
    ours = statistics.median(cost.seconds for cost in costs)
    sizes = f"{args.queries:,} queries, {args.references:,} references"
    row(sizes, f"median {ours:.2f} s", f"last: {costs[-1]}", genera(out, 1, "g__"))
    if args.peer_queries and shutil.which("vsearch"):
        times = []
        for count in (1, args.peer_queries):
            queries.write_bytes(b"".join(records[:count]))
            times.append(sintax(queries, reference, out, args.threads))
        scaled = times[0] + (times[1] - times[0]) * args.queries / args.peer_queries
        measured = f"{times[0]:.1f} s for 1 query, {times[1]:.1f} s for {args.peer_queries:,}"
        row("vsearch", measured, f"{scaled:.0f} s for all", f"{scaled / ours:.0f} times ours")


def main() -> None:
    jobs = {job.__name__: job for job in (accuracy, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(jobs))
    parser.add_argument("--gold", type=Path, default=GOLD)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    sizes = {"seeds": 3, "queries": 20_000, "references": 400_000, "peer-queries": 2000, "runs": 3}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    genes = gold_genes(args.gold)
    for name in args.jobs:
        with tempfile.TemporaryDirectory() as folder:
            jobs[name](genes, Path(folder), args)


if __name__ == "__main__":
    main()
