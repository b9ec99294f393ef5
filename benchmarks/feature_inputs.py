"""The inputs of features.py. Each maker fills one folder, from the seed and for one size."""

import bz2
import io
import lzma
import multiprocessing
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from Bio import bgzf
from isal import igzip

import amplicon_study
import genomes
import long_reads
import real_size
from geneloom.amplicon.options import reverse_complement
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.kernels import Hardware
from geneloom.kernels.strings import concatenated
from harness import GENELOOM, made, timed
from workloads import LETTERS, write_rows

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SIZES = {  # small, large
    "genes": (5_000, 500_000),
    "pairs": (20_000, 2_000_000),  # of a lone sample
    "packed_pairs": (20_000, 250_000),  # of that sample, in each compression
    "samples": (24, 32),
    "sample_pairs": (5_000, 250_000),
    "host_bases": (200_000, 50_000_000),
    "contigs": (10, 1_000),  # of 20 genes
    "bins": (50, 500),
    "bin_bases": (100_000, 3_000_000),
    "references": (2_000, 100_000),  # 16S genes
    "amplicon_pairs": (24_000, 2_000_000),
    "amplicon_taxa": (100, 20_000),
    "long_reads": (2_400, 100_000),
    "long_taxa": (20, 300),
    "features": (150, 3_000),
    "table_samples": (200, 1_000),
    "species": (10, 150),  # of 1,000 genes, in 150 samples
}
XZ_BLOCK_BYTES = 3 << 20


class XzBlocks(io.FileIO):
    """As `xz` writes with several threads: each piece can be unpacked by itself."""

    def write(self, text: Any) -> int:
        return super().write(lzma.compress(text, preset=0))


COMPRESSIONS: dict[str, Callable[..., Any]] = {
    "bgzf": partial(bgzf.BgzfWriter, compresslevel=1),
    "bzip2": bz2.open,
    "xz": XzBlocks,
    "xz-one-block": partial(lzma.open, preset=0),
    "zstd": zstd.open,
    "plain": open,
}


@dataclass(frozen=True)
class Inputs:
    size: str
    seed: int
    device: str

    def __getitem__(self, name: str) -> Path:
        """The folder of that maker, which is filled the first time."""

        def fill(folder: Path) -> None:
            folder.mkdir(exist_ok=True)
            MAKERS[name](self, folder)

        return made(f"{self.size}-{self.seed}-{name}", fill)

    def count(self, name: str) -> int:
        return SIZES[name][self.size == "large"]

    def workload(self, kind: str, *words: object, seed: int = 0) -> None:
        script = Path(__file__).with_name("workloads.py")
        alone = "env", "OPENBLAS_NUM_THREADS=1"  # other makers run beside it
        timed(*alone, sys.executable, script, kind, *words, "--seed", self.seed + seed)

    def index(self, fasta: Path, out: Path) -> None:
        timed(*GENELOOM, "index", fasta, "--out", out, "--device", self.device, quiet=True)


def genes(inputs: Inputs, folder: Path) -> None:
    count = inputs.count("genes")
    inputs.workload("genes", folder / "genes.fa", "--count", count)
    labels = np.random.default_rng(inputs.seed).integers(0, 10_000, count)
    rows = (
        (f"g{gene}", f"K{label:05}", f"a protein of {label}") for gene, label in enumerate(labels)
    )
    write_rows(folder / "annotations.tsv", ["gene", "KO", "description"], rows)


def index(inputs: Inputs, folder: Path) -> None:
    inputs.index(inputs["genes"] / "genes.fa", folder / "genes.index")


def host(inputs: Inputs, folder: Path) -> None:
    inputs.workload("genome", folder / "host.fa", "--bases", inputs.count("host_bases"))
    inputs.index(folder / "host.fa", folder / "host.index")


def reads(inputs: Inputs, folder: Path, pairs: str = "pairs") -> None:
    source = inputs["genes"] / "genes.fa"
    inputs.workload("reads", source, folder / "r", "--pairs", inputs.count(pairs), "--gzip")


def repack(source: Path, compression: str, folder: Path) -> None:
    out = folder / f"{source.name.removesuffix('.gz')}.{compression}"
    with COMPRESSIONS[compression](out, "wb") as file, igzip.open(source) as text:
        shutil.copyfileobj(text, file, XZ_BLOCK_BYTES)


def packed(inputs: Inputs, folder: Path) -> None:
    reads(inputs, folder, "packed_pairs")
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.starmap(repack, product(sorted(folder.glob("*.gz")), COMPRESSIONS, [folder]), 1)


def sequence_samples(inputs: Inputs, files: Iterable[Path], genome_count: int, to: Path) -> None:
    """The files' letters are cut into so many genomes of equal size."""
    cpu = Hardware("cpu").host
    letters = concatenated([read_sequences(path, cpu).letters for path in files]).data
    starts = np.linspace(0, len(letters), genome_count + 1).astype(np.int64)
    sizes = Namespace(samples=inputs.count("samples"), pairs=inputs.count("sample_pairs"))
    real_size.write_samples(letters, starts, sizes, to)


