"""The further columns of the node table: annotations and lineages."""

import numpy as np

from geneloom.kernels import Integers
from geneloom.labels.nodes import node_annotations
from geneloom.network.state import Network, Notes, Table

# The further columns of a run's taxonomy of genomes, and their titles in the node table.
OF_REFERENCES = {"ANI": "ani", "Aligned fraction": "aligned_fraction", "Reference": "reference"}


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
    own = _taxonomy_notes(network, table, rows)
    return own | {"annotation_" * (title in own) + title: x for title, x in notes.items()}


def _taxonomy_notes(network: Network, table: Table, rows: Integers) -> Notes:
    """Empty where the lineages are among the annotations."""
    if table.group_notes:
        named = table.group_notes.items()
        return {title: [x[row] if row >= 0 else None for row in rows] for title, x in named}
    path, by_rank = table.files.taxonomy, table.groups and table.grouping == network.options.rank
    if network.skipped or not table.taxa or not (path or by_rank):
        return {}
    notes = {"taxonomy": _lineages(table, rows)}
    if path and table.counts and not table.groups:
        given = node_annotations(network.host, path, table.features, {}, None, rows)
        notes |= {title: given[old] for old, title in OF_REFERENCES.items() if old in given}
    return notes


def _lineages(table: Table, rows: Integers) -> list[str | None]:
    """A group gets the lineage that its features share."""
    assert table.taxa
    taxa, groups = table.taxa, table.groups
    features, of_node = groups.pairs() if groups else (np.arange(len(taxa.of_feature)),) * 2
    order = np.argsort(of_node, kind="stable")
    spans = (np.searchsorted(of_node[order], rows, side) for side in ("left", "right"))
    return [taxa.shared(features[order[a:b]]) or None for a, b in zip(*spans, strict=True)]
