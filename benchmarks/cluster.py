"""Clustering beside cd-hit-est, MMseqs2 linclust and vsearch, where they are installed.

    python benchmarks/cluster.py [--device gpu] [--threads N] [--no-peers] [JOB ...]

Without JOB it runs all but the largest. A process is timed whole, files read and written; an
engine job times `cluster` on letters in host memory. Both follow a run that warms the kernel cache.
"""

import argparse
import gzip
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, permutations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.cluster.greedy import cluster
from geneloom.cluster.options import ClusterOptions
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.kernels import Hardware
from geneloom.kernels.hardware import usable_cores
from harness import DATA, GENELOOM, genes, made, median_cost, median_seconds, row, timed

Bases = NDArray[np.uint8]
LETTERS = np.frombuffer(b"ACGT", np.uint8)


def varied(rng: np.random.Generator, bases: Bases, rate: float) -> Bases:
    """With `rate` of the bases edited, one in ten of them by deletion."""
    sites = rng.integers(0, len(bases), rng.binomial(len(bases), rate))
    changed = bases.copy()
    changed[sites] = (changed[sites] + rng.integers(1, 4, len(sites))) & 3
    return np.delete(changed, sites[: len(sites) // 10])


def random_bases(rng: np.random.Generator, length: int) -> Bases:
    return rng.integers(0, 4, length, dtype=np.uint8)


def family(rng: np.random.Generator, spread: float = 0.02) -> Iterator[Bases]:
    """200,000 copies of one gene, each up to `spread` from it."""
    ancestor = random_bases(rng, 1000)
    return (varied(rng, ancestor, rng.uniform(0, spread)) for _ in range(200_000))


def low_complexity(rng: np.random.Generator) -> Iterator[Bases]:
    """Noisy poly-A and short tandem repeats, and transcripts with poly-A tails."""
    for _ in range(10_000):
        yield varied(rng, np.zeros(rng.integers(100, 1000), np.uint8), rng.uniform(0, 0.03))
        repeat = np.resize(random_bases(rng, rng.integers(2, 7)), rng.integers(100, 1000))
        yield varied(rng, repeat, rng.uniform(0, 0.03))
    for _ in range(80_000):
        yield np.pad(random_bases(rng, rng.integers(200, 1500)), (0, rng.integers(10, 100)))


def tandem(rng: np.random.Generator, count: int, flank: int) -> Iterator[Bases]:
    """Unrelated genes but for 20 to 40 copies of one unit of 30 bases, between two flanks."""
    unit = random_bases(rng, 30)
    for _ in range(count):
        head, tail = (random_bases(rng, rng.integers(flank, flank * 4 // 3)) for _ in range(2))
        yield np.concatenate([head, varied(rng, np.tile(unit, rng.integers(20, 41)), 0.005), tail])


def mixed_lengths(rng: np.random.Generator) -> Iterator[Bases]:
    """Contigs of up to 10 Mb with a near-copy each, and genes from them and from nowhere."""
    for length in (10_000_000, 3_000_000, 1_000_000, *[100_000] * 20, *[20_000] * 200):
        contig = random_bases(rng, length)
        yield contig
        yield varied(rng, contig[length // 50 :], 0.001 if length > 10**6 else 0.01)
        for start in rng.integers(0, length - 2000, length // 400):
            yield varied(rng, contig[start : start + rng.integers(100, 2000)], rng.uniform(0, 0.07))
            yield random_bases(rng, rng.integers(30, 2000))


def simulated(name: str, make: Callable[[np.random.Generator], Iterable[Bases]]) -> Path:
    def write(path: Path) -> None:
        with path.open("wb") as file:
            for number, bases in enumerate(make(np.random.default_rng(1))):
                file.write(b">s%d\n%s\n" % (number, LETTERS[bases].tobytes()))

    return made(f"cluster-{name}.fa", write)


def even() -> Path:
    def write(path: Path) -> None:
        with genes().open("rb") as file:
            records = zip(file, file, strict=True)
            path.write_bytes(b"".join(h + s for h, s in records if 800 <= len(s) - 1 <= 999))

    return made("cluster-even.fa", write)


def relabelled(count: int, copies: int) -> Path:
    """Quick to make: `count` genes, and copies of them with the bases in other orders."""

    def write(path: Path) -> None:
        text = genes(count).read_bytes()
        with path.open("wb") as file:
            for copy, order in enumerate(islice(permutations(b"ACGT"), copies)):
                letters = bytes([*order, ord("a") + copy])  # the last one starts the ids
                file.write(text.translate(bytes.maketrans(b"ACGTg", letters)))

    return made(f"genes-{count}x{copies}.fa", write)


def packaged(name: str, installed: str) -> Path:
    """A file of a Debian package, from the data folder or where the package puts it."""
    source = DATA / name if (DATA / name).exists() else Path(installed, name)
    if source.suffix != ".gz":
        return source
    text = gzip.decompress(source.read_bytes())
    return made(f"cluster-{source.stem}", lambda path: path.write_bytes(text))


@dataclass(frozen=True)
class Job:
    source: Callable[[], Path]
    identity: float = 0.95
    coverage: float = 1.0
    target: str = ""
    peers: tuple[str, ...] = ()
    engine: bool = False
    seeded: bool = False


GOLD = partial(packaged, "rRNA16S.gold.fasta", "/usr/share/microbiomeutil-data/RESOURCES")
BIOMARKS = partial(packaged, "BioMarKs50k.fsa.gz", "/usr/share/doc/vsearch-examples")
AMPLICON_PEERS = ("cd-hit-est", "vsearch")
JOBS = {
    "genes": Job(genes, target="2.4 s", peers=("mmseqs", "cd-hit-est")),
    "genes-1M": Job(partial(genes, 10**6), target="6 s", peers=("mmseqs",)),
    "genes-1M-clipped": Job(partial(genes, 10**6), coverage=0.9, target="9 s"),
    "genes-90": Job(genes, identity=0.9, target="10 s"),
    "genes-80": Job(genes, identity=0.8, seeded=True, peers=("mmseqs",)),
    "genes-1M-80": Job(partial(genes, 10**6), identity=0.8, seeded=True, target="30 s"),
    "genes-1M-85": Job(partial(genes, 10**6), identity=0.85, seeded=True, target="30 s"),
    **{
        f"tandem-{name}-{count}": Job(
            partial(simulated, f"tandem-{name}-{count}", partial(tandem, count=count, flank=flank))
        )
        for name, flank in (("half", 450), ("most", 150))
        for count in (250, 1000)
    },
    "even": Job(even, target="0.51 s", engine=True),
    "gold": Job(GOLD, identity=0.97, target="0.17 s", peers=AMPLICON_PEERS, engine=True),
    "BioMarKs": Job(BIOMARKS, identity=0.97, target="0.14 s", peers=AMPLICON_PEERS, engine=True),
    "family": Job(partial(simulated, "family", family)),
    "low-complexity": Job(partial(simulated, "low-complexity", low_complexity)),
    "mixed-lengths": Job(partial(simulated, "mixed-lengths", mixed_lengths)),
    "wide-family": Job(partial(simulated, "wide-family", partial(family, spread=0.06))),
    "genes-10M": Job(partial(genes, 10**7), target="12 times genes-1M"),
    "genes-40M": Job(partial(relabelled, 2 * 10**6, 20), coverage=0.9, target="80 s, 20 GB"),
}
LARGEST = ("wide-family", "genes-10M", "genes-40M")


def peer_command(peer: str, job: Job, out: Path, threads: int) -> tuple[list[object], Path]:
    """The command, and the FASTA file of representatives that it writes."""
    source, identity = job.source(), job.identity
    if peer == "mmseqs":
        rule = "--min-seq-id", identity, "--cov-mode", 1, "-c", min(job.coverage, 0.99)
        files = source, out / "mmseqs", out / "scratch"
        method = "easy-cluster" if job.seeded else "easy-linclust"
        command = [peer, method, *files, *rule, "--threads", threads]
        return command, out / "mmseqs_rep_seq.fasta"
    if peer == "vsearch":
        rule = "--id", identity, "--strand", "both", "--threads", threads
        return [peer, "--cluster_fast", source, *rule, "--centroids", out / peer], out / peer
    rule = "-c", identity, "-n", 10, "-d", 0, "-M", 0, "-T", threads
    return [peer, "-i", source, "-o", out / peer, *rule], out / peer


def records_in(path: Path) -> str:
    with path.open("rb") as file:
        blocks = iter(partial(file.read, 1 << 24), b"")
        return f"{sum(block.count(b'>') for block in blocks):,} clusters"


def run(name: str, job: Job, args: argparse.Namespace, out: Path) -> None:
    source, target = job.source(), job.target and f"GPU target {job.target}"
    if job.engine:
        hardware = Hardware(args.device, args.threads)
        letters = read_sequences(source, hardware.host).letters
        options = ClusterOptions(identity=job.identity, coverage=job.coverage)
        work = partial(cluster, hardware.device, letters, options)
        count = len(work().representatives)
        row(
            name,
            "geneloom, engine",
            f"{median_seconds(args.runs, work):.3f} s",
            f"{count:,} clusters",
            target,
        )
    else:
        rule = "--identity", job.identity, "--coverage", job.coverage
        flags = (
            *rule,
            *["--seeded"] * job.seeded,
            "--device",
            args.device,
            "--threads",
            args.threads,
        )
        command = *GENELOOM, "cluster", source, "--out", out / "own", *flags
        cost = median_cost(timed(*command, quiet=True) for _ in range(args.runs))
        row(name, "geneloom", cost, records_in(out / "own.fa"), target)
    for peer in filter(shutil.which, job.peers if args.peers else ()):
        words, representatives = peer_command(peer, job, out, args.threads)
        row(name, peer, timed(*words, quiet=True), records_in(representatives))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"some of {', '.join(JOBS)}")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--runs", type=int, default=3, help="of which the median is given")
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--warm", action=argparse.BooleanOptionalAction, default=True)
    args = parser.parse_args()
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"no job is called {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory(dir=DATA if DATA.exists() else None) as folder:
        if args.warm:
            flags = "--out", Path(folder, "warm"), "--device", args.device
            timed(*GENELOOM, "cluster", genes(10_000), *flags, quiet=True)
        for name in args.jobs or [name for name in JOBS if name not in LARGEST]:
            out = Path(folder, name)
            out.mkdir()
            run(name, JOBS[name], args, out)
            shutil.rmtree(out)


if __name__ == "__main__":
    main()
