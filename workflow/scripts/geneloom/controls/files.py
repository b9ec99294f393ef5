"""The list of contaminants, and a table without them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.controls.contaminants import Contaminants, find_controls
from geneloom.controls.marks import marking_metadata
from geneloom.controls.options import ControlOptions
from geneloom.exclusions import Exclusions
from geneloom.files import StrPath, atomic, refuse_overwriting
from geneloom.formats.graph import Column, write_columns, write_rows
from geneloom.formats.lookup import NameIndex
from geneloom.formats.metadata import read_metadata, spelled_like
from geneloom.formats.names import SPREADSHEET, as_bytes, texts
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.parts import part_files, parts_index
from geneloom.formats.tables.read import read_sparse
from geneloom.formats.tables.table import SparseTable
from geneloom.kernels import Device, Integers, Strings

PART_CELLS = 1 << 28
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
            _write_table(host, partial, whole, kept)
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

    parts, step = {}, max(1, PART_CELLS // len(table.samples))
    for number, first in enumerate(range(0, len(rows), step), 1):
        part = table.take(host, rows[first : first + step])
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


def _write_table(host: Device, path: Path, table: SparseTable, kept: NDArray[np.bool_]) -> None:
    """With each value's every digit, since a user's table may be on any scale."""
    table = table.take(host, np.flatnonzero(kept))
    rows, names = table.rows, texts(table.features)
    notes = [texts(column) for column in table.annotations.values()]
    zeros = np.full(len(table.samples), "0", object)

    def line(row: int) -> list[str]:
        cells, entries = zeros.copy(), slice(*rows.starts[row : row + 2])
        cells[rows.columns[entries]] = list(map(_digits, rows.values[entries].tolist()))
        name, *own_notes = (SPREADSHEET.encode(column[row]) for column in (names, *notes))
        return [name, *cells.tolist(), *own_notes]

    write_rows(path, ["feature", *table.samples, *table.annotations], map(line, range(len(rows))))


@lru_cache(maxsize=1 << 16)  # counts repeat
def _digits(value: float) -> str:
    return repr(value).removesuffix(".0")
