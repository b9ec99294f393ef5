"""The speed of the search, beside cuPC's stated times and causal-learn, and of a whole network.

python benchmarks/network_speed.py [--device gpu] [--inputs-only] [CASE...]
"""

import argparse
import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geneloom.formats.tables.table import SparseRows
from geneloom.formats.tables.writer import table_lines
from geneloom.formats.tsv import tsv_line
from geneloom.kernels import Hardware, Strings, profile
from geneloom.network import NetworkOptions, SkeletonOptions, network_file
from geneloom.skeleton.engine import skeleton, skeleton_of_correlations
from harness import DATA, made, median_seconds, row, workload


class Case(NamedTuple):
    features: int
    samples: int
    degree: int
    cupc_seconds: float | None = None
    target_seconds: float | None = None
    cupc_hash: str = ""

    def data(self) -> Path:
        name = f"network-{self.features}-{self.samples}-{self.degree}.npz"
        sizes = {"features": self.features, "samples": self.samples, "degree": self.degree}
        return workload(name, "network", **sizes)

    def matrix(self) -> Path:
        data = self.data()
        return made(f"{data.stem}.npy", lambda to: np.save(to, np.corrcoef(np.load(data)["data"])))


MATRICES = {
    "1000": Case(1000, 10_000, 10, 0.060, 0.015, "25df51d2ac739549"),
    "2000": Case(2000, 1000, 10, 0.114, None, "ffaa0f8717969410"),
    "10000": Case(10_000, 1000, 6, 2.09, 0.1, "72fb32c39e8b589e"),
    "5000": Case(5000, 10_000, 10, 19.5, 1.9, "b8855df7790f71bd"),
}
TABLES = {"100000": Case(100_000, 1000, 6, None, 60), "causal-learn": Case(150, 2000, 6)}
COUNTS = {"counts-2000": (2000, 1000), "counts-100000": (100_000, 1000)}
CUPC = SkeletonOptions(fdr=0, max_level=14)


def from_matrix(hardware: Hardware, case: Case, repeats: int) -> None:
    device, matrix = hardware.device, np.load(case.matrix())
    search = partial(skeleton_of_correlations, device, samples=case.samples, options=CUPC)
    found = search(matrix)
    profile.report()
    digest = hashlib.sha256(found.edges.astype("<i8").tobytes()).hexdigest()[:16]
    times = f"{median_seconds(repeats, partial(search, matrix)):.4f} s"
    with_sets = median_seconds(repeats, lambda: search(matrix).separating_sets)
    times += f"; {with_sets:.4f} s with the separating sets on the host"
    if device.is_gpu:
        resident = median_seconds(repeats, partial(search, device.upload(matrix)))
        times += f"; {resident:.4f} s with the matrix on the device"
    row(
        "{:,} features, {:,} samples, degree {}".format(*case),
        times,
        f"target {case.target_seconds}, cuPC {case.cupc_seconds}",
        f"level {found.level}, {len(found.edges):,} edges, {found.tests:.2e} tests",
        "cuPC's graph" if digest == case.cupc_hash else f"ANOTHER GRAPH: {digest}",
    )


def from_table(hardware: Hardware, case: Case) -> None:
    device, stored = hardware.device, np.load(case.data())
    values, planted = stored["data"], set(map(tuple, stored["true_edges"].tolist()))
    if device.is_gpu:
        device.xp.get_default_memory_pool().free_all_blocks()
    started = time.perf_counter()
    found = skeleton(device, values)
    seconds = time.perf_counter() - started
    peak = device.xp.get_default_memory_pool().total_bytes() if device.is_gpu else 0
    right = len(planted.intersection(map(tuple, found.edges.tolist())))
    row(
        "{:,} features, {:,} samples, degree {}, from the table".format(*case),
        f"{seconds:.2f} s, {peak / 1e9:.1f} GB of the GPU",
        f"target {case.target_seconds} s, 20 GB",
        f"level {found.level}, {len(found.edges):,} edges, {found.tests:.2e} tests",
        f"precision {right / len(found.edges):.3f}, recall {right / len(planted):.3f}",
    )


