"""Abundance tables in: TSV, CSV, BIOM or sparse parts, compressed or not, told apart by content."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.names import as_bytes, as_text
from geneloom.formats.tables import parts as table_parts
from geneloom.formats.tables.table import Table
from geneloom.formats.tables.text import text_blocks
from geneloom.kernels import Device, Strings
from geneloom.kernels.strings import concatenated

__all__ = ["Table", "read_table", "table_blocks"]

log = logging.getLogger(__name__)

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
TOTALS = ("total", "totals", "sum", "grandtotal")


def read_table(path: StrPath, host: Device, samples_in_rows: bool = False) -> Table:
    """The whole table. BIOM says which of its axes has the samples, so it is never turned."""
    return _joined(path, host, table_blocks(path, host, samples_in_rows))


def table_blocks(path: StrPath, host: Device, samples_in_rows: bool = False) -> Iterator[Table]:
    """The table as blocks of consecutive features, none empty. Their sizes are not specified."""
    with delimited.opened(path) as file:
        start = file.peek(64)[:64]  # type: ignore[attr-defined]
        if start.startswith(table_parts.SIGNATURE):
            yield from table_parts.part_blocks(path, file)
        elif start.startswith(HDF5_SIGNATURE) or start.lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"{":
            from geneloom.formats.tables import biom

            read = biom.hdf5_blocks if start.startswith(HDF5_SIGNATURE) else biom.json_blocks
            yield from _distinct(path, read(path, file))
        else:
            blocks = _distinct(path, _without_totals(path, text_blocks(path, file, host)))
            yield from [_turned(path, _joined(path, host, blocks))] if samples_in_rows else blocks


def _distinct(path: StrPath, blocks: Iterable[Table]) -> Iterator[Table]:
    """Refuses an empty table, and a name that is used twice."""
    seen: set[bytes] = set()
    for block in blocks:
        if not seen and len(set(block.samples)) < len(block.samples):
            raise InputError(
                f"{path} has two columns called {Counter(block.samples).most_common(1)[0][0]!r}. "
                "Its header must name each column once."
            )
        names = block.features.tolist()
        if len(unique := set(names)) < len(names) or not unique.isdisjoint(seen):
            uses = Counter(names)
            twice = as_text(next(name for name in names if uses[name] > 1 or name in seen))
            raise InputError(f"{path} has two rows called {twice!r}. Rename one, or add them up.")
        seen |= unique
        if block.values.size:
            yield block
    if not seen or not block.samples:
        raise InputError(f"{path} has no rows of numbers.")


def _without_totals(path: StrPath, blocks: Iterable[Table]) -> Iterator[Table]:
    """Drops a column, or a last row, that is called a total and is the sum of the others."""
    sums, kept = np.zeros(1), None
    for block in filter(lambda block: len(block.features), blocks):
        kept = _columns_but_totals(path, block) if kept is None else kept
        if len(kept) < len(block.samples):
            samples = tuple(block.samples[at] for at in kept)
            block = replace(block, samples=samples, values=block.values.take(kept, axis=1))
        sums = sums + block.values.sum(axis=0)
        if _is_total(name := as_text(block.features[-1]), block.values[-1], sums):
            log.warning("%s: the row %r is a sum, and is left out", path, name)
            end = len(block.features) - 1
            notes = {title: texts.slice(0, end) for title, texts in block.annotations.items()}
            block = Table(block.features.slice(0, end), block.samples, block.values[:end], notes)
        yield block


def _columns_but_totals(path: StrPath, block: Table) -> list[int]:
    kept, sums = [], block.values.sum(axis=1)
    for at, (name, values) in enumerate(zip(block.samples, block.values.T, strict=True)):
        if _is_total(name, values, sums):
            log.warning("%s: the column %r is a sum, and is left out", path, name)
        else:
            kept.append(at)
    return kept


def _is_total(name: str, values: NDArray[np.float64], sums: NDArray[np.float64]) -> bool:
    """`sums` include `values`."""
    called = delimited.key(name) in TOTALS
    return called and bool(sums.any()) and np.allclose(values, sums - values, rtol=1e-3, atol=0)


def _joined(path: StrPath, host: Device, blocks: Iterable[Table]) -> Table:
    held: deque[Table] = deque()
    rows = 0
    for block in blocks:
        held.append(block)
        rows += len(block.features)
        host.require(rows * len(block.samples) * 8, f"holding the first {rows:,} rows of {path}")
    if len(held) == 1:
        return held[0]
    whole = Table(
        concatenated([block.features for block in held]),
        held[0].samples,
        np.empty((rows, len(held[0].samples))),
        {t: concatenated([block.annotations[t] for block in held]) for t in held[0].annotations},
    )
    # Each block is freed once it is copied, so the table is never held twice.
    with ThreadPoolExecutor(host.threads) as pool:
        while held:
            values = held.pop().values
            rows -= len(values)
            pool.submit(np.copyto, whole.values[rows : rows + len(values)], values)
    return whole


def _turned(path: StrPath, table: Table) -> Table:
    if table.annotations:
        log.warning("%s: columns of text are left out: %s", path, ", ".join(table.annotations))
    samples = tuple(map(as_text, table.features.tolist()))
    return Table(Strings.of(map(as_bytes, table.samples)), samples, table.values.T.copy())
