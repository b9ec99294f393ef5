"""A simulated amplicon study: a region of real 16S genes, with sequencing errors and chimeras."""

import multiprocessing
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from isal import igzip
from numpy.random import Generator
from numpy.typing import NDArray

from geneloom.amplicon.options import reverse_complement
from geneloom.reads.patterns import MATCHING

Bytes = NDArray[np.uint8]

GOLD = Path("/usr/share/microbiomeutil-data/RESOURCES/rRNA16S.gold.fasta")  # Debian's
LETTERS = np.frombuffer(b"ACGT", np.uint8)
CODES = bytes.maketrans(b"ACGT", bytes(range(4)))
PAIRS_PER_CHUNK = 10_000
PROFILES = 4096  # distinct quality strings for each mate
SHARED_WORD = 12  # a chimera switches templates where its parents share this many bases


@dataclass(frozen=True)
class Design:
    pairs: int = 10_000_000
    samples: int = 100
    taxa: int = 2_000
    spread: float = 2.0  # of the logarithms of the taxa's mean abundances
    primers: tuple[str, str] = ("GTGYCAGCMGCCGCGGTAA", "GGACTACNVGGGTWTCTAAT")
    with_primers: bool = False
    read_length: int = 250
    chimeric: float = 0.05  # of the pairs
    pcr_errors: float = 0.001  # a base; both mates have them, at good qualities
    seed: int = 1


SOIL = Design(pairs=8_000_000, samples=80, taxa=60_000, spread=1.7)


def fitting(letter: str) -> str:
    return "".join(base for base, fits in zip("ACGT", MATCHING, strict=False) if letter in fits)


def templates(genes: Path, design: Design) -> list[bytes]:
    """Distinct regions between the primers, in a seeded order; then relatives of them."""
    sites = design.primers[0], reverse_complement(design.primers[1])
    left, right = ("".join(f"[{fitting(letter)}]" for letter in site) for site in sites)
    region = re.compile(f"{left}([ACGT]{{{design.read_length - 20},}}?){right}")
    bodies = (record.split("\n", 1)[1] for record in genes.read_text("latin-1").split("\n>"))
    found = (region.search(body.replace("\n", "").upper()) for body in bodies)
    distinct = sorted({match[1].encode() for match in found if match})
    rng = np.random.default_rng(design.seed)
    real = [distinct[i] for i in rng.permutation(len(distinct))[: design.taxa]]
    return [*dict.fromkeys([*real, *relatives(real, design.taxa - len(real), rng)])]


def relatives(real: list[bytes], count: int, rng: Generator) -> Iterator[bytes]:
    """Each is a real sequence with 1 to 25 substitutions, mostly where the real ones vary."""
    width = min(map(len, real))
    columns = np.array([np.frombuffer(one[:width].translate(CODES), np.uint8) for one in real])
    agreeing = np.max([(columns == code).mean(axis=0) for code in range(4)], axis=0)
    weights = 1.02 - agreeing
    sites = rng.choice(width, (count, 25), p=weights / weights.sum())
    for parent, own in zip(rng.integers(0, len(real), count), sites, strict=True):
        codes = np.frombuffer(real[parent].translate(CODES), np.uint8).copy()
        changed = own[: rng.integers(1, 26)]
        codes[changed] ^= rng.integers(1, 4, len(changed), np.uint8)
        yield LETTERS[codes].tobytes()


def chimera(left: bytes, right: bytes, rng: Generator) -> bytes:
    for at in rng.integers(20, len(left) - 20, 30).tolist():
        if (there := right.find(left[at : at + SHARED_WORD], max(at - 30, 0), at + 45)) >= 0:
            return left[:at] + right[there:]
    return left


def quality_profiles(length: int, decay: float, rng: Generator) -> Bytes:
    """Like a MiSeq's: poor calls grow commoner along a read, and some reads are poor throughout."""
    place = np.linspace(0, 1, length)
    poor = (0.01 + decay * place**3) * rng.lognormal(0, 0.9, (PROFILES, 1))
    good = 39 - rng.poisson(0.3 + 2 * place**2, poor.shape)
    low = rng.integers(10, 28, poor.shape)
    return np.where(rng.random(poor.shape) < poor, low, good).astype(np.uint8)


