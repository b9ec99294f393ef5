"""What the nodes stand for: a table's features, or which groups of them."""

from geneloom.labels.groups import given_groups
from geneloom.labels.membership import Groups
from geneloom.network.state import Network, Table
from geneloom.taxonomy.lineages import UNASSIGNED


def choose_grouping(network: Network) -> None:
    """Given groups come before a rank's taxa, and those before co-abundance groups."""
    options = network.options
    for table in network.tables:
        title = options.group_column if table is network.tables[0] else None
        if table.files.groups is not None or title is not None:
            table.grouping, table.groups = "given", _given_groups(network, table, title)
        elif groups := _taxa_of_rank(network, table):
            table.grouping, table.groups = options.rank, groups


def _given_groups(network: Network, table: Table, title: str | None) -> Groups:
    if network.options.rank and not table.reading.rank:
        network.exclusions.warn(
            f"the nodes are the given groups, not taxa of the rank {network.options.rank}"
        )
    return given_groups(
        *(network.host, table.features, table.files.groups, title, table.notes, network.exclusions),
        members=table.files.members,
        contigs=table.files.contigs,
    )


def _taxa_of_rank(network: Network, table: Table) -> Groups | None:
    """None unless a rank is asked for that the table's rows are not of already."""
    taxa, rank = table.taxa, network.options.rank
    if not taxa or not rank or table.reading.rank:
        return None
    groups = Groups(*taxa.at_rank(rank))
    if groups.names and all(name.endswith(("__unclassified", UNASSIGNED)) for name in groups.names):
        network.exclusions.warn(
            f"no lineage names a {rank}, so each node is only the lowest taxon that its features "
            f"have, as in {groups.names[0]!r}. If those ranks are wrong, mark each level with its "
            "own, as in d__Bacteria; p__Firmicutes, or give a column of groups as --group-column."
        )
    return groups
