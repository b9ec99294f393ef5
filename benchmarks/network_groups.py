"""Co-abundance groups: their speed, and how well they follow planted genomes.

python benchmarks/network_groups.py [--genes 1000000] [--samples 300] [CASE...]

`deep`, `shallow` and `noise` are simulated counts; in the last, every gene becomes a seed. `study`
counts the reads of `workloads.py study` on the genes that their names say they came from.
"""

import argparse
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from geneloom.kernels import Hardware, profile
from geneloom.network import NetworkOptions, co_abundance_groups
from harness import genes as gene_file
from harness import made, row, workload

Integers = NDArray[np.int64]

GENES_PER_GENOME = 2000
CHUNK = 10_000
READS_PER_GENE = {"deep": 30, "shallow": 0.5, "noise": 5}


def simulated(case: str, genes: int, samples: int) -> tuple[NDArray[np.float64], Integers]:
    rng = np.random.default_rng(1)
    genomes = max(2, genes // GENES_PER_GENOME)
    genome = rng.integers(0, genomes, genes)
    spread = 0 if case == "noise" else 1.5
    amounts = rng.lognormal(0, spread, (genomes, samples)) * rng.lognormal(0, spread, (genomes, 1))
    amounts *= READS_PER_GENE[case] / amounts.mean(axis=0)

    def chunk(start: int) -> NDArray[np.float32]:
        own, rows = np.random.default_rng(start), amounts[genome[start : start + CHUNK]]
        return own.poisson(rows * own.lognormal(0, 0.6, (len(rows), 1))).astype(np.float32)

    def make(path: Path) -> None:
        with ThreadPoolExecutor() as pool:
            np.save(path, np.concatenate(list(pool.map(chunk, range(0, genes, CHUNK)))))

    return np.load(made(f"groups-{case}-{genes}-{samples}.npy", make)).astype(np.float64), genome


def study(genes: int, pairs: int) -> tuple[NDArray[np.float64], Integers]:
    folder = workload(f"study-{genes}-{pairs}", "study", gene_file(genes), pairs=pairs)
    genome = dict(line.split() for line in (folder / "genomes.tsv").read_bytes().splitlines()[1:])
    columns = []
    for path in sorted(folder.glob("*_1.fq.gz")):
        with xopen(path, "rb") as file:
            seen = Counter(re.findall(rb"@r\d+\|(\w+)\|", file.read()))
        columns.append([2 * seen[gene] for gene in genome])
    return np.array(columns, np.float64).T.copy(), np.array(list(map(int, genome.values())))


def agreement(counts: NDArray[np.float64], seed: Integers, genome: Integers) -> str:
    sizes = np.bincount(seed + 1, minlength=len(seed) + 1)[1:]
    kept = (seed >= 0) & (sizes[seed] >= NetworkOptions.min_group_size)
    if not kept.any():
        return f"{np.count_nonzero(sizes):,} seeds, no group"
    reads, right = counts.sum(axis=1), kept & (genome[seed] == genome)
    return (
        f"{np.count_nonzero(sizes):,} seeds; {len(set(seed[kept])):,} groups of "
        f"{len(set(genome[seed[kept]]))} of {genome.max() + 1} genomes hold {kept.mean():.1%} of "
        f"genes and {reads[kept].sum() / reads.sum():.1%} of reads; "
        f"{right.sum() / kept.sum():.1%} of those genes are of their seed's genome"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(READS_PER_GENE))
    parser.add_argument("--genes", type=int, default=1_000_000)
    parser.add_argument("--samples", type=int, default=300)
    parser.add_argument("--pairs", type=int, default=500_000, help="of each sample of the study")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--inputs-only", action="store_true")
    args = parser.parse_args()
    hardware = Hardware("cpu" if args.inputs_only else args.device, args.threads)
    for case in args.cases:
        if case == "study":
            counts, genome = study(args.genes, args.pairs)
        else:
            counts, genome = simulated(case, args.genes, args.samples)
        if args.inputs_only:
            continue
        co_abundance_groups(hardware, counts[:100])  # compiles
        started = time.perf_counter()
        seed = co_abundance_groups(hardware, counts)
        seconds = f"{time.perf_counter() - started:.2f} s"
        size = "{:,} genes, {} samples".format(*counts.shape)
        row(case, size, seconds, "target 30 s for a million", agreement(counts, seed, genome))
        profile.report()


if __name__ == "__main__":
    main()
