"""Planted edges, edges where there are none, and edges that recur between halves of a real cohort.

python benchmarks/network_accuracy.py [planted] [nulls] [real] [--seeds 10] [--no-peers]
"""

import argparse
import logging
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.tables.read import read_table
from geneloom.kernels import Hardware
from geneloom.network import NetworkOptions, network_file
from harness import SHARED, row, workload

Floats = NDArray[np.float64]
Edges = set[tuple[int, int]]

HARDWARE = Hardware("cpu")
PENALTIES = (1.5, 2.5)  # times the square root of log(features) / samples
# The options of workloads.py table, and the targets for all edges and for the confident ones.
PLANTED: list[tuple[dict[str, int], str]] = [
    ({}, ".93 / .80, .97 / .68"),
    ({"samples": 100}, "none"),
    ({"samples": 1000}, ".82 / .97, .95 / .95"),
    ({"depth": 1000}, ".78 / .40, .90 / .28"),
    ({"absent": 60}, ".86 / .79, .95 / .62"),
    ({"habitats": 4, "samples": 600}, ".80 / .45, .90 / .33"),
]


@dataclass(frozen=True)
class Study:
    counts: Floats
    covariates: dict[str, NDArray[Any]] = field(default_factory=dict)  # whole numbers are labels
    nodes: dict[str, NDArray[Any]] = field(default_factory=dict)


def geneloom(study: Study, **options: Any) -> list[Edges]:
    """All edges, and the confident ones. Metadata nodes are numbered -1."""
    samples = [f"s{at}" for at in range(study.counts.shape[1])]
    columns = study.covariates | study.nodes
    labels = tuple(title for title, cells in columns.items() if cells.dtype.kind == "i")
    options |= {"covariates": tuple(study.covariates), "metadata_nodes": tuple(study.nodes)}
    with tempfile.TemporaryDirectory() as folder:
        table, metadata, out = (Path(folder, name) for name in ("table.tsv", "samples.tsv", "out"))
        rows = ([f"f{at}", *values] for at, values in enumerate(study.counts.tolist()))
        write(table, [["feature", *samples], *rows])
        write(metadata, [["sample", *columns], *zip(samples, *columns.values(), strict=True)])
        chosen = NetworkOptions(categorical=labels, **options)
        network_file(table, out, chosen, HARDWARE, metadata=metadata if columns else None)
        return [edges_in(out.with_suffix(".tsv"), mark) for mark in ("", "\tyes\t")]


def write(path: Path, rows: Sequence[Sequence[object]]) -> None:
    path.write_text("".join("\t".join(map(str, cells)) + "\n" for cells in rows))


def edges_in(path: Path, mark: str = "") -> Edges:
    rows = (line.split("\t") for line in path.read_text().splitlines()[1:] if mark in line)
    return {
        (int(a[1:]) if a[0] == "f" else -1, int(b[1:]) if b[0] == "f" else -1) for a, b, *_ in rows
    }


def peer(study: Study, fit: Callable[[Floats, float], Floats], penalty: float) -> list[Edges]:
    """On centred log-ratios of the features in a tenth of the samples, less each habitat's mean."""
    samples = study.counts.shape[1]
    kept = np.flatnonzero(10 * np.count_nonzero(study.counts, axis=1) >= samples)
    logs = np.log1p(study.counts[kept])
    logs -= logs.mean(axis=0)
    for labels in study.covariates.values():
        for label in np.unique(labels):
            logs[:, labels == label] -= logs[:, labels == label].mean(axis=1, keepdims=True)
    with warnings.catch_warnings(action="ignore"):
        linked = fit(logs, penalty * np.sqrt(np.log(len(kept)) / samples)) != 0
    return [set(map(tuple, kept[np.argwhere(np.triu(linked | linked.T, 1))].tolist()))]


def graphical_lasso(logs: Floats, penalty: float) -> Floats:
    from sklearn.covariance import graphical_lasso

    return graphical_lasso(np.corrcoef(logs), penalty, max_iter=20)[1]


def neighbourhood_selection(logs: Floats, penalty: float) -> Floats:
    """Meinshausen and Bühlmann's: a lasso for each feature, and an edge where either end has it."""
    from sklearn.linear_model import lasso_path

    scaled = ((logs - logs.mean(axis=1, keepdims=True)) / logs.std(axis=1, keepdims=True)).T
    weights = np.zeros((len(logs), len(logs)))
    for at in range(len(logs)):
        others = np.arange(len(logs)) != at
        path = lasso_path(scaled[:, others], scaled[:, at], alphas=[penalty], precompute=False)
        weights[at, others] = path[1][:, 0]
    return weights


def on_shares(study: Study) -> list[Edges]:
    return geneloom(replace(study, counts=study.counts / study.counts.sum(axis=0)))


Methods = dict[str, Callable[[Study], list[Edges]]]
OURS: Methods = {"default": geneloom, "relative abundances": on_shares}
PEERS: Methods = {
    f"{name}, {penalty}": partial(peer, fit=fit, penalty=penalty)
    for name, fit in (
        ("neighbourhood selection", neighbourhood_selection),
        ("graphical lasso", graphical_lasso),
    )
    for penalty in PENALTIES
}


def habitats_in(path: Path) -> dict[str, NDArray[Any]]:
    """The file lists the samples in the table's order."""
    if not path.exists():
        return {}
    labels = np.loadtxt(path, str, delimiter="\t", skiprows=1, usecols=1)
    return {"habitat": np.unique(labels, return_inverse=True)[1]}


