"""Tables with a row for each sample, or with several for a feature, as features by samples."""

from dataclasses import replace

import numpy as np

from geneloom.errors import InputError
from geneloom.formats.lookup import NameIndex
from geneloom.formats.names import as_bytes, as_text, plain_labels, texts
from geneloom.formats.tables.layouts import Layout, fits
from geneloom.formats.tables.table import SparseTable, gathered
from geneloom.kernels import Device, Integers, Strings


def turned(host: Device, table: SparseTable, separator: str) -> SparseTable:
    """Its annotations become the samples' metadata, and rows without names get numbers."""
    samples = tuple(name or f"sample {n}" for n, name in enumerate(texts(table.features), 1))
    described = {title: texts(cells) for title, cells in table.annotations.items()}
    table.reading.describe(samples, described, separator, "column")
    rows = table.rows.transposed(host, len(table.samples))
    return SparseTable(Strings.of(map(as_bytes, table.samples)), samples, rows, {}, table.reading)


def a_row_a_feature(host: Device, table: SparseTable, layout: Layout) -> SparseTable:
    """Sums the rows of one name. A long table's first annotation is the sample of a row."""
    table = replace(table, features=plain_labels(table.features))
    table, sizes = told_apart(host, table, layout.qualifier), np.diff(table.rows.starts)
    first_rows, row = np.unique(NameIndex(host, table.features).firsts, return_inverse=True)
    samples, columns = table.samples, table.rows.columns.astype(np.int64)
    if layout.sample:
        (_, names), *notes = table.annotations.items()
        names = plain_labels(names)
        firsts, column = np.unique(NameIndex(host, names).firsts, return_inverse=True)
        if not names.lengths.all():
            feature = as_text(table.features[int(names.lengths.argmin())])
            raise InputError(f"{table.reading.source} has a row for {feature!r} without a sample.")
        if not layout.summed:
            _refuse_repeats(table, names, row * len(firsts) + column)
        samples, columns = tuple(texts(names.take(host, firsts))), column.repeat(sizes)
        table = replace(table, annotations=dict(notes))
    rows = gathered(row.repeat(sizes), columns, table.rows.values, (len(first_rows), len(samples)))
    return replace(table.take(host, first_rows), samples=samples, rows=rows)


def _refuse_repeats(table: SparseTable, samples: Strings, cells: Integers) -> None:
    """`cells` numbers each row's pair of a feature and a sample. Rows without a name may repeat."""
    order = np.argsort(cells, kind="stable")
    repeats = order[1:][np.diff(cells[order]) == 0]
    if len(repeats := repeats[table.features.lengths[repeats] > 0]):
        feature, sample = as_text(table.features[repeats[0]]), as_text(samples[repeats[0]])
        raise InputError(
            f"{table.reading.source} has two rows for {feature!r} in the sample {sample!r}. Keep "
            "one, or add them up."
        )


def told_apart(host: Device, table: SparseTable, qualifier: str) -> SparseTable:
    """Rows of one name that differ in the column `qualifier` each get that cell, in brackets."""
    is_named = table.features.lengths > 0
    for cells in (cells for title, cells in table.annotations.items() if fits(qualifier, title)):
        name, other = (NameIndex(host, column).firsts for column in (table.features, cells))
        if (shared := np.isin(name, name[other != other[name]]) & is_named).any():
            rows = zip(table.features.tolist(), cells.tolist(), shared, strict=True)
            names = (b"%s (%s)" % (n, cell) if is_shared else n for n, cell, is_shared in rows)
            return replace(table, features=Strings.of(names))
    return table
