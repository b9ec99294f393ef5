"""Edges whose two ends may be one thing."""

import numpy as np

from geneloom.kernels import Device
from geneloom.network.state import Network
from geneloom.species.same_organism import same_organism


def mark_edges(network: Network, device: Device) -> None:
    assert network.skeleton
    edges, host = network.skeleton.edges, network.source.host
    numbers = np.array([node.number for node in network.prepared.nodes])[edges]
    of_table = (numbers >= 0).all(axis=1)
    if sums := network.sums:
        same = network.marks["same_organism"] = np.zeros(len(edges), bool)
        pairs = np.searchsorted(sums.numbers, numbers[of_table])
        same[of_table] = same_organism(host, sums.values, pairs)
        if same.any():
            cause = "probably parts of one organism"
            if network.grouping == "given":  # bins, taxa or functions: the file does not say
                cause = "probably share their genes or the genomes that carry them"
            network.exclusions.warn(
                f"{same.sum():,} of {len(edges):,} edges join groups that are nearly proportional, "
                f"and so {cause}. Leave out those with yes under same_organism before you count "
                "or interpret edges."
            )
    if not network.groups and (catalogue := network.companions.catalogue) is not None:
        from geneloom.amplicon.near_identical import near_identical  # with the aligner

        names = [node.name for node in network.prepared.nodes]
        near = near_identical(device, catalogue, names, edges) & of_table
        network.marks["near_identical"] = near
        if near.any():
            network.exclusions.warn(
                f"{near.sum():,} of {len(edges):,} edges join sequences within a few edits of each "
                "other: often an error, a chimera or a second copy of one organism's gene. Leave "
                "out those with yes under near_identical before you count or interpret edges."
            )
