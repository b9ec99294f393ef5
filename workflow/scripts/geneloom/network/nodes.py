"""From the tables' rows to the nodes of a network: adjusted, and with near-copies merged."""

import logging
import math
from collections import Counter
from itertools import compress

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import some_of
from geneloom.kernels import Floats, Integers
from geneloom.network.copies import near_copies
from geneloom.network.design import Design
from geneloom.network.residuals import residuals_of
from geneloom.network.state import Network, Node
from geneloom.network.transform import transformed
from geneloom.network.wording import listed

log = logging.getLogger(__name__)

COPIES_THAT_SLOW = 20


def transform_tables(network: Network) -> None:
    blocks = network.design.strata.blocks if network.design.strata else []
    for table in network.tables:
        table.transformed = transformed(
            network.host, table.values, table.margins, network.options, table.counts, blocks
        )


def regress_out_design(network: Network) -> None:
    """Gives the network its nodes and their residuals. A row with nothing left is dropped."""
    design, tables = network.design, [x.transformed for x in network.tables if x.transformed]
    further = metadata_rows(design)
    nodes = _with_distinct_names(network, [Node(name, "metadata") for name in further])
    found = residuals_of(
        network.host, tables, list(further.values()), design, network.options.regress_depth
    )
    if not found.allows_tests:
        samples = len(network.samples)
        raise InputError(
            f"the covariates take {samples - 1 - found.freedom:,} degrees of freedom, too many for "
            f"{samples:,} samples. Use fewer, or ones with fewer labels."
        )
    constant = list(compress(nodes, ~found.varies))
    for kind in dict.fromkeys(node.kind for node in constant):
        names = [node.name for node in constant if node.kind == kind]
        network.exclusions.drop(kind, names, "constant once transformed and rid of the covariates")
        if kind == "metadata" and design.strata:
            network.exclusions.warn(
                f"{some_of(names)} cannot be a node: it never varies within a stratum of "
                f"{listed(x.name for x in design.stratifying)}, so no test can tell the two apart"
            )
    network.nodes, network.residuals = nodes, found
    _keep_nodes(network, np.flatnonzero(found.varies))


def metadata_rows(design: Design) -> dict[str, Floats]:
    return {name: row for x in design.metadata_nodes for name, row in x.rows().items()}


def _with_distinct_names(network: Network, of_metadata: list[Node]) -> list[Node]:
    """All nodes. A name that two tables use becomes TABLE:NAME in both."""
    nodes = [node for table in network.tables for node in table.nodes]
    uses = Counter(node.name for node in nodes)
    taken, prefixes = set(uses), [*network.table_names, "metadata"]
    for node in [node for node in nodes if uses[node.name] > 1] + of_metadata:
        while node.name in taken:
            node.name = f"{prefixes[node.table]}:{node.name}"
        taken.add(node.name)
    return nodes + of_metadata


def _keep_nodes(network: Network, kept: Integers) -> None:
    assert network.residuals
    network.require_nodes(network.tables[0], len(kept))
    network.nodes = [network.nodes[at] for at in kept.tolist()]
    network.residuals = network.residuals.take(kept)


def merge_near_copies(network: Network) -> None:
    """A node that nearly equals a more abundant one is merged into it."""
    assert network.residuals
    nodes, units, limit = network.nodes, network.residuals.units, network.options.copy_correlation
    if limit == 1:
        _warn_of_copies(nodes, units)
        return
    order = np.argsort([-(node.mean_share or 0) for node in nodes], kind="stable")
    original, r = near_copies(network.hardware.device, units, order, math.nextafter(limit, 1))
    stays = original == np.arange(len(order))
    merged: dict[str, dict[str, str]] = {}  # by kind, then by name: the reason
    for at in np.flatnonzero(~stays).tolist():
        copy, node = nodes[order[at]], nodes[order[original[at]]]
        node.copies.append(copy.name)
        node.size = node.size and node.size + (copy.size or 0)
        reason = f"merged into its near-copy {node.name} (r = {r[at]:.4f})"
        merged.setdefault(copy.kind, {})[copy.name] = reason
    for kind, reasons in merged.items():
        network.exclusions.drop_each(kind, reasons, list(reasons.values()))
    _keep_nodes(network, np.sort(order[stays]))


def _warn_of_copies(nodes: list[Node], units: Floats) -> None:
    """No test can part exact copies, so the search tries every set of them."""
    probe = np.random.default_rng(0).standard_normal(units.shape[1])
    marks = np.abs(np.einsum("ij,j", units, probe)).round(9)
    for mark, count in Counter(marks.tolist()).most_common(1):
        if count >= COPIES_THAT_SLOW:
            log.warning(
                "%d nodes (%s) are exact copies once scaled, which can keep the search busy until "
                "max_tests. Leave them out, or set max_level.",
                *(count, some_of([node.name for node in compress(nodes, marks == mark)])),
            )