def write_counts(path: Path, features: int, samples: int) -> None:
    """Linked pairs at uneven depths. In a table of sites, each feature lacks a quarter of them."""
    host, site = Hardware("cpu").host, np.arange(samples) % 4
    sizes = np.random.default_rng(0).normal(0, 0.8, samples)

    def lines(top: int, absent: bool) -> bytes:
        rng, count = np.random.default_rng(top), min(1000, features - top)
        logs = rng.standard_normal((count, samples))
        logs[1::2] += logs[: count - 1 : 2]
        counts = rng.poisson(np.exp(logs + sizes + rng.normal(1, 1.5, (count, 1))))
        counts *= (rng.random((count, 4)) >= 0.25 * absent)[:, site]
        names = Strings.of(f"f{top + at}" for at in range(count))
        return table_lines(host, names, SparseRows.of(counts), [0] * samples).tobytes()

    with path.open("wb") as file, ThreadPoolExecutor(host.threads) as pool:
        file.write(tsv_line(["feature", *(f"s{at}" for at in range(samples))]))
        file.writelines(
            pool.map(partial(lines, absent="sites" in path.name), range(0, features, 1000))
        )
    rows = (f"s{at}\tsite{site[at]}\tcage{at // 5}\n" for at in range(samples))
    path.with_suffix(".metadata").write_text("sample\tsite\tcage\n" + "".join(rows))


def from_counts(hardware: Hardware, features: int, samples: int) -> None:
    """From file to files. The first way is that of the first release, and the others' yardstick."""
    ways = {
        "clr": ("even", NetworkOptions(transform="clr", min_depth=0)),
        "default": ("even", NetworkOptions()),
        "4 sites": ("sites", NetworkOptions(covariates=("site",))),
        "cages of 5": ("even", NetworkOptions(covariates=("cage",))),
    }
    for way, (kind, options) in ways.items():
        write = partial(write_counts, features=features, samples=samples)
        table = made(f"counts-{kind}-{features}-{samples}.tsv", write)
        started, cpu = time.perf_counter(), time.process_time()
        summary = network_file(
            table,
            DATA / "counts-network",
            options,
            hardware,
            metadata=table.with_suffix(".metadata"),
        )
        row(
            f"{features:,} features, {samples:,} samples, {way}",
            f"{time.perf_counter() - started:.2f} s, {time.process_time() - cpu:.1f} CPU s",
            f"{summary['edges']:,} edges of {features // 2:,} planted",
        )
        profile.report()


def beside_causal_learn(hardware: Hardware, case: Case) -> None:
    from causallearn.utils.cit import CIT
    from causallearn.utils.PCUtils.SkeletonDiscovery import skeleton_discovery

    values = np.load(case.data())["data"]
    search = partial(skeleton, hardware.host, values, SkeletonOptions(fdr=0))
    edges, ours = search().edges, median_seconds(3, search)
    started = time.process_time()
    peer = skeleton_discovery(values.T, 0.01, CIT(values.T, "fisherz"), show_progress=False)
    theirs = time.process_time() - started
    same = np.array_equal(edges, np.argwhere(np.triu(peer.G.graph)))
    row(
        "{:,} features, {:,} samples, degree {}, ".format(*case) + f"on {hardware.host.name}",
        f"{ours:.3f} s",
        f"causal-learn {theirs:.0f} CPU s: {theirs / ours:,.0f} times as long, target 100",
        "the same graph" if same else "ANOTHER GRAPH",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", help=f"some of {', '.join([*MATRICES, *TABLES, *COUNTS])}"
    )
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--inputs-only", action="store_true")
    args = parser.parse_args()
    hardware = Hardware("cpu" if args.inputs_only else args.device, args.threads)
    for name in args.cases or [*MATRICES, *TABLES, *COUNTS]:
        if name in COUNTS:
            if not args.inputs_only:
                from_counts(hardware, *COUNTS[name])
        elif args.inputs_only:
            MATRICES[name].matrix() if name in MATRICES else TABLES[name].data()
        elif name in MATRICES:
            from_matrix(hardware, MATRICES[name], args.repeats)
        elif name == "causal-learn":
            beside_causal_learn(hardware, TABLES[name])
        else:
            from_table(hardware, TABLES[name])
        profile.report()


if __name__ == "__main__":
    main()
