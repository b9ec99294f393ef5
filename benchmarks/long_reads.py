"""Simulated full-length 16S reads to features and counts: the time, and how near the truth.

python benchmarks/long_reads.py [--reads N] [--errors 0.02] [--device gpu] [engine] [workflow]
"""

import argparse
import hashlib
import multiprocessing
import tempfile
import time
from dataclasses import astuple, dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np
from isal import igzip
from numpy.random import Generator

import amplicon_study
from geneloom.amplicon.options import reverse_complement
from geneloom.cluster import MatchOptions, search
from geneloom.consensus import find_consensuses, match_reads
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.kernels import Device, Hardware, Integers, Strings
from geneloom.sequence.two_bit_letters import two_bit_of
from harness import GENELOOM, made, row, table_total, timed

PRIMERS = "AGAGTTTGATCCTGGCTCAG", "TACGGCTACCTTGTTACGACTT"  # 27F and 1492R
PRIMER_SITES = "TGGCTCAG", "CCTTGTTACGACTT"  # what most reference genes still hold of them
COMMON = 10  # reads from which a taxon should be found


@dataclass(frozen=True)
class Design:
    reads: int = 300_000
    samples: int = 12
    taxa: int = 500
    errors: float = 0.02  # a base, on average; half are insertions and deletions
    chimeric: float = 0.03  # of the reads
    fragments: float = 0.03
    seed: int = 1


def sequenced(molecule: bytes, errors: float, rng: Generator) -> bytes:
    """A FASTQ record without its name, of either strand."""
    bases = np.frombuffer(molecule.translate(amplicon_study.CODES), np.uint8)
    bases = 3 - bases[::-1] if rng.random() < 0.5 else bases.copy()
    rate = min(errors * rng.lognormal(-0.125, 0.5), 0.25)
    places = rng.integers(0, len(bases), rng.poisson(rate * len(bases)))
    kinds, copies = rng.random(len(places)), np.ones(len(bases), np.int64)
    copies[places[kinds < 0.3]], copies[places[kinds > 0.8]] = 0, 2
    bases = np.repeat(bases, copies)
    changed = np.cumsum(copies)[places[kinds >= 0.3]] - 1
    bases[changed] ^= rng.integers(1, 4, len(changed), np.uint8)
    quality = bytes([33 + min(round(-10 * np.log10(rate)), 50)])
    return b"%s\n+\n%s\n" % (amplicon_study.LETTERS[bases].tobytes(), quality * len(bases))


