"""The network, as the page draws it."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geneloom.formats.names import SPREADSHEET
from geneloom.kernels import Device
from geneloom.report.layout import lay_out

MOST_EDGES_DRAWN = 20_000
LONGEST_TEXT = 300


@dataclass(frozen=True)
class Graph:
    """The strongest edges, and the nodes that they join."""

    names: list[str]
    x: list[float]
    y: list[float]
    columns: list[tuple[str, list[str]]]  # the rest of the node table
    sources: list[int]
    targets: list[int]
    weights: list[float]
    p: list[float]
    q: list[float]


def read_graph(folder: Path, host: Device) -> Graph | None:
    if not (folder / "network.tsv").exists():
        return None
    rows = _rows(folder / "network.tsv")
    titles = next(rows)
    weight, p, q = map(titles.index, ("partial_correlation", "p", "q"))
    edges = heapq.nlargest(MOST_EDGES_DRAWN, rows, key=lambda row: abs(float(row[weight])))
    if not edges:
        return None
    numbers: dict[str, int] = {}
    ends = np.array([[numbers.setdefault(end, len(numbers)) for end in row[:2]] for row in edges])
    titles, *described = _rows(folder / "network.nodes.tsv")
    nodes = sorted((row for row in described if row[0] in numbers), key=lambda row: numbers[row[0]])
    names, *columns = zip(*nodes, strict=True)
    x, y = lay_out(host, len(nodes), ends).T.round(2).tolist()
    return Graph(
        names=list(names),
        x=x,
        y=y,
        columns=[
            (title, [cell[:LONGEST_TEXT] for cell in cells])
            for title, cells in zip(titles[1:], columns, strict=True)
            if any(cells)
        ],
        sources=ends[:, 0].tolist(),
        targets=ends[:, 1].tolist(),
        weights=[round(float(row[weight]), 3) for row in edges],
        p=[float(row[p]) for row in edges],
        q=[float(row[q]) for row in edges],
    )


def _rows(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", errors="replace", newline="\n") as lines:
        for line in lines:
            cells = line.rstrip("\n").split("\t")
            yield list(map(SPREADSHEET.decode, cells)) if "%" in line else cells
