"""What the nodes stand for: which groups, if any, and what the user's tables say of them."""

import logging
from dataclasses import replace

import numpy as np

from geneloom.kernels import Hardware, Integers
from geneloom.labels.groups import given_groups
from geneloom.labels.nodes import node_annotations
from geneloom.network.nodes import Prepared, described
from geneloom.network.options import LEAST_SAMPLES
from geneloom.network.rows import Rows, group_rows
from geneloom.network.state import Network
from geneloom.network.taxa import taxa_of_rank
from geneloom.species.groups import found_groups
from geneloom.sums.abundances import share_in_groups

log = logging.getLogger(__name__)


def choose(network: Network, co_abundance: bool) -> None:
    """Settles the kind of grouping, and reads the groups that are given."""
    source, path, title = network.source, network.companions.groups, network.options.group_column
    if path is None and title is None:
        network.groups = taxa_of_rank(network)
        network.grouping = "co-abundance" if co_abundance else None
        network.grouping = network.options.rank if network.groups else network.grouping
        return
    if network.options.rank and not source.reading.rank:
        network.exclusions.warn(
            f"the nodes are the given groups, not taxa of the rank {network.options.rank}"
        )
    network.grouping = "given"
    network.groups = given_groups(
        *(source.host, source.features, path, title, source.notes, network.exclusions),
        members=network.companions.members,
        contigs=network.companions.contigs,
    )


def grouped_rows(network: Network, hardware: Hardware, chosen: Integers) -> Rows:
    """The sums of the given groups, or else of the co-abundance groups that are large enough."""
    source, options, exclusions = network.source, network.options, network.exclusions
    if not len(chosen):
        source.require_samples(0)
    table, least = source.handed_on(chosen), 1
    if network.groups is None:
        least = options.min_group_size
        network.groups = found_groups(
            hardware, table, source.features, options, exclusions, network.companions.genes
        )
    rows = group_rows(source, chosen, table, network.groups, least, exclusions)
    if network.grouping != options.rank:
        network.sums = replace(rows, values=rows.values.copy())
    network.share_in_groups = share_in_groups(table, network.groups)
    log.info(
        "%s groups hold %.1f%% of the reads", f"{len(rows.names):,}", 100 * network.share_in_groups
    )
    if len(chosen) < LEAST_SAMPLES:  # there will be no network, but its node table lists them
        network.prepared = Prepared(described(source.host, rows), len(chosen))
    return rows


def annotate(network: Network) -> None:
    """Gives the nodes their cells of the table's own notes and of the annotations."""
    source, files = network.source, network.companions
    numbers = np.array([node.number for node in network.prepared.nodes], np.int64)
    network.notes = node_annotations(
        *(source.host, files.annotations, source.features, source.notes, network.groups, numbers),
        given=network.grouping != "co-abundance",
        members=files.members,
        contigs=files.contigs,
    )
