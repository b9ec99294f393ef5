"""The features' lineages, and the features that they leave out."""

from dataclasses import replace

import numpy as np

from geneloom.network.reading import leave_out_features
from geneloom.network.state import Network
from geneloom.taxonomy.taxa import feature_taxa

UNASSIGNED_ROW = b"unassigned"  # ends a run's table of genomes


def leave_out_taxa(network: Network) -> None:
    """Only the first table must have the lineages that the options ask for."""
    for table in network.tables:
        options, files = network.options, table.files
        if table is not network.tables[0]:
            options = replace(options, rank=None, lineage_column=None)
        table.taxa = feature_taxa(
            *(network.host, table.features, files.taxonomy, files.annotations, table.notes),
            options,
            None if table.reading.rank or table.name_groups else options.rank,
        )
        last = len(table.features) - 1
        if table.counts and last >= 0 and table.features[last] == UNASSIGNED_ROW:
            leave_out_features(network, table, {"the reads of no genome": np.array([last])})
        if table.taxa:
            leave_out_features(network, table, table.taxa.left_out)
