"""Dereplication beside pyskani, if it is installed, on made-up bins.

    python benchmarks/genomes.py [--device gpu cpu] [--count 2000] [--bases 3000000] [--one-species]

Ours is timed as a whole process, after a run that warms the kernel cache. pyskani has no clustering
of its own, so it is given the true representatives. Its time is that of sketching them, as if that
used all threads, and then of querying the other genomes on as many processes.
"""

import argparse
import importlib.util
import multiprocessing
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels.hardware import usable_cores
from harness import GENELOOM, made, median_cost, row, timed
from workloads import LETTERS

LINE, CONTIG_LINES = 80, 200
PER_GENUS = 50

database: Any = None  # pyskani's, which forked processes share


def varied(rng: np.random.Generator, lines: NDArray[np.uint8], rate: float) -> NDArray[np.uint8]:
    changed, count = lines.copy(), int(len(lines) * LINE * rate * 4 / 3)
    places = rng.integers(0, len(lines), count), rng.integers(0, LINE, count)
    changed[places] = LETTERS[rng.integers(0, 4, count)]
    return changed


def write_genus(folder: Path, args: argparse.Namespace, first: int) -> None:
    """Species are 85 to 92% alike, and a species' bins 97% or more, with a tenth missing."""
    rng, shared = np.random.default_rng(first), np.random.default_rng(0)
    size = (int(args.bases / 0.9) // LINE, LINE + 1)
    root = LETTERS[(shared if args.one_species else rng).integers(0, 4, size, np.uint8)]
    root[:, LINE] = ord("\n")
    ancestor, species = root, 0
    for number in range(first, min(first + PER_GENUS, args.count)):
        if number % args.per_species == 0 and not args.one_species:
            ancestor, species = varied(rng, root, rng.uniform(0.04, 0.08)), number
        strain = varied(rng, ancestor, rng.uniform(0.001, 0.015))
        cuts = np.sort(rng.integers(1, len(strain), len(strain) // CONTIG_LINES + 9))
        contigs = rng.permutation(len(cuts) + 1)[: (len(cuts) + 1) * 9 // 10]
        pieces = np.split(strain, cuts)
        text = b"".join(b">c%d\n%s" % (at, pieces[at].tobytes()) for at in contigs)
        (folder / f"s{species}_{number}.fa").write_bytes(text)


def write_bins(args: argparse.Namespace, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with multiprocessing.Pool(args.threads) as pool:
        pool.map(partial(write_genus, folder, args), range(0, args.count, PER_GENUS))


def species_of(name: str) -> str:
    return name.partition("_")[0]


def contigs_of(path: Path) -> list[bytes]:
    records = path.read_bytes().split(b">")[1:]
    return [record.partition(b"\n")[2].replace(b"\n", b"") for record in records]


def query(path: Path) -> int:
    return len(database.query(path.stem, *contigs_of(path)))


def pyskani_seconds(folder: Path, threads: int) -> float:
    import pyskani

    global database
    paths = sorted(folder.iterdir())
    representatives = set({species_of(path.name): path for path in paths}.values())
    database, started = pyskani.Database(), time.perf_counter()
    for path in representatives:
        database.sketch(path.stem, *contigs_of(path))
    sketched = time.perf_counter()
    with multiprocessing.get_context("fork").Pool(threads) as pool:
        pool.map(query, [path for path in paths if path not in representatives], 4)
    return (sketched - started) / threads + time.perf_counter() - sketched


def accuracy(clusters: Path) -> str:
    rows = [line.split("\t")[:2] for line in clusters.read_text().splitlines()[1:]]
    split = len({chosen for _, chosen in rows}) - len({species_of(name) for name, _ in rows})
    return (
        f"{split} clusters too many, {sum(len(set(map(species_of, r))) > 1 for r in rows)} merged"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", nargs="+", default=["auto"])
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--bases", type=int, default=3_000_000)
    parser.add_argument("--per-species", type=int, default=5)
    parser.add_argument("--one-species", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    name = f"bins-{args.count}-{args.bases}-{args.per_species}" + "-alike" * args.one_species
    folder = made(name, partial(write_bins, args))
    for device in args.device:
        costs = []
        for given in [min(folder.iterdir()), *[folder] * args.repeats]:
            with tempfile.TemporaryDirectory() as out:
                flags = ("--out", out, "--device", device, "--threads", args.threads)
                costs.append(timed(*GENELOOM, "dereplicate", given, *flags, quiet=True))
                result = accuracy(Path(out, "clusters.tsv"))
        row(name, f"geneloom on the {device}", median_cost(costs[1:]), result)
    if not args.no_peers and importlib.util.find_spec("pyskani"):
        row(name, "pyskani", f"{pyskani_seconds(folder, args.threads):.2f} s")


if __name__ == "__main__":
    main()
