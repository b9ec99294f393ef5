"""A network's files."""

import json
from contextlib import ExitStack
from math import isnan, sqrt
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.controls.files import write_contaminants
from geneloom.exclusions import Exclusions, strings_of
from geneloom.files import StrPath, atomic, with_ending
from geneloom.formats.delimited import key
from geneloom.formats.graph import Column, write_columns, write_graphml, write_rows
from geneloom.formats.names import CONTROLS, SPREADSHEET, Escaping
from geneloom.formats.tsv import tsv_line
from geneloom.kernels import Device, Integers
from geneloom.kernels.text import make_texts
from geneloom.labels.writer import write_groups
from geneloom.network.controls import contaminant_lists
from geneloom.network.edges import DIFFERENT_Q, Comparison
from geneloom.network.options import COMPARISON, ENDINGS, SEPARATING_SETS
from geneloom.network.state import Network

KERNELS = "network/outputs.cpp"
IN_A_LIST = Escaping(CONTROLS + ";")
EDGE_VALUES = ("partial_correlation", "p", "level", "correlation", "q")  # fields of Edges
WEIGHT_PLACE = 2 + len(EDGE_VALUES)  # GraphML's keys are numbered, so later columns follow it
ROWS_AT_ONCE = 1 << 16
MOST_ADJUSTED_NODES, MOST_ADJUSTED_VALUES = 2000, 10**6


def write_outputs(prefix: StrPath, network: Network, summary: dict[str, Any]) -> None:
    table = network.tables[0]
    nodes, edges = _node_columns(network), _edge_columns(network)
    named = [Column("name", str, nodes[0].cells), *nodes[1:]]
    weights = Column("weight", float, [abs(r) for r in edges[2].cells])
    with ExitStack() as stack:
        endings = network.options.endings
        paths = {end: stack.enter_context(atomic(with_ending(prefix, end))) for end in endings}
        write_columns(paths[".tsv"], edges)
        write_columns(paths[".nodes.tsv"], nodes)
        write_graphml(
            paths[".graphml"], named, [*edges[:WEIGHT_PLACE], weights, *edges[WEIGHT_PLACE:]]
        )
        _write_dropped(paths[".dropped.tsv"], network.host, network.exclusions)
        groups = table.species or table.groups
        write_groups(network.host, paths[".groups.tsv"], table.features, groups)
        write_contaminants(paths[".contaminants.tsv"], contaminant_lists(network))
        paths[".json"].write_text(json.dumps(summary, indent=2) + "\n", "ascii", newline="\n")
        if SEPARATING_SETS in paths:
            _write_separating_sets(paths[SEPARATING_SETS], network)
        if COMPARISON in paths:
            write_columns(paths[COMPARISON], _comparison_columns(network))
        _write_adjusted(paths[".adjusted.tsv"], network)
        for ending in set(ENDINGS) - set(endings):  # an earlier run's would not fit these edges
            with_ending(prefix, ending).unlink(missing_ok=True)


def _end_columns(network: Network, ends: Integers) -> list[Column]:
    return [
        Column(title, str, [network.nodes[at].name for at in end])
        for title, end in zip(("source", "target"), ends.T.tolist(), strict=True)
    ]


def _comparison_columns(network: Network) -> list[Column]:
    found = network.comparison or Comparison.none({})
    columns = _end_columns(network, found.ends)
    for label, row in zip(found.groups, found.partial_correlations, strict=True):
        cells = [None if isnan(r) else r for r in row.tolist()]
        columns.append(Column(f"partial_correlation_{label}", float, cells))
    return [*columns, Column("p", float, found.p.tolist()), Column("q", float, found.q.tolist())]


