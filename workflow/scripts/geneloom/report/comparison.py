"""The edges that differ between groups of samples."""

from dataclasses import dataclass
from heapq import nsmallest
from itertools import islice
from pathlib import Path
from typing import Any

from geneloom.report.graph import node_labels
from geneloom.report.rows import rows_of

MOST_PAIRS = 200
LEAST_PAIRS = 10  # so that a reader sees how near the best came, even if none differs


@dataclass(frozen=True)
class Pair:
    names: list[str]  # of its two ends
    labels: list[str]
    weights: list[float | None]  # the partial correlation in each group, where both ends vary
    p: float
    q: float


@dataclass(frozen=True)
class Comparison:
    column: str
    groups: list[tuple[str, int]]  # each with its number of samples
    tested: int
    different: int
    q: float  # the most that a difference may have
    pairs: list[Pair]  # by rising q


def read_comparison(folder: Path, summary: dict[str, Any]) -> Comparison | None:
    told, path = summary.get("compare"), folder / "network.compare.tsv"
    if not told or not path.exists():
        return None
    count = min(max(told["different"], LEAST_PAIRS), MOST_PAIRS)
    rows = nsmallest(count, islice(rows_of(path), 1, None), key=lambda row: float(row[-1]))
    label = node_labels(folder, summary, {end for row in rows for end in row[:2]})
    pairs = [
        Pair(
            names=[source, target],
            labels=[label[source], label[target]],
            weights=[round(float(cell), 3) if cell else None for cell in weights],
            p=float(p),
            q=float(q),
        )
        for source, target, *weights, p, q in rows
    ]
    groups = list(told["groups"].items())
    return Comparison(told["column"], groups, told["tested"], told["different"], told["q"], pairs)
