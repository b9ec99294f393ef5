"""Abundance tables in: text, BIOM or sparse parts, compressed or not, told apart by content."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.lookup import NameIndex
from geneloom.formats.names import as_text
from geneloom.formats.tables import mothur, parts, reshape
from geneloom.formats.tables.features import features_of, without_totals
from geneloom.formats.tables.header import Header, find_header
from geneloom.formats.tables.layouts import BY_NAME
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.reading import Reading
from geneloom.formats.tables.table import (
    SparseTable,
    Table,
    held_blocks,
    joined,
    joined_names,
    tidied,
)
from geneloom.formats.tables.text import FIRST_TEXT, parsed_lines
from geneloom.formats.worksheets import abundance_worksheet
from geneloom.kernels import Device, Strings
from geneloom.kernels.strings import concatenated

__all__ = ["Table", "read_sparse", "read_table", "sparse_blocks", "table_blocks"]

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
DENSE_BLOCK_CELLS = 1 << 22  # 32 MiB of values


def read_table(
    path: StrPath,
    host: Device,
    samples_in_rows: bool = False,
    *,
    options: TableOptions | None = None,
) -> Table:
    """The whole table. BIOM says which of its axes has the samples, so it is never turned."""
    blocks = sparse_blocks(path, host, options or TableOptions(samples_in_rows=samples_in_rows))
    held = held_blocks(host, blocks, dense=True)
    (names, notes), end = joined_names(held), sum(len(block.rows) for block in held)
    values = np.zeros((end, len(held[0].samples)))
    while held:  # each block is freed once it is copied, so the table is never held twice
        block = held.pop()
        block.rows.dense(host, len(block.samples), values[end - len(block.rows) : end])
        end -= len(block.rows)
    return Table(names, block.samples, values, notes, block.reading)


def table_blocks(
    path: StrPath,
    host: Device,
    samples_in_rows: bool = False,
    *,
    options: TableOptions | None = None,
) -> Iterator[Table]:
    """The table as blocks of consecutive features, none empty. Their sizes are not specified."""
    options = options or TableOptions(samples_in_rows=samples_in_rows)
    for block in sparse_blocks(path, host, options):
        rows, step = len(block.rows), max(1, DENSE_BLOCK_CELLS // len(block.samples))
        for first in range(0, rows, step):
            yield block.take(host, np.arange(first, min(rows, first + step))).dense(host)


def read_sparse(path: StrPath, host: Device, options: TableOptions) -> SparseTable:
    """As `read_table`, in 12 bytes for each value other than 0."""
    return joined(host, sparse_blocks(path, host, options))


def sparse_blocks(path: StrPath, host: Device, options: TableOptions) -> Iterator[SparseTable]:
    """As `table_blocks`, without the zeros."""
    reading = Reading(str(path))
    with delimited.opened(path, abundance_worksheet, threads=host.threads) as file:
        start = file.peek(64)[:64].lstrip(b"\xef\xbb\xbf \r\n")  # type: ignore[attr-defined]
        is_index, name_title = start.startswith(parts.FORMAT.signature), ""
        if is_index or start.startswith((HDF5_SIGNATURE, b"{")):
            from geneloom.formats.tables import biom

            if is_index:
                blocks = biom.part_blocks(path, *parts.read_index(path, file), host.threads)
            else:
                blocks = (biom.json_blocks if start[:1] == b"{" else biom.hdf5_blocks)(path, file)
            blocks = _of(reading, blocks)
            layout = BY_NAME.get(options.layout, BY_NAME["general"])
            reading.recognise(layout.name, told=True)
        else:
            header, blocks = _text(reading, file, host, options)
            layout, name_title = header.layout, header.name_title or ""
        blocks = _of(reading, features_of(host, blocks, layout, name_title, options))
        yield from blocks if is_index else _distinct(host, blocks)


def _text(
    reading: Reading, file: IO[bytes], host: Device, options: TableOptions
) -> tuple[Header, Iterator[SparseTable]]:
    """With a row for each feature, whatever the file has."""
    path = reading.source
    head = delimited.read_head(path, file)
    header = find_header(reading, head.text, options)
    if header.layout.name == "mothur-shared":
        separator = bytes([header.grammar.separator])
        text = mothur.one_label(reading, head.data + file.read(), separator, options.measure)
        head = delimited.read_head(path, file := io.BufferedReader(io.BytesIO(text)))
        header = find_header(reading, head.text, options)
    layout, grammar = header.layout, header.grammar
    blocks = _of(reading, parsed_lines(path, file, host, head, grammar))
    if grammar.has_pairs:
        blocks = (replace(block, rows=tidied(block.rows, len(block.samples))) for block in blocks)
    if layout.sample or layout.summed:
        return header, iter([reshape.a_row_a_feature(host, joined(host, blocks), layout)])
    blocks = _of(reading, without_totals(host, blocks))
    if layout.turned or options.samples_in_rows:
        table = joined(host, blocks if header.name_title is None else _distinct(host, blocks))
        return header, iter([reshape.turned(host, table, chr(grammar.separator))])
    if noted := [grammar.titles[at] for at in np.flatnonzero(grammar.roles < FIRST_TEXT)]:
        reading.note(f"columns read as text: {', '.join(noted)}")
    return header, blocks


def _of(reading: Reading, blocks: Iterable[SparseTable]) -> Iterator[SparseTable]:
    """Those that are not empty, as blocks of this reading. There must be one."""
    block = None
    for block in filter(lambda block: block.features and block.samples, blocks):
        yield replace(block, reading=reading)
    if block is None:
        raise InputError(f"{reading.source} has no rows of numbers.")


def _distinct(host: Device, blocks: Iterable[SparseTable]) -> Iterator[SparseTable]:
    """Refuses a name that is used twice."""
    seen: list[Strings] = []
    for block in blocks:
        path, width = block.reading.source, len(block.samples)
        if not seen and len(set(block.samples)) < width:
            raise InputError(
                f"{path} has two columns called {Counter(block.samples).most_common(1)[0][0]!r}. "
                "Its header must name each column once."
            )
        seen.append(block.features)
        yield block
    names = concatenated(seen)
    if len(repeats := np.flatnonzero(NameIndex(host, names).firsts != np.arange(len(names)))):
        twice, remedy = as_text(names[repeats[0]]), "Rename one, or add them up."
        if block.annotations and 2 * len(repeats) >= len(names) > width:
            remedy += " If a row is a feature in one sample, title the columns sample and feature."
        raise InputError(f"{path} has two rows called {twice!r}. {remedy}")
