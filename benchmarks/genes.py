"""Proteins, users' tables and sums of a large catalogue, and the bias of short genes.

python benchmarks/genes.py describe sums --genes 10000000 --samples 200
python benchmarks/genes.py tabulate --genes 1000000 --samples 10000 --filled 0.01
python benchmarks/genes.py lengths
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

import harness
from geneloom.index import index_file
from geneloom.kernels import Hardware
from geneloom.mapping import Lane, MappingOptions, Outputs, Sample, align_files
from tables import SETUP, WRITE_TABLES, counted_study

DESCRIBE = """
from geneloom.genes.catalogue import describe_catalogue
describe_catalogue("{0}", "{out}/catalogue.faa", "{out}/genes.tsv", host)
"""
SUMS = """
from geneloom.sums.tables import sum_annotations
files = sorted(Path("{0}").glob("*.counts"))
sum_annotations("{0}/catalogue.fa", files, "{out}", host, "{1}", ["KEGG_ko"])
"""
LENGTHS = (102, 150, 198, 300, 600, 1200, 3000)


def random_dna(size: int) -> bytes:
    return np.frombuffer(b"ACGT", np.uint8)[np.random.default_rng(0).integers(0, 4, size)].tobytes()


def called_genes(count: int) -> Path:
    """Of 750 bases, with Prodigal's headers."""

    def make(path: Path) -> None:
        codons = random_dna(1 << 20).replace(b"TA", b"TC").replace(b"TG", b"TC")
        with path.open("wb") as out:
            for gene in range(count):
                letters = codons[gene % 10**6 : gene % 10**6 + 750]
                name = b"k141_%d_%d" % (gene // 4, gene % 4 + 1)
                out.write(b">%s # 1 # 750 # 1 # partial=00\n%s\n" % (name, letters))

    return harness.made(f"called-genes-{count}.fa", make)


def annotations(count: int) -> Path:
    """As eggNOG-mapper's: half of the genes have one of 10,000 KOs, and a tenth of those two."""

    def make(path: Path) -> None:
        kos = np.random.default_rng(0).integers(0, 20_000, count).tolist()
        with path.open("w") as out:
            out.write("## emapper\n#query\tseed_ortholog\tDescription\tKEGG_ko\n")
            for gene, ko in enumerate(kos):
                labels = f"ko:K{ko:05}" + f",ko:K{ko + 1:05}" * (ko % 10 == 0)
                cell = labels if ko < 10_000 else "-"
                out.write(f"gene_{gene}\t1234.AB_{gene}\tenzyme of family {ko}\t{cell}\n")

    return harness.made(f"annotations-{count}.tsv", make)


def bias_of_lengths(folder: Path, copies: int = 35, depth: int = 40) -> None:
    """Pairs of 150 bases, from fragments of 350 of one genome."""
    spacer, lengths = 700, LENGTHS * copies
    ends = np.cumsum(np.add(lengths, spacer)).tolist()
    genome = random_dna(ends[-1] + spacer)
    genes = (genome[end - length : end] for end, length in zip(ends, lengths, strict=True))
    (folder / "genes.fa").write_bytes(b"".join(b">g%d\n%s\n" % pair for pair in enumerate(genes)))
    starts = np.random.default_rng(1).integers(0, len(genome) - 350, len(genome) * depth // 300)
    fragments = [genome[start : start + 350] for start in starts.tolist()]
    turned = [fragment[::-1].translate(bytes.maketrans(b"ACGT", b"TGCA")) for fragment in fragments]
    lane = Lane(folder / "1.fq", folder / "2.fq")
    for path, strands in ((lane.first, fragments), (lane.second, turned)):
        path.write_bytes(b"".join(b"@r\n%s\n+\n%s\n" % (s[:150], b"I" * 150) for s in strands))
    hardware = Hardware("cpu")
    index_file(folder / "genes.fa", folder / "index", hardware)
    outputs = Outputs(tables=folder)
    align_files(folder / "index", [Sample("S", (lane,))], outputs, MappingOptions(), hardware)
    harness.row("bases", *LENGTHS)
    for measure in ("tpm", "depth"):
        values = np.loadtxt(folder / f"{measure}.tsv", skiprows=1, usecols=1)
        means = values.reshape(copies, -1).mean(axis=0)
        harness.row(measure, *(f"{mean / means[LENGTHS.index(1200)]:.2f}" for mean in means))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=("describe", "sums", "tabulate", "lengths"))
    parser.add_argument("--genes", type=int, default=10_000_000)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--filled", type=float, default=0.03, help="share of the cells")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--memory-mb", type=int)
    options = parser.parse_args()
    setup, genes, samples = SETUP.format(**vars(options)), options.genes, options.samples
    harness.DATA.mkdir(parents=True, exist_ok=True)

    def measure(title: str, code: str, *inputs: Path) -> None:
        with tempfile.TemporaryDirectory(dir=harness.DATA) as out:
            script = setup + code.replace("{0}/abundance", "{out}").format(*inputs, out=out)
            harness.row(title, harness.timed(sys.executable, "-c", script, quiet=True))

    if "describe" in options.jobs:
        measure(f"proteins and table of {genes:,} genes", DESCRIBE, called_genes(genes))
    if {"sums", "tabulate"} & {*options.jobs}:
        folder = counted_study(genes, samples, options.filled, length=100)
        shape = f"{genes:,} genes by {samples:,} samples"
        if "sums" in options.jobs:
            measure(f"sums by KO of {shape}", SUMS, folder, annotations(genes))
        if "tabulate" in options.jobs:
            measure(f"tables of {shape}", WRITE_TABLES, folder)
    if "lengths" in options.jobs:
        with tempfile.TemporaryDirectory() as folder_name:
            bias_of_lengths(Path(folder_name))


if __name__ == "__main__":
    main()
