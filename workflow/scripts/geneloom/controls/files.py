"""The list of contaminants, and a table without them."""

from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.controls.contaminants import Contaminants, Controls, find_controls
from geneloom.controls.options import ControlOptions
from geneloom.exclusions import Exclusions
from geneloom.files import StrPath, atomic, refuse_overwriting
from geneloom.formats.graph import Column, write_columns, write_rows
from geneloom.formats.metadata import read_metadata, spelled_like
from geneloom.formats.names import SPREADSHEET, texts
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.read import read_sparse
from geneloom.formats.tables.table import SparseTable
from geneloom.kernels import Device, Strings


def write_contaminants(
    host: Device, path: Path, features: Strings, controls: Controls | None
) -> None:
    """Only the header, where there is none."""
    found = controls.contaminants if controls else Contaminants()
    columns = [
        Column("feature", str, texts(features.take(host, found.rows))),
        Column("score", float, found.scores.tolist()),
        Column("blanks", int, found.in_blanks.tolist()),
        Column("samples", int, found.in_samples.tolist()),
        Column("share_of_blanks", float, found.share_of_blanks.tolist()),
        Column("share_of_samples", float, found.share_of_samples.tolist()),
    ]
    write_columns(path, columns)


def decontaminate_table(
    table: StrPath,
    metadata: StrPath,
    out: StrPath,
    host: Device,
    options: ControlOptions,
    reading: TableOptions | None = None,
) -> None:
    """Write `table` without its contaminants, and with every sample.

    `reading` is that of a user's table. Without it the table is a run's own, and its other lines
    are copied as they are.
    """
    refuse_overwriting([table, metadata], [out])
    whole = read_sparse(table, host, reading or TableOptions(layout="plain"))
    described = spelled_like(read_metadata(metadata, set(whole.samples)), whole.samples)
    controls = find_controls(host, whole.rows, whole.samples, described, options, Exclusions())
    kept = np.ones(len(whole.rows), bool)
    if controls:
        kept[controls.contaminants.rows] = False
    with atomic(out) as partial:
        if reading:
            _write_table(host, partial, whole, kept)
        else:
            with Path(table).open("rb") as lines, partial.open("wb") as file:
                file.write(lines.readline())
                file.writelines(compress(lines, kept))


def _write_table(host: Device, path: Path, table: SparseTable, kept: NDArray[np.bool_]) -> None:
    """With each value's every digit, since a user's table may be on any scale."""
    table = table.take(host, np.flatnonzero(kept))
    rows, names = table.rows, texts(table.features)
    notes = [texts(column) for column in table.annotations.values()]

    def line(row: int) -> list[str]:
        cells, entries = ["0"] * len(table.samples), slice(*rows.starts[row : row + 2])
        for at, value in zip(rows.columns[entries], rows.values[entries].tolist(), strict=True):
            cells[at] = repr(value).removesuffix(".0")
        name, *own_notes = (SPREADSHEET.encode(column[row]) for column in (names, *notes))
        return [name, *cells, *own_notes]

    write_rows(path, ["feature", *table.samples, *table.annotations], map(line, range(len(rows))))
