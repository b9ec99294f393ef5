"""The first steps: the tables and the metadata are read, and plain slips in them are refused."""

import logging
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from geneloom.abundance.matrix import Margins
from geneloom.errors import InputError
from geneloom.exclusions import some_of, strings_of
from geneloom.files import StrPath
from geneloom.formats.lookup import NameIndex
from geneloom.formats.metadata import read_metadata, spelled_like
from geneloom.formats.names import texts
from geneloom.formats.tables.read import read_sparse
from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Device, Integers
from geneloom.network.state import FeatureFiles, Network, Table
from geneloom.network.variables import check_columns

log = logging.getLogger(__name__)

KERNELS = "network/reading.cpp"
LEAST_COLUMNS_OF_A_THREAD = 64  # so that threads seldom write to one cache line
ROUNDING_OF_A_MATRIX = 1e-4


def add_table(network: Network, path: StrPath, files: FeatureFiles, counts: bool = False) -> None:
    """With `counts`, it is a run's own table of reads, in which no name has a meaning."""
    host, options, exclusions = network.host, network.options, network.exclusions
    read = read_sparse(path, host, replace(options, layout="plain") if counts else options)
    exclusions.warnings += read.reading.warnings  # the reader has logged them
    for kind, group in groupby(read.reading.left_out, itemgetter(0)):
        _, names, reasons = zip(*group, strict=True)
        exclusions.drop_each(kind, names, reasons)
    table = Table(
        path=path,
        files=files,
        reading=read.reading,
        counts=counts,
        features=read.features,
        notes=read.annotations,
        file_samples=read.samples,
        file_margins=_margins(host, read.rows, len(read.samples)),
        sparse=read.rows,
        columns=np.arange(len(read.samples)),
    )
    log.info("read %s", table.shape)
    if network.tables:
        _share_samples(network, table)
    else:
        network.samples = list(read.samples)
    network.tables.append(table)


def _share_samples(network: Network, table: Table) -> None:
    """Only the samples that every table has stay, in the order of the first."""
    first, number = network.tables[0], len(network.tables) + 1
    place = {name: at for at, name in enumerate(table.file_samples)}
    if place.keys().isdisjoint(first.file_samples):
        raise InputError(
            f"{first.path} ({some_of(first.file_samples)}) and {table.path} "
            f"({some_of(table.file_samples)}) have no sample in common. Use the same names in both."
        )
    lacking = [name for name in network.samples if name not in place]
    known = {name for earlier in network.tables for name in earlier.file_samples}
    extra = [name for name in table.file_samples if name not in known]
    network.drop_samples(dict.fromkeys(lacking, f"not in table {number}"))
    network.exclusions.drop("sample", extra, "not in table 1")
    if lacking or extra:
        network.exclusions.warn(
            f"{len(lacking) + len(extra):,} samples are not in every table and are left out: "
            f"{some_of(lacking + extra)}"
        )
    table.columns = np.array([place[name] for name in network.samples], np.int64)


def leave_out_sums(network: Network) -> None:
    """A row that is the sum of others would be linked with its own parts. A run's own has none."""
    for table in network.tables:
        if table.reading.sums and not (table.counts or network.options.plain):
            rows = NameIndex(network.host, table.features).find(strings_of(table.reading.sums))
            leave_out_features(network, table, {"the sum of other rows": rows[rows >= 0]})


def leave_out_features(network: Network, table: Table, rows_by_reason: dict[str, Integers]) -> None:
    """Empties these rows of the sparse table, so that they count nowhere, not even in a depth."""
    if not rows_by_reason:
        return
    assert table.sparse is not None
    for reason, rows in rows_by_reason.items():
        fresh = rows[np.isin(rows, table.left_out, invert=True)]
        network.exclusions.drop("feature", table.features.take(network.host, fresh), reason)
        table.left_out = np.concatenate([table.left_out, fresh])
    kept = np.isin(np.arange(len(table.features)), table.left_out, invert=True)
    table.sparse = table.sparse.where(kept.repeat(np.diff(table.sparse.starts)))
    table.file_margins = _margins(network.host, table.sparse, len(table.file_samples))


def times_seen(host: Device, table: Table) -> Integers:
    """In how many of the network's samples each feature of the sparse table is seen."""
    present = np.empty(len(table.features), np.int64)
    wanted = np.isin(np.arange(len(table.file_samples)), table.columns)
    host.load(KERNELS).count_present(len(present), table.sparse, wanted, present)
    return present


def _margins(host: Device, rows: SparseRows, samples: int) -> Margins:
    margins = Margins.empty(samples)
    width = max(LEAST_COLUMNS_OF_A_THREAD, -(-samples // host.threads))
    if width >= samples:  # one thread takes all entries, and need not stop at each row's end
        rows = replace(rows, starts=rows.starts[[0, -1]])
    host.load(KERNELS).sample_facts(-(-samples // width), rows, len(rows), width, margins)
    return margins


def add_metadata(network: Network, path: StrPath | None) -> None:
    """Also refuses a table that is plainly not of features by samples."""
    table, options = network.tables[0], network.options
    samples, metadata = table.file_samples, table.reading.metadata
    if path is not None:
        metadata = spelled_like(read_metadata(path, set(samples)), samples)
    if _is_correlation_matrix(table):
        raise InputError(
            f"{table.path} is a correlation matrix. Give its number of samples with "
            "--matrix-samples."
        )
    if metadata and set(metadata.names).isdisjoint(samples):
        features = NameIndex(network.host, table.features)
        if named := sorted(name for name in metadata.names if name in features):
            raise InputError(
                f"no sample of the table ({some_of(samples)}) is in the metadata, but its "
                f"features are ({some_of(named)}). Set --samples-in-rows if, and only if, the "
                "table has a row for each sample."
            )
        if not options.plain or options.covariates or options.metadata_nodes or options.leave_out:
            raise InputError(
                f"no sample of the table ({some_of(samples)}) is in {metadata.source} "
                f"({some_of(metadata.names)}). Use the same names in both; if the table has a row "
                "for each sample, set --samples-in-rows."
            )
    check_columns(metadata, options)
    network.metadata = metadata


def _is_correlation_matrix(table: Table) -> bool:
    square, size = table.sparse, len(table.file_samples)
    if square is None or len(square) != size or texts(table.features) != list(table.file_samples):
        return False
    rows = np.repeat(np.arange(size, dtype=np.int32), np.diff(square.starts))
    diagonal = square.values[rows == square.columns]
    return len(diagonal) == size and np.allclose(diagonal, 1, atol=ROUNDING_OF_A_MATRIX)