def _write_adjusted(path: Path, network: Network) -> None:
    """The values that were tested, at variance 1, for the ends of the edges that matter most."""
    edges, compared, samples = network.edges, network.comparison, len(network.samples)
    ends = edges.ends[np.lexsort((-abs(edges.partial_correlation), ~network.confident))]
    if compared:
        ends = np.concatenate([compared.ends[compared.q <= DIFFERENT_Q], ends])
    with path.open("wb") as file:
        file.write(tsv_line(["node", *(network.samples if network.residuals else ())]))
        if not network.residuals or not len(ends):
            return
        nodes, firsts = np.unique(ends, return_index=True)
        most = min(MOST_ADJUSTED_NODES, max(2, MOST_ADJUSTED_VALUES // samples))
        nodes = np.sort(nodes[np.argsort(firsts)[:most]])
        values = network.residuals.units[nodes, :samples] * sqrt(samples) * 1000
        names = strings_of(SPREADSHEET.encode(network.nodes[at].name) for at in nodes.tolist())
        kernel = network.host.load(KERNELS).value_lines
        thousandths = np.rint(values).astype(np.int64)
        file.write(make_texts(network.host, kernel, len(nodes), names, thousandths, samples).data)


def _edge_columns(network: Network) -> list[Column]:
    nodes, edges = network.nodes, network.edges
    columns = _end_columns(network, edges.ends)
    for title in EDGE_VALUES:
        cells = getattr(edges, title).tolist()
        columns.append(Column(title, int if title == "level" else float, cells))
    columns.append(_yes_or_no("confident", network.confident))
    columns.append(Column("confident_q", float, edges.confident_q(len(nodes)).tolist()))
    return columns + [_yes_or_no(title, marked) for title, marked in network.marks.items()]


def _yes_or_no(title: str, marked: NDArray[np.bool_]) -> Column:
    return Column(title, str, ["yes" if mark else "no" for mark in marked.tolist()])


def _node_columns(network: Network) -> list[Column]:
    nodes = network.nodes
    degrees = np.bincount(network.edges.ends.ravel(), minlength=len(nodes)).tolist()
    columns = [
        Column("node", str, [node.name for node in nodes]),
        Column("kind", str, [node.kind for node in nodes]),
        Column("degree", int, degrees),
        Column("prevalence", float, [node.prevalence for node in nodes]),
        Column("mean_share", float, [node.mean_share for node in nodes]),
        Column("size", int, [node.size for node in nodes]),
        Column("copies", str, [";".join(map(IN_A_LIST.encode, node.copies)) for node in nodes]),
    ]
    if len(network.tables) > 1:
        names = [*network.table_names, None]
        columns.append(Column("table", str, [names[node.table] for node in nodes]))
    # Cytoscape keeps some titles for itself, and takes those that differ in case for one.
    taken = {"id", "name", "sharedname", "selected", "suid", *(key(c.title) for c in columns)}
    for title, notes in network.notes.items():
        while key(title) in taken:
            title = f"annotation_{title}"
        taken.add(key(title))
        columns.append(Column(title, str, notes))
    return columns


def _write_dropped(path: Path, host: Device, exclusions: Exclusions) -> None:
    with path.open("wb") as file:
        file.write(b"kind\tname\treason\n")
        for some in exclusions.dropped:
            kind, names = strings_of([some.kind]), SPREADSHEET.encode_all(some.names)
            reasons = strings_of(map(SPREADSHEET.encode, some.reasons))
            reason_of = np.ascontiguousarray(some.reason_of)
            lines = host.load(KERNELS).dropped_lines
            file.write(make_texts(host, lines, len(names), kind, names, reasons, reason_of).data)


def _write_separating_sets(path: Path, network: Network) -> None:
    by_level = network.skeleton.separating_sets if network.skeleton else {}
    widest = max(by_level, default=1)
    names = np.array([SPREADSHEET.encode(node.name) for node in network.nodes], object)
    rows = (
        row + [""] * (widest - level)
        for level, sets in by_level.items()
        for top in range(0, len(sets), ROWS_AT_ONCE)
        for row in names[sets[top : top + ROWS_AT_ONCE]].tolist()
    )
    write_rows(path, ("source", "target", *(f"given_{at + 1}" for at in range(widest))), rows)
