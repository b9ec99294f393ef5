"""Blanks and mocks in a network: they are no samples, and contaminants are no nodes."""

from geneloom.controls.contaminants import find_controls
from geneloom.network.reading import leave_out_features
from geneloom.network.state import Network


def leave_out_controls(network: Network) -> None:
    """This comes before every filter, since blanks are shallow."""
    for table in network.tables:
        assert table.sparse is not None
        found = table.controls = find_controls(
            *(network.host, table.sparse, table.file_samples),
            *(network.metadata, network.options, network.exclusions),
        )
        if found:
            network.drop_samples(found.sample_reasons())
        if found and len(rows := found.contaminants.rows):
            leave_out_features(network, table, {"a contaminant, by the blanks": rows})
