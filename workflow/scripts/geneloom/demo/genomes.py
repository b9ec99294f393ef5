"""The demo of a study of genomes: bins of several assemblies, reference genomes, and reads."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from geneloom.demo.community import (
    GENES_PER_SPECIES,
    STRAIN_DIVERGENCE,
    STRAINS,
    Bases,
    Community,
    plant_network,
    species_name,
    substitute,
)
from geneloom.demo.options import SHEET, DemoOptions
from geneloom.demo.simulate import LETTERS, sequence, write, write_rows

CONTIGS = GENES_PER_SPECIES  # they take the place of a Community's genes
RELATIVE_DIVERGENCE = 0.09  # the species come in pairs, which are this far apart
ABSENT_SHARE = 0.15  # of the samples lack the second species of a pair
UNREFERENCED = 8  # each such species has no reference genome
SPECIES_OF_BINS = "bins.tsv"


def simulate_genomes(
    folder: Path, options: DemoOptions, threads: int
) -> dict[str, str | list[str]]:
    """Returns the config's keys for the study that it has written."""
    rng = np.random.default_rng(options.seed)
    ancestors: list[list[Bases]] = []
    for species in range(options.species):
        if species % 2:
            ancestors.append([_changed(c, RELATIVE_DIVERGENCE, rng) for c in ancestors[-1]])
        else:
            sizes = rng.integers(2000, 5000, CONTIGS)
            ancestors.append([rng.integers(0, 4, size, np.uint8) for size in sizes])
    contigs = [contig for ancestor in ancestors for contig in ancestor]
    variants = [_changed(c, STRAIN_DIVERGENCE, rng) for c in contigs for _ in range(STRAINS)]
    edges, shares = plant_network(options.species, options.samples, rng)
    rarer = shares[1::2]
    rarer[rarer < np.quantile(rarer, ABSENT_SHARE, axis=1, keepdims=True)] = 0
    community = Community(
        variants, np.ones(len(variants), bool), edges, shares / shares.sum(axis=0)
    )
    sequence(folder, options, community, threads)
    _write_bins(folder, variants, rng)

    lineages = []
    for species, ancestor in enumerate(ancestors):
        if (species + 1) % UNREFERENCED:
            name, genus = f"reference{species + 1:02}", f"Genus{species // 2 + 1:02}"
            write(folder / f"references/{name}.fna", _fasta([np.concatenate(ancestor)]))
            higher = f"d__Bacteria;p__Phylum{species // 10 + 1};c__Class;o__Order;f__Family"
            lineages.append((name, f"{higher};g__{genus};s__{genus} {species_name(species)}"))
    write_rows(folder / "references.tsv", lineages)
    return {
        "samples": str(folder / SHEET),
        "genomes": str(folder / "bins"),
        "quality": str(folder / "quality.tsv"),
        "taxonomy": [str(folder / "references"), str(folder / "references.tsv")],
    }


def _write_bins(folder: Path, variants: list[Bases], rng: Generator) -> None:
    """Each assembly has a bin of each species, and one in three has a contig of another."""
    species, quality, truth = len(variants) // (CONTIGS * STRAINS), [], []
    for assembly in range(STRAINS):
        every = variants[assembly::STRAINS]
        for number in range(species):
            name, kept = f"assembly{assembly + 1}.bin.{number + 1}", rng.integers(17, CONTIGS + 1)
            own = [every[number * CONTIGS + at] for at in rng.permutation(CONTIGS)[:kept]]
            strays = [every[rng.integers(len(every))]] * (rng.random() < 1 / 3)
            write(folder / f"bins/{name}.fa", _fasta(own + strays))
            quality.append((name, *(round(100 * len(part) / CONTIGS, 1) for part in (own, strays))))
            truth.append((name, species_name(number)))
    write_rows(folder / "quality.tsv", [("Name", "Completeness", "Contamination"), *quality])
    write_rows(folder / SPECIES_OF_BINS, [("bin", "species"), *truth])


def _changed(bases: Bases, rate: float, rng: Generator) -> Bases:
    copy = bases.copy()
    substitute(copy, rate, rng)
    return copy


def _fasta(contigs: list[Bases]) -> bytes:
    records = enumerate(contigs, 1)
    return b"".join(b">contig%d\n%s\n" % (at, LETTERS[bases].tobytes()) for at, bases in records)
