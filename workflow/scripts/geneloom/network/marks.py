"""Edges whose two ends may be one thing."""

import numpy as np

from geneloom.formats.names import texts
from geneloom.network.state import Network
from geneloom.species.same_organism import same_organism


def mark_edges(network: Network) -> None:
    """Only the first table has groups of genes or a catalogue."""
    table, ends = network.tables[0], network.edges.ends
    inside = np.array([node.table == 0 for node in network.nodes])[ends].all(axis=1)
    numbers = np.array([node.number for node in network.nodes])[ends[inside]]
    if table.group_sums:
        groups, sums = table.group_sums
        same = network.marks["same_organism"] = np.zeros(len(ends), bool)
        same[inside] = same_organism(network.host, sums, np.searchsorted(groups, numbers))
        if same.any():
            cause = "probably parts of one organism"
            if table.grouping == "given":  # bins, taxa or functions: the file does not say
                cause = "probably share their genes or the genomes that carry them"
            network.exclusions.warn(
                f"{same.sum():,} of {len(ends):,} edges join groups that are nearly proportional, "
                f"and so {cause}. They have yes under same_organism, and are not confident."
            )
    if not table.groups and (catalogue := table.files.catalogue) is not None:
        from geneloom.amplicon.near_identical import near_identical  # with the aligner

        near = network.marks["near_identical"] = np.zeros(len(ends), bool)
        features, pairs = np.unique(numbers, return_inverse=True)
        names, pairs = texts(table.features.take(network.host, features)), pairs.reshape(-1, 2)
        near[inside] = near_identical(network.hardware.device, catalogue, names, pairs)
        if near.any():
            network.exclusions.warn(
                f"{near.sum():,} of {len(ends):,} edges join sequences within a few edits of each "
                "other: often an error, a chimera or a second copy of one organism's gene. They "
                "have yes under near_identical, and are not confident."
            )
