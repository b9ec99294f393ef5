"""The network, as the page draws it."""

import heapq
import mmap
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from geneloom.formats.delimited import key
from geneloom.kernels import Device, Integers
from geneloom.report.labels import SHOWN_RANKS, labels_of, lineages_among, taxon_at
from geneloom.report.layout import lay_out
from geneloom.report.rows import cells_of, rows_of
from geneloom.taxonomy.columns import lineage_title
from geneloom.taxonomy.lineages import RANKS, parse_lineages

# These keep the page to a few megabytes, and a frame of the network to a tenth of a second.
MOST_EDGES_DRAWN = 20_000
MOST_LONE_NODES = 10_000
MOST_LEFT_OUT = 10_000
LONGEST_TEXT = 300

MARKS = ("same_organism", "near_identical")
LEFT_OUT_SAMPLE = re.compile(rb"\nsample\t[^\n]*")


@dataclass(frozen=True)
class Layout:
    """Of the first so many edges, which join the first so many nodes."""

    edges: int
    x: list[float]
    y: list[float]


@dataclass(frozen=True)
class Graph:
    """The confident edges and then the others, each by falling weight; nodes as edges name them."""

    names: list[str]  # those without an edge come last
    labels: list[str]
    columns: dict[str, list[str]]  # the rest of the node table, and the ranks of its lineages
    ranks: list[str]  # the titles of those
    sources: list[int]
    targets: list[int]
    weights: list[float]
    p: list[float]
    q: list[float]
    marks: dict[str, list[int]]  # by title, the edges whose ends may be one thing
    confident: Layout | None
    every: Layout
    left_out: dict[str, str]  # the reason, by the name of a feature or group


def read_graph(folder: Path, summary: dict[str, Any], host: Device) -> Graph | None:
    if not (folder / "network.tsv").exists():
        return None
    rows = rows_of(folder / "network.tsv")
    place = {title: at for at, title in enumerate(next(rows))}

    def is_so(row: list[str], title: str) -> bool:
        return title in place and row[place[title]] == "yes"

    def priority(row: list[str]) -> tuple[bool, float]:
        return is_so(row, "confident"), abs(float(row[place["partial_correlation"]]))

    if not (edges := heapq.nlargest(MOST_EDGES_DRAWN, rows, key=priority)):
        return None
    numbers: dict[str, int] = {}
    ends = np.array([[numbers.setdefault(end, len(numbers)) for end in row[:2]] for row in edges])
    titles, *nodes = rows_of(folder / "network.nodes.tsv")
    nodes.sort(key=lambda row: numbers.get(row[0], len(numbers)))
    names, columns = _names_and_columns(titles, nodes[: len(numbers) + MOST_LONE_NODES])
    lineages = _lineages(names, columns, summary)
    ranks = _ranks(lineages)
    columns = {title: column for title, column in columns.items() if key(title) not in ranks}
    confident = sum(is_so(row, "confident") for row in edges)
    return Graph(
        names=names,
        labels=labels_of(names, lineages),
        columns={t: [cell[:LONGEST_TEXT] for cell in c] for t, c in (columns | ranks).items()},
        ranks=list(ranks),
        sources=ends[:, 0].tolist(),
        targets=ends[:, 1].tolist(),
        weights=[round(float(row[place["partial_correlation"]]), 3) for row in edges],
        p=[float(row[place["p"]]) for row in edges],
        q=[float(row[place.get("confident_q", place["q"])]) for row in edges],
        marks={mark: [at for at, row in enumerate(edges) if is_so(row, mark)] for mark in MARKS},
        confident=_layout(host, ends[:confident]) if confident else None,
        every=_layout(host, ends),
        left_out=_left_out(folder / "network.dropped.tsv"),
    )


def node_labels(folder: Path, summary: dict[str, Any], wanted: set[str]) -> dict[str, str]:
    """Of some nodes, whether they are drawn or not."""
    rows = rows_of(folder / "network.nodes.tsv")
    titles, nodes = next(rows), [row for row in rows if row[0] in wanted]
    names, columns = _names_and_columns(titles, nodes)
    return dict(zip(names, labels_of(names, _lineages(names, columns, summary)), strict=True))


def _names_and_columns(
    titles: list[str], nodes: list[list[str]]
) -> tuple[list[str], dict[str, list[str]]]:
    """Of rows of the node table, without its empty columns."""
    names, *cells = ([row[at] for row in nodes] for at in range(len(titles)))
    return names, {t: column for t, column in zip(titles[1:], cells, strict=True) if any(column)}


def _layout(host: Device, ends: Integers) -> Layout:
    x, y = lay_out(host, int(ends.max()) + 1, ends).T.round(2).tolist()
    return Layout(len(ends), x, y)


def _lineages(
    names: list[str], columns: dict[str, list[str]], summary: dict[str, Any]
) -> list[str]:
    """From a column of lineages, or a column for each rank, or else the names themselves."""
    wanted = summary.get("options", {}).get("lineage_column")
    if title := lineage_title(columns, wanted) or lineage_title(columns):
        return columns[title]
    levels = [
        [f"{rank[0]}__{cell.removeprefix(rank[0] + '__')}" for cell in columns[title]]
        for rank in RANKS
        if (title := lineage_title(columns, rank))
    ]
    return list(map("; ".join, zip(*levels, strict=True))) or lineages_among(names)


def _ranks(lineages: list[str]) -> dict[str, list[str]]:
    parsed, are_known = parse_lineages(lineages) if any(lineages) else ([], False)
    found = {rank: [taxon_at(each, RANKS.index(rank)) for each in parsed] for rank in SHOWN_RANKS}
    return {rank: taxa for rank, taxa in found.items() if are_known and any(taxa)}


def _left_out(path: Path) -> dict[str, str]:
    rows = islice(rows_of(path), 1, 1 + MOST_LEFT_OUT) if path.exists() else ()
    return {name: reason for kind, name, reason in rows if kind != "sample"}


def left_out_samples(path: Path) -> set[str]:
    """Those in network.dropped.tsv, which may list millions of genes beside them."""
    if not path.exists():
        return set()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        lines = LEFT_OUT_SAMPLE.findall(text)
    return {cells_of(line.decode(errors="replace"))[1] for line in lines}