def gene_study(inputs: Inputs, folder: Path) -> None:
    species = max(inputs.count("genes") // real_size.GENES_PER_GENOME, 10)
    sequence_samples(inputs, [inputs["genes"] / "genes.fa"], species, folder)


def contigs(inputs: Inputs, folder: Path) -> None:
    """Open reading frames with a biased use of codons, each behind a ribosome's binding site."""
    rng = np.random.default_rng(inputs.seed)
    codons = sorted({*map("".join, product("ACGT", repeat=3))} - {"TAA", "TAG", "TGA"})
    usage = rng.dirichlet(np.ones(len(codons)))
    frames = rng.choice(np.array(codons, "S3"), (inputs.count("contigs"), 20, 300), p=usage)
    with (folder / "contigs.fa").open("wb") as file:
        for number, contig in enumerate(frames):
            coding = (b"TTAATTAAGGAGGTTTAACATG%sTAA" % frame.tobytes() for frame in contig)
            file.write(b">contig%d\n%s\n" % (number, b"".join(coding)))


def bins(inputs: Inputs, folder: Path) -> None:
    """Five for each species. A genus's first number is its seed."""
    first = inputs.seed * inputs.count("bins")
    end, bases = first + inputs.count("bins"), inputs.count("bin_bases")
    design = Namespace(count=end, bases=bases, per_species=5, one_species=False)
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.map(partial(genomes.write_genus, folder, design), range(first, end, genomes.PER_GENUS))


def references(inputs: Inputs, folder: Path) -> None:
    """A bin of each species stands for its reference genome."""
    (folder / "genomes").mkdir(exist_ok=True)
    chosen = {genomes.species_of(path.name): path for path in sorted(inputs["bins"].iterdir())}
    with (folder / "lineages.tsv").open("w") as lineages:
        for name, path in chosen.items():
            (folder / f"genomes/{name}.fna").hardlink_to(path)
            genus = f"Genus{int(name[1:]) // genomes.PER_GENUS}"
            lineages.write(
                f"{name}\td__Bacteria;p__P;c__C;o__O;f__F;g__{genus};s__{genus} {name}\n"
            )


def genome_study(inputs: Inputs, folder: Path) -> None:
    files = sorted((inputs["references"] / "genomes").iterdir())
    sequence_samples(inputs, files, len(files), folder)


def markers(inputs: Inputs, folder: Path) -> None:
    """Made-up 16S genes with lineages: each rank's taxa descend from those of the rank above."""
    rng, count = np.random.default_rng(inputs.seed), inputs.count("references")
    variability = rng.gamma(0.5, 2, 1400)
    bases, lineages = rng.integers(0, 4, (1, 1400), np.uint8), ["d:Bacteria"]
    ranks = zip(
        "pcofgs", (400, 200, 100, 30, 8, 1), (0.08, 0.05, 0.04, 0.04, 0.03, 0.02), strict=True
    )
    for rank, members, divergence in ranks:
        parents = rng.integers(0, len(bases), count // members)
        bases = bases[parents]
        sites = rng.choice(
            1400, (len(bases), int(1400 * divergence)), p=variability / sum(variability)
        )
        bases[np.arange(len(bases))[:, None], sites] ^= rng.integers(1, 4, sites.shape, np.uint8)
        lineages = [f"{lineages[up]},{rank}:{rank.upper()}{n}" for n, up in enumerate(parents)]
    ends = long_reads.PRIMERS[0], reverse_complement(long_reads.PRIMERS[1])
    v4 = "GTGCCAGCAGCCGCGGTAA", "ATTAGATACCCTGGTAGTCC"
    with (folder / "16S.fa").open("w") as file:
        for number, (lineage, codes) in enumerate(zip(lineages, bases, strict=True)):
            gene = LETTERS[codes].tobytes().decode()
            parts = ends[0], gene[:490], v4[0], gene[490:743], v4[1], gene[743:], ends[1]
            file.write(f">r{number};tax={lineage};\n{''.join(parts)}\n")
    with (folder / "16S.fa").open() as file:
        (folder / "some.fa").write_text("".join(islice(file, 10_000)))


def amplicons(inputs: Inputs, folder: Path) -> None:
    pairs, samples, taxa = map(inputs.count, ("amplicon_pairs", "samples", "amplicon_taxa"))
    design = amplicon_study.Design(pairs, samples, taxa, with_primers=True, seed=inputs.seed)
    amplicon_study.write_study(inputs["markers"] / "some.fa", design, folder)


def long_amplicons(inputs: Inputs, folder: Path) -> None:
    count, samples, taxa = map(inputs.count, ("long_reads", "samples", "long_taxa"))
    design = long_reads.Design(count, samples, taxa, seed=inputs.seed)
    long_reads.write_study(inputs["markers"] / "some.fa", design, folder)


def tables(inputs: Inputs, folder: Path) -> None:
    """Two tables of the same samples from four sites, with subjects, two arms and blanks."""
    features, samples = inputs.count("features"), inputs.count("table_samples")
    sizes = "--features", features, "--samples", samples, "--depth", 100 * features
    inputs.workload("table", folder / "otus.tsv", *sizes)
    inputs.workload("table", folder / "sites.tsv", *sizes, "--habitats", 4, seed=1)
    rows = [(f"s{n}", f"site{n % 4}", f"p{n // 4}", "AB"[n // 4 % 2]) for n in range(samples)]
    write_rows(folder / "design.tsv", ["sample", "site", "subject", "arm"], rows)
    marks = ((f"s{n}", "sample" if n % 25 else "negative") for n in range(samples))
    write_rows(folder / "blanks.tsv", ["sample", "control"], marks)


def gene_table(inputs: Inputs, folder: Path) -> None:
    species = inputs.count("species")
    sizes = "--species", species, "--samples", 150, "--depth", 1000 * species
    inputs.workload("pangenomes", folder / "genes.tsv", *sizes)


MAKERS = {
    make.__name__: make
    for make in (
        *(genes, index, host, reads, packed, gene_study, contigs, bins, references, genome_study),
        *(markers, amplicons, long_amplicons, tables, gene_table),
    )
}
