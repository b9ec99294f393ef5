"""Planted edges found in simulated counts, beside correlation and the graphical lasso.

python benchmarks/network_accuracy.py [--seeds 10]
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.tables.read import read_table
from geneloom.kernels import Hardware
from geneloom.network import NetworkOptions, network_file
from harness import row, workload

Counts = NDArray[np.float64]
Edges = set[tuple[int, int]]

HARDWARE = Hardware("cpu")
PENALTIES = (0.2, 0.3, 0.4)


def geneloom(counts: Counts, **options: object) -> Edges:
    lines = ["\t".join(["feature", *(f"s{at}" for at in range(counts.shape[1]))])]
    lines += ["\t".join([f"f{at}", *map(str, values)]) for at, values in enumerate(counts.tolist())]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "table.tsv").write_text("\n".join(lines))
        network_file(f"{folder}/table.tsv", f"{folder}/out", NetworkOptions(**options), HARDWARE)
        return edges_in(Path(folder, "out.tsv"))


def edges_in(path: Path) -> Edges:
    rows = (line.split("\t") for line in path.read_text().splitlines()[1:])
    return {(int(a[1:]), int(b[1:])) for a, b, *_ in rows}


def graphical_lasso(counts: Counts, penalty: float) -> Edges:
    from sklearn.covariance import graphical_lasso

    kept = np.flatnonzero(10 * np.count_nonzero(counts, axis=1) >= counts.shape[1])
    logs = np.log1p(counts[kept])
    with warnings.catch_warnings(action="ignore"):
        precision = graphical_lasso(np.corrcoef(logs - logs.mean(axis=0)), penalty)[1]
    return set(map(tuple, kept[np.argwhere(np.triu(precision, 1))].tolist()))


def null_counts(seed: int, features: int = 150, samples: int = 300) -> Counts:
    """As the planted tables, but with independent features."""
    rng = np.random.default_rng(seed)
    spread = rng.uniform(1, 2, (features, 1)) * rng.standard_normal((features, samples))
    amounts = np.exp(rng.normal(0, 2, (features, 1)) + spread)
    depths = rng.lognormal(np.log(20_000), 0.8, samples).astype(int)
    return rng.multinomial(depths, (amounts / amounts.sum(axis=0)).T).T.astype(np.float64)


METHODS: dict[str, Callable[[Counts], Edges]] = {
    "geneloom (target: precision 0.86, recall 0.79)": geneloom,
    "geneloom, on relative abundances": lambda counts: geneloom(counts / counts.sum(axis=0)),
    "geneloom, adaptive CLR": partial(geneloom, transform="adaptive-clr"),
    "PC on CLR": partial(geneloom, fdr=0, regress_depth=False),
    "PC on log counts": partial(geneloom, fdr=0, regress_depth=False, transform="log"),
    "correlation of CLR, Benjamini-Hochberg 0.05": partial(
        geneloom, max_level=0, regress_depth=False
    ),
    **{
        f"graphical lasso of CLR, penalty {penalty}": partial(graphical_lasso, penalty=penalty)
        for penalty in PENALTIES
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(1, parser.parse_args().seeds + 1)
    paths = [workload(f"table-{seed}.tsv", "table", seed=seed) for seed in seeds]
    tables = [read_table(path, HARDWARE.host).values for path in paths]
    planted = [edges_in(path.with_suffix(".edges.tsv")) for path in paths]
    row("method", "precision", "recall", "edges in a null table")
    for name, method in METHODS.items():
        found = list(map(method, tables))
        right = sum(len(edges & truth) for edges, truth in zip(found, planted, strict=True))
        false = np.mean([len(method(null_counts(seed))) for seed in seeds])
        precision, recall = right / sum(map(len, found)), right / sum(map(len, planted))
        row(name, f"{precision:.3f}", f"{recall:.3f}", f"{false:.1f}")


if __name__ == "__main__":
    main()
