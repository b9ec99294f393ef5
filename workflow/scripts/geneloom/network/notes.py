"""The further columns of the node table: annotations and lineages."""

import numpy as np

from geneloom.kernels import Integers
from geneloom.labels.nodes import node_annotations
from geneloom.network.state import Network, Table

Notes = dict[str, list[str | None]]  # by title, a cell for each node


def annotate_nodes(network: Network) -> None:
    for number, table in enumerate(network.tables):
        rows = np.array([x.number if x.table == number else -1 for x in network.nodes], np.int64)
        for title, cells in _notes(network, table, rows).items():
            earlier = network.notes.get(title, cells)
            network.notes[title] = [a or b for a, b in zip(earlier, cells, strict=True)]


def _notes(network: Network, table: Table, rows: Integers) -> Notes:
    """`rows` has each node's place among the table's features or groups, or -1."""
    files = table.files
    notes = node_annotations(
        *(network.host, files.annotations, table.features, table.notes, table.groups, rows),
        given=table.grouping != "co-abundance",
        members=files.members,
        contigs=files.contigs,
    )
    by_rank = table.groups is not None and table.grouping == network.options.rank
    if network.skipped or not table.taxa or not (files.taxonomy or by_rank):
        return notes  # any other lineages are annotations already
    others = {"annotation_" * (title == "taxonomy") + title: x for title, x in notes.items()}
    return {"taxonomy": _lineages(table, rows), **others}


def _lineages(table: Table, rows: Integers) -> list[str | None]:
    """A group gets the lineage that its features share."""
    assert table.taxa
    taxa, groups = table.taxa, table.groups
    features, of_node = groups.pairs() if groups else (np.arange(len(taxa.of_feature)),) * 2
    order = np.argsort(of_node, kind="stable")
    spans = (np.searchsorted(of_node[order], rows, side) for side in ("left", "right"))
    return [taxa.shared(features[order[a:b]]) or None for a, b in zip(*spans, strict=True)]