def planted(methods: Methods, seeds: range) -> None:
    row("table", "method", "precision / recall", "of the confident edges")
    for options, target in PLANTED:
        name = "".join(f"-{key}{value}" for key, value in options.items())
        paths = [workload(f"table{name}-{x}.tsv", "table", seed=x, **options) for x in seeds]
        truths = [edges_in(path.with_suffix(".edges.tsv")) for path in paths]
        studies = [
            Study(read_table(x, HARDWARE.host).values, habitats_in(x.with_suffix(".metadata.tsv")))
            for x in paths
        ]
        row(options or "default", "target", target)
        for title, method in methods.items():
            scores = []
            for found in zip(*map(method, studies), strict=True):
                right = sum(len(edges & truth) for edges, truth in zip(found, truths, strict=True))
                precision = right / max(1, sum(map(len, found)))
                scores.append(f"{precision:.3f} / {right / sum(map(len, truths)):.3f}")
            row("", title, *scores)


def null_study(
    seed: int,
    labels: Sequence[NDArray[Any]] = (),
    features: int = 150,
    depth: int = 20_000,
    spread: float = 0.8,
    age: bool = False,
    nodes: bool = False,
) -> Study:
    """Features that are independent given the covariates, which move them together."""
    rng, samples = np.random.default_rng(seed), len(AT)
    logs = rng.uniform(1, 2, (features, 1)) * rng.standard_normal((features, samples))
    amounts = np.exp(rng.normal(0, 2, (features, 1)) + logs)
    depths = rng.lognormal(np.log(depth), spread, samples)
    covariates = {f"labels{at}": column for at, column in enumerate(labels)}
    for column in labels:
        shape = features, column.max() + 1
        shared = rng.standard_normal((features, 3)) @ rng.standard_normal((3, shape[1])) / 3**0.5
        present = shared + rng.normal(0, 0.5, shape) > -1
        amounts *= (np.exp(1.5 * shared + rng.standard_normal(shape)) * present)[:, column]
        depths *= rng.lognormal(0, 0.5, shape[1])[column]
    if age:
        covariates["age"] = rng.standard_normal(samples)
        amounts *= np.exp(rng.standard_normal((features, 1)) * covariates["age"])
    counts = rng.multinomial(depths.astype(int) + 20, (amounts / amounts.sum(axis=0)).T).T
    study = Study(counts.astype(np.float64), covariates)
    if nodes:  # both differ between the strata, in their means and their variances
        level = rng.random(labels[0].max() + 1)[labels[0]]
        study.nodes["dose"] = rng.normal(3 * level, level)
        study.nodes["treated"] = (rng.random(samples) < level).astype(np.int64)
    return study


AT = np.arange(300)
NULLS: dict[str, dict[str, Any]] = {
    "one habitat": {},
    "1,000 reads": {"depth": 1000},
    "very uneven depths": {"depth": 3000, "spread": 1.5},
    "24 features": {"features": 24},
    "a quantity": {"age": True},
    "4 habitats": {"labels": [AT % 4], "depth": 3000},
    "10 habitats": {"labels": [AT % 10]},
    "60 cages of 5": {"labels": [AT // 5]},
    "150 pairs": {"labels": [AT // 2]},
    "strata of 100 to 2": {"labels": [np.unique(300 // (AT + 2), return_inverse=True)[1]]},
    "habitats by batches, and a quantity": {"labels": [AT % 3, AT // 38], "age": True},
    "subjects across 4 habitats": {"labels": [AT % 4, AT // 4]},
    "metadata nodes in 4 habitats": {"labels": [AT % 4], "nodes": True},
    "metadata nodes in cages": {"labels": [AT // 5], "nodes": True},
}


def nulls(methods: Methods, seeds: range) -> None:
    row("mean edges in a null", *OURS)
    for name, options in NULLS.items():
        studies = [null_study(seed, **options) for seed in seeds]
        row(
            name,
            *(f"{np.mean([len(method(x)[0]) for x in studies]):.1f}" for method in OURS.values()),
        )


def real(methods: Methods, seeds: range) -> None:
    folder = SHARED / "data/tables"
    sites = habitats_in(folder / "hmp_sites.metadata.tsv")
    twins, *hmp = (
        read_table(folder / f"{name}.tsv.gz", HARDWARE.host).values
        for name in ("twins_uk", "hmp_sites.real", "hmp_sites.null")
    )
    row("method", "hmp_sites, real / null", "twins_uk: Dice (edges) at 508 a half; at 100")
    for title, method in (methods | {"--alpha 0.001": partial(geneloom, alpha=0.001)}).items():
        cells = [" / ".join(str(len(method(Study(counts, sites))[0])) for counts in hmp)]
        for size in (508, 100):
            orders = [np.random.default_rng(seed).permutation(twins.shape[1]) for seed in seeds[:3]]
            halves = [
                [method(Study(twins[:, x[at : at + size]])) for x in orders] for at in (0, size)
            ]
            for a, b in zip(*(zip(*half, strict=True) for half in halves), strict=True):
                edges, both = sum(map(len, a + b)), sum(map(len, map(set.intersection, a, b)))
                cells.append(f"{2 * both / max(1, edges):.2f} ({edges / len(a + b):.0f})")
        row(title, *cells)


def main() -> None:
    parts = {part.__name__: part for part in (planted, nulls, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--no-peers", action="store_true", help="they need scikit-learn")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    for name in args.parts or parts:
        parts[name](OURS if args.no_peers else OURS | PEERS, seeds)


if __name__ == "__main__":
    main()
