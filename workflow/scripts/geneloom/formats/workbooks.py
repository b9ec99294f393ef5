"""The table in an Excel workbook, at the cost of the cells that hold something."""

import csv
import io
import logging
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice, pairwise
from typing import IO, Any, NamedTuple

from geneloom.errors import InputError
from geneloom.files import StrPath

log = logging.getLogger(__name__)

# Cells are handed on with ASCII's unit separator between them. No cell can hold one, so the
# readers of text take them as they are, and have no separator to look for.
CELL_SEPARATOR = "\x1f"
LAST_ROW = 1 << 20  # Excel's
ROWS_DOWN_TO_HEADER = 10
PREVIEW_ROWS = 100

Cells = dict[int, dict[int, str]]  # by row and column, from 1; only those that are not empty


class Merge(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class Worksheet(NamedTuple):
    title: str
    head: list[list[str]]  # its first rows, without the empty rows and cells
    height: int  # of all its rows, roughly


Choose = Callable[[StrPath, list[Worksheet]], Worksheet]  # one of several, or an InputError


def worksheet_text(path: StrPath, file: IO[bytes], most_cells: int, choose: Choose | None) -> bytes:
    """A visible worksheet of several columns; without `choose`, the first.

    A row's number is its line's.
    """
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
        workbook = load_workbook(file, read_only=True, data_only=True)
        visible = (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible")
        if not (used := [sheet for sheet in map(_preview, visible) if sheet.head]):
            return b""
        tables = [sheet for sheet in used if max(map(len, sheet.head)) > 1] or used[:1]
        chosen = choose(path, tables) if choose and len(tables) > 1 else tables[0]
        merges: list[Merge] = []
        cells = dict(sorted(_rows(workbook[chosen.title], merges), key=lambda row: row[0]))
    if len(tables) > 1:
        log.warning(
            "%s: of its %d worksheets, %r is read. To have another read, hide the rest.",
            *(path, len(used), chosen.title),
        )
    columns = sorted({column for row in cells.values() for column in row})
    if max(cells, default=0) > LAST_ROW or len(cells) * len(columns) > most_cells:
        raise InputError(
            f"{path} has cells in {len(columns):,} columns and down to row {max(cells):,}, which "
            f"is over the limit of {LAST_ROW:,} rows or {most_cells:,} cells."
        )
    _unmerge(cells, columns, merges)
    text, line = io.StringIO(), 1
    writer = csv.writer(text, delimiter=CELL_SEPARATOR, lineterminator="\n")
    for number, row in cells.items():
        text.write("\n" * (number - line))
        writer.writerow([row.get(column, "") for column in columns])
        line = number + 1
    return text.getvalue().encode()


def _preview(sheet: Any) -> Worksheet:
    head = [list(row.values()) for _, row in islice(_rows(sheet, []), PREVIEW_ROWS)]
    height = max(sheet.max_row or 0, len(head)) if len(head) == PREVIEW_ROWS else len(head)
    return Worksheet(sheet.title, head, height)


def _rows(sheet: Any, merges: list[Merge]) -> Iterator[tuple[int, dict[int, str]]]:
    """The rows that hold something. After the last of them, `merges` has the merged ranges."""
    # openpyxl's own iterators make a cell of every gap, so this takes the parser under them.
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats
        )
        for number, cells in parser.parse():
            if row := {c["column"]: text for c in cells if (text := _text(c["value"]))}:
                yield number, row
    ranges = parser.merged_cells.mergeCell if parser.merged_cells else ()
    merges.extend(Merge(*merged.bounds) for merged in ranges)


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else " ".join(str(value).splitlines()).strip()


def _unmerge(cells: Cells, columns: list[int], merges: list[Merge]) -> None:
    """A merged cell holds for each row of its range, and a header of several rows becomes one."""
    numbers = list(cells)
    merges = [merge for merge in merges if merge.left in cells.get(merge.top, ())]
    for left, top, right, bottom in merges:
        for number in numbers[bisect_right(numbers, top) : bisect_right(numbers, bottom)]:
            if left == right:
                cells[number][left] = cells[top][left]
    for upper, lower in pairwise(numbers[:ROWS_DOWN_TO_HEADER]):
        row, below = cells[upper], cells[lower]
        own = [m for m in merges if m.top == upper == lower - 1 and len(row) > 1]
        groups = {  # the title over each column of a group
            column: row[left]
            for left, _, right, _ in own
            for column in columns[bisect_left(columns, left) : bisect_right(columns, right)]
            if left < right
        }
        if 2 * len(groups) >= len(columns) or any(merge.bottom > upper for merge in own):
            uses = Counter(below.values())
            for column, title in (row | groups).items():
                if column not in below:
                    below[column] = title
                elif uses[below[column]] > 1 and column in groups:
                    below[column] = f"{title} {below[column]}"
            row.clear()
        elif 2 * len(row) > len(columns):
            return  # the header; only titles and groups stand above it
