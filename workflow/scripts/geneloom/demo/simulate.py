"""Sequence the demo's community: genes, paired reads, a sample sheet and the truth."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from isal import igzip
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from geneloom.demo.community import (
    GENES_PER_SPECIES,
    STRAINS,
    Bases,
    Community,
    gene_name,
    make_community,
    species_name,
    substitute,
)
from geneloom.demo.options import GENES, SHEET, TRUE_COUNTS, TRUE_EDGES, DemoOptions, demo_samples
from geneloom.files import atomic

READ_LENGTH = 100
ERROR_RATE = 0.003
FOREIGN_SHARE = 0.05  # of fragments, from organisms with no gene in the catalogue
STRAIN_MIXING = 0.1  # of a Dirichlet distribution: in most samples, one strain dominates
FRAGMENT_MEAN, FRAGMENT_SPREAD, SHORTEST_FRAGMENT = 250, 80, 60
NEXTERA = b"CTGTCTCTTATACACATCTCCGAGCCCACGAGACTAAGGCGAATCTCGTATGCC"
LETTERS = np.frombuffer(b"ACGT", np.uint8)


def simulate(folder: Path, options: DemoOptions, threads: int) -> None:
    community = make_community(
        options.species, options.samples, np.random.default_rng(options.seed)
    )
    sequence(folder, options, community, threads)
    genes = (
        f">{gene_name(at // STRAINS)}_strain{at % STRAINS + 1}\n".encode()
        + LETTERS[variant].tobytes()
        for at, variant in enumerate(community.variants)
        if community.carried[at]
    )
    write(folder / GENES, b"\n".join(genes) + b"\n")


def sequence(folder: Path, options: DemoOptions, community: Community, threads: int) -> None:
    """Write the reads, their sheet, and the true counts and edges."""
    samples = demo_samples(folder, options)
    sequencer = Sequencer(community)

    def write_sample(number: int) -> NDArray[np.intp]:
        rng = np.random.default_rng([options.seed, number])
        pairs = max(1, int(options.pairs * rng.lognormal(-0.1, 0.5)))
        mates, counts = sequencer.run(number, pairs, rng)
        lane = samples[number].lanes[0]
        for path, mate in zip(filter(None, (lane.first, lane.second)), mates, strict=True):
            write(path, igzip.compress(_fastq(mate), 1, mtime=0))
        return counts

    with ThreadPoolExecutor(threads) as pool:
        counts = np.array(list(pool.map(write_sample, range(len(samples)))))

    leader = community.shares[0] > np.median(community.shares[0])
    sheet = (
        (s.name, f"reads/{s.name}_R1.fq.gz", f"reads/{s.name}_R2.fq.gz", "high" if rich else "low")
        for s, rich in zip(samples, leader, strict=True)
    )
    write_rows(folder / SHEET, [("sample", "fq1", "fq2", species_name(0)), *sheet])
    rows = ((gene_name(gene), *row) for gene, row in enumerate(counts.T))
    write_rows(folder / TRUE_COUNTS, [("gene", *(s.name for s in samples)), *rows])
    edges = (map(species_name, edge) for edge in community.edges)
    write_rows(folder / TRUE_EDGES, [("source", "target"), *edges])


class Sequencer:
    """Draws fragments from within genes; a short one's reads run on into the adapter."""

    def __init__(self, community: Community) -> None:
        self._shares, self._carried = community.shares, community.carried
        self._lengths = np.array([len(variant) for variant in community.variants])
        self._starts = READ_LENGTH + np.cumsum(self._lengths) - self._lengths
        margin = np.zeros(READ_LENGTH, np.uint8)
        text = np.concatenate([margin, *community.variants, margin])
        self._windows = sliding_window_view(text, READ_LENGTH)
        self._adapter = np.searchsorted(LETTERS, np.frombuffer(NEXTERA, np.uint8))

    def run(self, sample: int, pairs: int, rng: Generator) -> tuple[Bases, NDArray[np.intp]]:
        """Bases by mate, pair and cycle; and the fragments that each gene gave."""
        shares = self._shares[:, sample, None]
        strains = rng.dirichlet(np.full(STRAINS, STRAIN_MIXING), len(shares)) * shares
        weights = strains.repeat(GENES_PER_SPECIES, axis=0).ravel() * self._lengths * self._carried
        variant = rng.choice(len(weights), pairs, p=weights / weights.sum())
        lengths = self._lengths[variant]
        span = rng.normal(FRAGMENT_MEAN, FRAGMENT_SPREAD, pairs).astype(int)
        span = span.clip(SHORTEST_FRAGMENT, lengths)
        left = self._starts[variant] + rng.integers(0, lengths - span + 1)
        mates = np.stack([self._windows[left], 3 - self._windows[left + span - READ_LENGTH, ::-1]])

        foreign = rng.random(pairs) < FOREIGN_SHARE
        mates[:, foreign] = rng.integers(0, 4, mates[:, foreign].shape)
        short, cycle = np.nonzero(np.arange(READ_LENGTH) >= span[:, None])
        mates[:, short, cycle] = self._adapter[cycle - span[short]]
        flipped = rng.random(pairs) < 0.5
        mates[:, flipped] = mates[::-1, flipped]
        substitute(mates, ERROR_RATE, rng)
        genes = variant[~foreign] // STRAINS
        return mates, np.bincount(genes, minlength=len(shares) * GENES_PER_SPECIES)


def _fastq(bases: Bases) -> bytes:
    name, digits = b"@read", 8
    record = (
        name + b"0" * digits + b"\n" + b"N" * READ_LENGTH + b"\n+\n" + b"F" * READ_LENGTH + b"\n"
    )
    text = np.tile(np.frombuffer(record, np.uint8), (len(bases), 1))
    numbers = np.arange(len(bases))[:, None] // 10 ** np.arange(digits)[::-1] % 10
    text[:, len(name) :][:, :digits] += numbers.astype(np.uint8)
    text[:, len(name) + digits + 1 :][:, :READ_LENGTH] = LETTERS[bases]
    return text.tobytes()


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    write(path, "".join("\t".join(map(str, row)) + "\n" for row in rows).encode())


def write(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)