def write_sample(folder: Path, design: Design, taxa: list[bytes], number: int) -> Integers:
    """Returns the reads of each taxon, not counting chimeras."""
    rng = np.random.default_rng([design.seed, 1, number])
    means = np.random.default_rng([design.seed, 2]).normal(0, 2, len(taxa))
    shares = np.exp(means + rng.normal(0, 1, len(taxa)))
    picks = rng.choice(len(taxa), (design.reads // design.samples, 2), p=shares / shares.sum())
    chimeric = rng.random(len(picks)) < design.chimeric
    head, tail = PRIMERS[0].encode(), reverse_complement(PRIMERS[1]).encode()
    with igzip.IGzipFile(folder / f"s{number}.fq.gz", "wb", 1, mtime=0) as file:
        for read, (one, other) in enumerate(picks.tolist()):
            insert = taxa[one]
            if chimeric[read]:
                insert = amplicon_study.chimera(insert, taxa[other], rng)
            molecule = head + insert + tail
            if rng.random() < design.fragments:
                kept = rng.integers(400, len(molecule))
                molecule = molecule[:kept] if rng.random() < 0.5 else molecule[-kept:]
            file.write(b"@%d.%d\n%s" % (number, read, sequenced(molecule, design.errors, rng)))
    return np.bincount(picks[~chimeric, 0], minlength=len(taxa))


def write_study(genes: Path, design: Design, folder: Path) -> None:
    """The reads, samples.tsv, and in truth.fa the taxa, each named by its number of reads."""
    folder.mkdir(parents=True, exist_ok=True)
    region = amplicon_study.Design(taxa=design.taxa, primers=PRIMER_SITES, read_length=1200)
    taxa = amplicon_study.templates(genes, region)
    with multiprocessing.get_context("fork").Pool() as pool:
        samples = pool.map(partial(write_sample, folder, design, taxa), range(design.samples))
    reads = np.sum(samples, axis=0)
    rows = (f"s{n}\ts{n}.fq.gz\n" for n in range(design.samples))
    (folder / "samples.tsv").write_text("sample\tfq1\n" + "".join(rows))
    records = (b">t%d %d\n%s\n" % (n, reads[n], taxon) for n, taxon in enumerate(taxa))
    (folder / "truth.fa").write_bytes(b"".join(records))


def outcome(host: Device, study: Path, features: Strings, counted: int) -> str:
    truth = read_sequences([study / "truth.fa"], host)
    reads = np.array([int(header.split()[1]) for header in truth.headers.tolist()])
    rule = MatchOptions(identity=0.97)
    nearest = search(host, truth.letters, features, rule)
    found, exact = (nearest.target >= 0)[reads >= COMMON], (nearest.edits == 0)[reads >= COMMON]
    sources = search(host, features, truth.letters, rule)
    near = (sources.target >= 0) & (sources.edits <= 3)
    return (
        f"of {len(found):,} taxa with {COMMON} reads, {found.sum():,} have a feature within 3% and "
        f"{(found & exact).sum():,} an exact one; {len(features):,} features, {near.sum():,} "
        f"within 3 edits of a taxon, {(sources.target < 0).sum():,} beyond 3%; "
        f"{counted:,} reads counted"
    )


def engine(study: Path, args: argparse.Namespace) -> None:
    """From packed reads, with their primers, to variants: before OTUs and the test for chimeras."""
    hardware = Hardware(args.device, threads=args.threads)
    device, host = hardware.device, hardware.host
    samples = [
        two_bit_of(host, read_sequences([path], host).letters)
        for path in sorted(study.glob("*.fq.gz"))
    ]
    for _ in range(args.repeats):
        started, cpu_started = time.perf_counter(), time.process_time()
        found, _ = find_consensuses(device, ((s, np.ones(len(s), np.int64)) for s in samples))
        features, between = found.letters(host), time.perf_counter()
        targets = np.concatenate([match_reads(device, s, features, 0.97).target for s in samples])
        row(
            device.name,
            f"consensus {between - started:.2f} s, counting {time.perf_counter() - between:.2f} s",
            f"{time.process_time() - cpu_started:.1f} CPU s",
            hashlib.sha256(features.data.tobytes() + targets.tobytes()).hexdigest()[:12],
        )
    row(outcome(host, study, features, int((targets >= 0).sum())))


def workflow(study: Path, args: argparse.Namespace) -> None:
    """The whole process, Snakemake included."""
    host = Hardware("cpu", threads=args.threads).host
    with tempfile.TemporaryDirectory() as out:
        where = "--samples", study / "samples.tsv", "--out", out, "--until", "abundance"
        how = "--method", args.method, "--device", args.device, "--threads", args.threads
        cost = timed(*GENELOOM, "run", "--study", "amplicon", *where, *how, quiet=True)
        features = read_sequences([Path(out, "catalogue/catalogue.fa")], host).letters
        counted = round(table_total(Path(out, "abundance/counts.tsv")))
        row("geneloom run --until abundance", cost, outcome(host, study, features, counted))
        for path in sorted(Path(out, "benchmarks").rglob("*.tsv")):
            row(
                path.relative_to(out), f"{float(path.read_text().splitlines()[1].split()[0]):.1f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["engine", "workflow"], help="or input, to only make it"
    )
    for field in fields(Design):
        parser.add_argument(f"--{field.name}", type=type(field.default), default=field.default)
    parser.add_argument("--genes", type=Path, default=amplicon_study.GOLD)
    parser.add_argument("--method", default="otus")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=multiprocessing.cpu_count())
    parser.add_argument("--repeats", type=int, default=1)
    args = parser.parse_args()
    design = Design(**{field.name: getattr(args, field.name) for field in fields(Design)})
    name = "-".join(map(str, ("long-reads", *astuple(design))))
    study = made(name, partial(write_study, args.genes, design))
    for part in args.parts:
        if part != "input":
            {"engine": engine, "workflow": workflow}[part](study, args)


if __name__ == "__main__":
    main()