def fastq(bases: Bytes, profiles: Bytes, first: int, rng: Generator) -> bytes:
    """Records of equal size, each base wrong as often as its quality says."""
    count = len(bases)
    qualities = profiles[rng.integers(0, PROFILES, count)]
    chances = (65536 * 10 ** (-np.arange(1, 64) / 10)).astype(np.uint16)
    wrong = np.flatnonzero(rng.integers(0, 65536, bases.shape, np.uint16) < chances[qualities - 1])
    bases.flat[wrong] = (bases.flat[wrong] + rng.integers(1, 4, len(wrong))) & 3
    digits = np.arange(first, first + count)[:, None] // 10 ** np.arange(8, -1, -1) % 10

    def text(constant: bytes) -> Bytes:
        return np.broadcast_to(np.frombuffer(constant, np.uint8), (count, len(constant)))

    name = text(b"@M00001:1:FLOWCELL:1:"), (digits + 48).astype(np.uint8), text(b"\n")
    return np.hstack([*name, LETTERS[bases], text(b"\n+\n"), qualities + 33, text(b"\n")]).tobytes()


def write_sample(folder: Path, design: Design, taxa: list[bytes], number: int) -> None:
    rng = np.random.default_rng([design.seed, 1, number])
    means = np.random.default_rng([design.seed, 2]).normal(0, design.spread, len(taxa))
    shares = np.exp(means + rng.normal(0, 1.5, len(taxa)))
    shares /= shares.sum()
    pairs = design.pairs // design.samples
    parents = rng.choice(len(taxa), (round(pairs * design.chimeric), 2), p=shares).tolist()
    molecules = [*taxa, *(chimera(taxa[a], taxa[b], rng) for a, b in parents)]
    picks = rng.choice(len(taxa), pairs - len(parents), p=shares)
    picks = rng.permutation(np.concatenate([picks, np.arange(len(taxa), len(molecules))]))
    length, spans = design.read_length, np.array([len(m) for m in molecules])[picks]
    copies = np.repeat(np.arange(pairs), rng.poisson(spans * design.pcr_errors))
    sites, changes = rng.integers(0, spans[copies]), rng.integers(1, 4, len(copies), np.uint8)
    for mate, decay in enumerate((0.15, 0.5)):
        near, far = design.primers[mate], design.primers[1 - mate]
        beyond = "".join(fitting(c)[0] for c in reverse_complement(far)) + "AGATCGGAAGAGC" * 30
        strands = (reverse_complement(m.decode()) if mate else m.decode() for m in molecules)
        reads = "".join((strand + beyond)[:length] for strand in strands).encode().translate(CODES)
        clean = np.frombuffer(reads, np.uint8).reshape(-1, length)[picks]
        places = spans[copies] - 1 - sites if mate else sites
        read = places < length
        clean[copies[read], places[read]] ^= changes[read]
        profiles = quality_profiles(length, decay, rng)
        with igzip.IGzipFile(folder / f"s{number}_{mate + 1}.fq.gz", "wb", 1, mtime=0) as file:
            for first in range(0, pairs, PAIRS_PER_CHUNK):
                bases = clean[first : first + PAIRS_PER_CHUNK]
                if design.with_primers:
                    choices = (list(fitting(letter).encode().translate(CODES)) for letter in near)
                    primer = [rng.choice(np.array(c, np.uint8), (len(bases), 1)) for c in choices]
                    bases = np.hstack([*primer, bases[:, : -len(near)]])
                file.write(fastq(bases, profiles, first, rng))


def write_study(genes: Path, design: Design, folder: Path) -> None:
    """The reads, samples.tsv, and the true sequences in truth.fa."""
    folder.mkdir(parents=True, exist_ok=True)
    taxa = templates(genes, design)
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.map(partial(write_sample, folder, design, taxa), range(design.samples), 1)
    rows = (f"s{n}\ts{n}_1.fq.gz\ts{n}_2.fq.gz\n" for n in range(design.samples))
    (folder / "samples.tsv").write_text("sample\tfq1\tfq2\n" + "".join(rows))
    (folder / "truth.fa").write_bytes(b"".join(b">t%d\n%s\n" % pair for pair in enumerate(taxa)))
