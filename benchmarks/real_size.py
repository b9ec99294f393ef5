"""Whole studies at real size, with what each stage took and what it had asked for.

python benchmarks/real_size.py catalogue [--sequences 6300000] [--samples 40] [--pairs 1000000]
python benchmarks/real_size.py genomes FASTA... [--samples 40] [--pairs 1000000]

`catalogue` counts reads on the large catalogue of large_index.py, cut into genomes of 4,000 genes.
`genomes` starts from real genomes, one a file, and calls their genes; Debian's ragout-examples,
kleborate-examples and kaptive-example hold some. Other flags are passed on to `geneloom run`.
"""

import argparse
import hashlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from isal import igzip
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from geneloom.formats.fastx.sequences import read_sequences, write_fasta
from geneloom.kernels import Hardware, Strings
from geneloom.kernels.strings import concatenated
from harness import GENELOOM, genes, made, timed
from large_index import Copies
from workflow import whole_run
from workloads import LETTERS, READ_LENGTH

GENES_PER_GENOME = 4000
FRAGMENT = 300
ERRORS_PER_READ = 1
COMPLEMENTS = np.frombuffer(bytes(range(256)).translate(bytes.maketrans(b"ACGT", b"TGCA")), "u1")


def fastq(bases: NDArray[np.uint8], rng: np.random.Generator) -> bytes:
    head, tail = b"@read\n", b"\n+\n" + b"F" * READ_LENGTH + b"\n"
    text = np.tile(np.frombuffer(head + bytes(READ_LENGTH) + tail, np.uint8), (len(bases), 1))
    text[:, len(head) : -len(tail)] = bases
    wrong = rng.integers(0, READ_LENGTH, (ERRORS_PER_READ, len(bases))) + len(head)
    text[np.arange(len(bases)), wrong] = rng.choice(LETTERS, wrong.shape)
    return igzip.compress(text.data, 1, mtime=0)


def write_samples(
    letters: NDArray[np.uint8], starts: NDArray[np.int64], args: argparse.Namespace, folder: Path
) -> None:
    """The genomes lie between `starts`. They are independent, so every edge is false."""
    folder.mkdir(exist_ok=True)
    windows, sizes = sliding_window_view(letters, READ_LENGTH), np.diff(starts)
    typical = np.random.default_rng(0).normal(0, 1.5, len(sizes))

    def write(number: int) -> str:
        rng = np.random.default_rng([1, number])
        weights = sizes * rng.lognormal(typical, 1.5)
        genome = rng.choice(len(sizes), args.pairs, p=weights / weights.sum())
        left = starts[genome] + rng.integers(0, sizes[genome] - FRAGMENT)
        mates = windows[left], COMPLEMENTS[windows[left + FRAGMENT - READ_LENGTH, ::-1]]
        for mate, bases in enumerate(mates, 1):
            (folder / f"S{number}_{mate}.fq.gz").write_bytes(fastq(bases, rng))
        return f"S{number}\tS{number}_1.fq.gz\tS{number}_2.fq.gz\n"

    with ThreadPoolExecutor(Hardware("cpu").host.threads) as pool:
        lines = pool.map(write, range(args.samples))
        (folder / "samples.tsv").write_text("".join(["sample\tfq1\tfq2\n", *lines]))


def catalogue_study(args: argparse.Namespace, folder: Path) -> None:
    host = Hardware("cpu").host
    cluster = (*GENELOOM, "cluster", genes(args.genes), "--coverage", 0.9)
    prefix = made(f"catalogue-{args.genes}", lambda out: timed(*cluster, "--out", out, quiet=True))
    copies = Copies(read_sequences(f"{prefix}.fa", host).letters, args.sequences)
    offsets = np.concatenate([[0], np.tile(copies.base.lengths, copies.count).cumsum()])
    letters = copies.letters(0, int(offsets[-1]))
    ids = Strings.of(b"gene%d" % number for number in range(len(offsets) - 1))
    with ThreadPoolExecutor(1) as beside:
        fasta = folder / "catalogue.fa", host, ids, Strings(letters, offsets)
        written = beside.submit(write_fasta, *fasta)
        write_samples(letters, offsets[::GENES_PER_GENOME], args, folder)
    written.result()


def genome_study(args: argparse.Namespace, folder: Path) -> None:
    genomes = [read_sequences(path, Hardware("cpu").host).letters for path in args.files]
    starts = np.cumsum([0, *(genome.offsets[-1] for genome in genomes)])
    write_samples(concatenated(genomes).data, starts, args, folder)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=("catalogue", "genomes"))
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--genes", type=int, default=200_000, help="before clustering and copying")
    parser.add_argument("--sequences", type=int, default=6_300_000)
    parser.add_argument("--samples", type=int, default=40)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=1, help="of which the median is given")
    args, flags = parser.parse_known_args()
    runs = vars(args).pop("runs")
    name = f"{args.job}-study-{hashlib.sha256(repr(args).encode()).hexdigest()[:8]}"
    is_real = args.job == "genomes"
    folder = made(name, partial(genome_study if is_real else catalogue_study, args))
    start = ("--contigs", *args.files) if is_real else ("--catalogue", folder / "catalogue.fa")
    whole_run(name, "run", "--samples", folder / "samples.tsv", *start, *flags, runs=runs)


if __name__ == "__main__":
    main()
