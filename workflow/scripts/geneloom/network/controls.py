"""Blanks and mocks in a network: they are no samples, and contaminants are no nodes."""

import numpy as np

from geneloom.abundance.matrix import SampleSubset, packed
from geneloom.controls.contaminants import Contaminants, find_controls, with_contaminants
from geneloom.controls.files import MEMBER_REASON
from geneloom.controls.marks import marking_metadata
from geneloom.exclusions import strings_of
from geneloom.formats.lookup import NameIndex
from geneloom.formats.metadata import read_metadata, spelled_like
from geneloom.formats.names import texts
from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Integers
from geneloom.network.reading import leave_out_features
from geneloom.network.state import Network, Table

REASON = "a contaminant, by the blanks"


def leave_out_controls(network: Network) -> None:
    """This comes before every filter, since blanks are shallow."""
    sources = [network.metadata] if network.metadata else []
    if network.sheet:
        sources.insert(0, spelled_like(read_metadata(network.sheet), network.samples))
    metadata = marking_metadata(sources, network.options.blanks)
    for table in network.tables:
        assert table.sparse is not None
        found = table.controls = find_controls(
            *(network.host, table.sparse, table.file_samples),
            *(metadata, network.options, network.exclusions),
        )
        if found:
            network.drop_samples(found.sample_reasons())
        if found and len(rows := found.contaminants.rows):
            table.contaminants.append((table.features, found.contaminants))
            leave_out_features(network, table, {REASON: rows})


def without_contaminant_groups(
    network: Network, table: Table, sparse: SampleSubset, kept: Integers
) -> Integers:
    """Those of the `kept` groups that are no contaminants.

    A shallow blank has only some genes of a contaminant, so the others would still make a node.
    """
    host, groups, controls = network.host, table.groups, table.controls
    if not (groups and controls and controls.batches) or table.grouping == network.options.rank:
        return kept
    # The last row has all other features, so that each sample keeps its total.
    row_of_group = np.full(len(groups.names) + 1, len(kept))
    row_of_group[kept] = np.arange(len(kept))
    rows = SparseRows(sparse.starts, sparse.columns, sparse.values)
    totals = table.file_margins.totals
    every_sample = SampleSubset(host, rows, totals, np.arange(len(totals)))
    sums = packed(host, every_sample.sums(row_of_group[groups.of_feature], len(kept) + 1))
    found = with_contaminants(host, sums, table.file_samples, controls).contaminants
    found = Contaminants(**{name: x[found.rows < len(kept)] for name, x in vars(found).items()})
    names = strings_of(groups.names).take(host, kept)
    table.contaminants.append((names, found))
    network.exclusions.drop("group", names.take(host, found.rows), REASON)
    is_member = np.isin(groups.of_feature, kept[found.rows])
    is_member[table.left_out] = False
    members = table.features.take(host, np.flatnonzero(is_member))
    network.exclusions.drop("feature", members, MEMBER_REASON)
    return np.delete(kept, found.rows)


def contaminant_lists(network: Network) -> list[tuple[list[str], Contaminants]]:
    """A name that another table uses too becomes TABLE:NAME, as a node's does."""
    host, lists = network.host, []
    for table, prefix in zip(network.tables, network.table_names, strict=True):
        for every_name, found in table.contaminants:
            names, clashes = every_name.take(host, found.rows), np.zeros(len(found.rows), bool)
            for other in (other for other in network.tables if other is not table):
                clashes |= NameIndex(host, other.features).find(names) >= 0
            pairs = zip(texts(names), clashes, strict=True)
            distinct = [f"{prefix}:{name}" if clash else name for name, clash in pairs]
            lists.append((distinct, found))
    return lists
