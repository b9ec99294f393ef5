"""A file of correlations in, a network's files out: the search alone."""

from dataclasses import replace
from typing import Any

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import some_of
from geneloom.files import StrPath, prefixed, refuse_overwriting
from geneloom.formats.names import texts
from geneloom.kernels import Device, Floats, Hardware
from geneloom.network.edges import Edges
from geneloom.network.files import finish
from geneloom.network.notes import annotate_nodes
from geneloom.network.options import ENDINGS, LEAST_SAMPLES, PLAIN, NetworkOptions
from geneloom.network.reading import ROUNDING_OF_A_MATRIX, add_table
from geneloom.network.state import FeatureFiles, Network, Node, Table
from geneloom.skeleton.engine import skeleton_of_correlations


def matrix_network_file(
    matrix: StrPath,
    samples: int,
    prefix: StrPath,
    options: NetworkOptions,
    hardware: Hardware,
    annotations: StrPath | None = None,
) -> dict[str, Any]:
    """As `network_file`, for a file of correlations over `samples` samples."""
    options = replace(replace(options, **PLAIN), fdr=options.in_effect().fdr)
    refuse_overwriting([matrix, annotations], prefixed(prefix, ENDINGS))
    network = Network(replace(options, layout="plain"), hardware)
    add_table(network, matrix, FeatureFiles(annotations=annotations))
    network.options = options
    names = texts(network.tables[0].features)
    r = _correlations(hardware.host, network.tables[0], names)
    if samples < LEAST_SAMPLES:
        raise InputError(f"a network needs {LEAST_SAMPLES} samples or more, not {samples}")
    network.nodes = [Node(name, "feature", 0, at, 1) for at, name in enumerate(names)]
    annotate_nodes(network)
    network.skeleton = skeleton_of_correlations(hardware.device, r, samples, options)
    network.edges = Edges.of(network.skeleton)
    return finish(prefix, network, samples)


def _correlations(host: Device, table: Table, names: list[str]) -> Floats:
    """With the columns in the order of the rows."""
    if sorted(names) != sorted(table.file_samples):
        raise InputError(
            f"{table.path} is no correlation matrix: its rows ({some_of(names)}) and its "
            f"columns ({some_of(table.file_samples)}) must have the same names."
        )
    column = {name: at for at, name in enumerate(table.file_samples)}
    table.columns = np.array([column[name] for name in names], np.int64)
    r = table.release_sparse(host).sums(np.arange(len(names)), len(names))
    faulty = np.abs(r - r.T) > ROUNDING_OF_A_MATRIX
    np.fill_diagonal(faulty, np.abs(r.diagonal() - 1) > ROUNDING_OF_A_MATRIX)
    if faulty.any():
        row, other = divmod(int(faulty.argmax()), len(r))
        raise InputError(
            f"{table.path} is no correlation matrix: row {names[row]!r}, column "
            f"{names[other]!r} holds {r[row, other]:g}, not "
            f"{1 if row == other else r[other, row]:g}. It must be symmetric with a diagonal of 1."
        )
    return r
