"""The list of contaminants, and a table without them."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from geneloom.controls.contaminants import Contaminants, find_controls
from geneloom.controls.marks import marking_metadata
from geneloom.controls.options import ControlOptions
from geneloom.exclusions import Exclusions
from geneloom.files import StrPath, atomic, refuse_overwriting
from geneloom.formats.graph import Column, write_columns
from geneloom.formats.lookup import NameIndex
from geneloom.formats.metadata import read_metadata, spelled_like
from geneloom.formats.names import SPREADSHEET, as_bytes
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.parts import part_files, parts_index
from geneloom.formats.tables.read import read_sparse
from geneloom.formats.tables.table import SparseTable
from geneloom.formats.tsv import tsv_line
from geneloom.kernels import Device, Integers, Strings
from geneloom.kernels.strings import concatenated
from geneloom.kernels.text import make_texts

PART_CELLS, TEXT_BLOCK_CELLS = 1 << 28, 1 << 22
MEMBER_REASON = "its group is a contaminant, by the blanks"  # in a network's dropped.tsv
COLUMNS = {  # by title, the type and the field of Contaminants
    "score": (float, "scores"),
    "blanks": (int, "in_blanks"),
    "samples": (int, "in_samples"),
    "share_of_blanks": (float, "share_of_blanks"),
    "share_of_samples": (float, "share_of_samples"),
}


def write_contaminants(path: Path, lists: Sequence[tuple[list[str], Contaminants]]) -> None:
    """Each list comes with its contaminants' names. With none, only the header is written."""
    columns = [Column("feature", str, [name for names, _ in lists for name in names])]
    for title, (kind, field) in COLUMNS.items():
        cells = [cell for _, found in lists for cell in getattr(found, field).tolist()]
        columns.append(Column(title, kind, cells))
    write_columns(path, columns)


def decontaminate_table(
    table: StrPath,
    metadata: Sequence[StrPath],
    out: StrPath,
    host: Device,
    options: ControlOptions,
    reading: TableOptions | None = None,
    dropped: StrPath | None = None,
) -> None:
    """Write `table` without its contaminants, and with every sample.

    `reading` is that of a user's table. Without it the table is a run's own, and its other lines
    are copied as they are. `dropped` is the list of what a network of its species or bins left out:
    all genes of a contaminant then go, though a shallow blank has only some.
    """
    refuse_overwriting([table, dropped, *metadata], [out])
    whole = read_sparse(table, host, reading or TableOptions(layout="plain"))
    sources = [spelled_like(read_metadata(x, set(whole.samples)), whole.samples) for x in metadata]
    described = marking_metadata(sources, options.blanks)
    controls = find_controls(host, whole.rows, whole.samples, described, options, Exclusions())
    kept = np.ones(len(whole.rows), bool)
    if controls:
        kept[controls.contaminants.rows] = False
    if dropped:
        kept &= NameIndex(host, _members_of_contaminants(dropped)).find(whole.features) < 0
    with atomic(out) as partial:
        if part_files(table):
            partial.write_bytes(_write_parts(host, Path(out), whole, np.flatnonzero(kept)))
        elif reading:
            _write_table(host, partial, whole, np.flatnonzero(kept))
        else:
            with Path(table).open("rb") as lines, partial.open("wb") as file:
                file.write(lines.readline())
                file.writelines(compress(lines, kept))


def _members_of_contaminants(dropped: StrPath) -> Strings:
    ending = as_bytes(f"\t{MEMBER_REASON}\n")
    with Path(dropped).open("rb") as lines:
        names = Strings.of([line.split(b"\t")[1] for line in lines if line.endswith(ending)])
    return SPREADSHEET.decode_all(names)


def _write_parts(host: Device, index: Path, table: SparseTable, rows: Integers) -> bytes:
    """A table that is too large for text stays so, in a folder beside its `index`. Gives that."""
    from geneloom.formats.tables.biom import biom_writer

    parts = {}
    for number, part in enumerate(_blocks(host, table, rows, PART_CELLS), 1):
        name = f"{index.stem}/part-{number:05}.biom"
        with (
            atomic(index.parent / name) as path,
            biom_writer(
                path, part.features, part.samples, len(part.rows.values), "Gene table"
            ) as axes,
        ):
            axes[0].append(part.rows)
            axes[1].append(part.rows.transposed(host, len(part.samples)))
        parts[name] = len(part.rows)
    return parts_index("data", parts)


def _write_table(host: Device, path: Path, table: SparseTable, rows: Integers) -> None:
    """With each value's every digit, since a user's table may be on any scale."""
    kernel, width = host.load("controls/files.cpp").lines, len(table.samples)
    with path.open("wb") as file:
        file.write(tsv_line(["feature", *table.samples, *table.annotations]))
        for block in _blocks(host, table, rows, TEXT_BLOCK_CELLS):
            height, notes = len(block.rows), block.annotations.values()
            labels = SPREADSHEET.encode_all(concatenated([block.features, *notes]))
            lines = make_texts(host, kernel, height, block.rows, height, width, labels, len(notes))
            file.write(lines.data)


def _blocks(host: Device, table: SparseTable, rows: Integers, cells: int) -> Iterator[SparseTable]:
    step = max(1, cells // len(table.samples))
    return (table.take(host, rows[first : first + step]) for first in range(0, len(rows), step))
