"""Species from co-abundance: how well they are found, and how quickly.

python benchmarks/network_groups.py pangenomes [--seeds 1 2 3 4 5] [--depth 100000] [--samples 200]
python benchmarks/network_groups.py real
python benchmarks/network_groups.py strains [--seeds 1 2 3]
python benchmarks/network_groups.py large [--genes 6000000] [--samples 200] [--reads 1]

Each runs `geneloom network --co-abundance`; other flags, such as --device, are passed on to it.
The species of `large` are independent, so every edge there is false.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import which

from geneloom.kernels import Hardware
from harness import DATA, GENELOOM, SHARED, Cost, made, row, timed, workload
from large_pangenomes import community, large_score, write_table
from score import score

PREFIX = DATA / "species"


def run(table: Path, flags: list[str], quiet: bool = True) -> Cost:
    DATA.mkdir(parents=True, exist_ok=True)
    return timed(
        *GENELOOM, "network", table, "--out", PREFIX, "--co-abundance", *flags, quiet=quiet
    )


def scores(found: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in found.items())


def pangenomes(args: argparse.Namespace, flags: list[str]) -> None:
    sizes, every = {"samples": args.samples, "depth": args.depth}, []
    for seed in args.seeds:
        name = f"pangenomes-{args.samples}-{args.depth}-{seed}.tsv"
        table = workload(name, "pangenomes", seed=seed, **sizes)
        cost = run(table, flags)
        truth = (str(table.with_suffix(end)) for end in (".species.tsv", ".edges.tsv"))
        every.append(score(str(PREFIX), *truth))
        row(f"seed {seed}", cost, scores(every[-1]))
    row("mean", scores({name: sum(one[name] for one in every) / len(every) for name in every[0]}))
    row("target", "10 CPU s", "recovered 75, nodes 1.1 a species, precision 0.78, recall 0.52")


def real(_: argparse.Namespace, flags: list[str]) -> None:
    for name, target in (
        ("species/metahit", "5 recovered in 8 nodes"),
        ("species/mouse", "45 nodes, 94% pure"),
        ("second/species/strainmock", "15 recovered in 24 nodes"),
    ):
        cost = run(SHARED / f"data/{name}.tsv.gz", flags)
        found = score(str(PREFIX), str(SHARED / f"data/{name}.species.tsv.gz"))
        row(name, cost, scores(found), f"target {target}")


def strains(args: argparse.Namespace, flags: list[str]) -> None:
    """24 species whose strains recur, four of them diverse, and two pairs of close relatives."""

    def shared_script(*words: object) -> str:
        command = [sys.executable, str(SHARED / "bench/strains.py"), *map(str, words)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    for seed in args.seeds:
        folder = DATA / f"strains-table-{seed}"
        shared_script("table", folder, "--seed", seed)
        cost = run(folder / "counts.tsv", flags)
        row(f"seed {seed}", cost, shared_script("score", folder, PREFIX).strip())
    row("target", "recovered 22, groups 28, confident_within 3")


@contextmanager
def gpu_memory() -> Iterator[list[int]]:
    """Afterwards, the list holds the GPU's used megabytes at each tenth of a second."""
    used: list[int] = []
    if not which("nvidia-smi"):
        yield used
        return
    command = [
        "nvidia-smi",
        "--query-gpu=memory.used",
        "--format=csv,noheader,nounits",
        "-lms",
        "100",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        try:
            yield used
        finally:
            watcher.terminate()
        used += map(int, watcher.communicate()[0].split())


def large(args: argparse.Namespace, flags: list[str]) -> None:
    sizes, host = (args.genes, args.species, args.samples, args.reads), Hardware("cpu").host
    truth = community(*sizes)
    table = made(
        "large-{}-{}-{}-{}.tsv".format(*sizes), lambda path: write_table(host, truth, path)
    )
    with gpu_memory() as used:
        cost = run(table, flags, quiet=False)
    size = "{:,} genes of {:,} species, {} samples, {:g} reads a cell".format(*sizes)
    row(size, cost, f"{max(used, default=0):,} MB of device", "target 30 s, 16 GB of each")
    row(large_score(host, truth, PREFIX))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    cases = {case.__name__: case for case in (pangenomes, real, strains, large)}
    parser.add_argument("case", choices=cases)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--depth", type=int, default=100_000, help="reads a sample of pangenomes")
    parser.add_argument("--genes", type=int, default=6_000_000)
    parser.add_argument("--species", type=int, default=1500)
    parser.add_argument("--reads", type=float, default=1.0, help="a gene and sample of large")
    args, flags = parser.parse_known_args()
    cases[args.case](args, flags)


if __name__ == "__main__":
    main()
