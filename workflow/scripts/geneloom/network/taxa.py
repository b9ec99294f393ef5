"""Lineages in a network: the features that they leave out, and the nodes that they name."""

import numpy as np

from geneloom.labels.membership import Groups
from geneloom.network.state import Network
from geneloom.taxonomy.lineages import UNASSIGNED
from geneloom.taxonomy.taxa import feature_taxa


def read_taxa(network: Network) -> None:
    """The excluded taxa then count nowhere, not even in a sample's depth."""
    source, files, options = network.source, network.companions, network.options
    rank = None if source.reading.rank else options.rank
    network.taxa = feature_taxa(
        source.host, source.features, files.taxonomy, files.annotations, source.notes, options, rank
    )
    if network.taxa:
        source.leave_out(network.taxa.left_out, network.exclusions)


def taxa_of_rank(network: Network) -> Groups | None:
    """None unless a rank is asked for that the table's rows are not of already."""
    taxa, rank = network.taxa, network.options.rank
    if not taxa or not rank or network.source.reading.rank:
        return None
    groups = Groups(*taxa.at_rank(rank))
    if groups.names and all(name.endswith(("__unclassified", UNASSIGNED)) for name in groups.names):
        network.exclusions.warn(
            f"no lineage names a {rank}, so each node is only the lowest taxon that its features "
            f"have, as in {groups.names[0]!r}. If those ranks are wrong, mark each level with its "
            "own, as in d__Bacteria; p__Firmicutes, or give a column of groups as --group-column."
        )
    return groups


def name_nodes(network: Network) -> None:
    """A group gets the lineage that its features share. Other lineages are annotations already."""
    taxa, groups, nodes = network.taxa, network.groups, network.prepared.nodes
    by_rank = groups is not None and network.grouping == network.options.rank
    if not taxa or not (network.companions.taxonomy or by_rank):
        return
    features, of_node = groups.pairs() if groups else (np.arange(len(taxa.of_feature)),) * 2
    order = np.argsort(of_node, kind="stable")
    numbers = [node.number for node in nodes]
    spans = (np.searchsorted(of_node[order], numbers, side) for side in ("left", "right"))
    lineages = [taxa.shared(features[order[a:b]]) or None for a, b in zip(*spans, strict=True)]
    others = {"annotation_" * (x == "taxonomy") + x: notes for x, notes in network.notes.items()}
    network.notes = {"taxonomy": lineages, **others}
