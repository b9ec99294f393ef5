"""Tables that describe samples or features: a column of names, then columns of text."""

import math
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.delimited import MISSING, Row, key
from geneloom.formats.names import SPREADSHEET

MOST_METADATA_MB = 100
MOST_ANNOTATION_MB = 2000

# What each column of a sample sheet may be called, as keys; an earlier title wins.
SHEET_TITLES = {
    "sample": ("sample", "sampleid", "samplename", "samples", "id"),
    "fq1": ("fq1", "fastq1", "r1", "read1", "reads1", "forwardreads", "forwardabsolutefilepath",
            "fq", "fastq", "absolutefilepath"),
    "fq2": ("fq2", "fastq2", "r2", "read2", "reads2", "reversereads", "reverseabsolutefilepath"),
    "interleaved": ("interleaved",),
}  # fmt: skip
NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


@dataclass(frozen=True)
class Metadata:
    source: str
    names: tuple[str, ...]
    columns: dict[str, dict[str, str]]  # title, then name; a missing value has no entry

    def column(self, title: str) -> dict[str, str]:
        """The column of that title, in any letter case."""
        alike = [other for other in self.columns if key(other) == key(title)]
        if title in self.columns or len(alike) == 1:
            return self.columns[title if title in self.columns else alike[0]]
        near = get_close_matches(title, self.columns, 1)
        hint = f"Is it {near[0]!r}?" if near else f"It has: {', '.join(self.columns) or 'none'}."
        raise InputError(f"{self.source} has no column {title!r}. {hint}")

    def numbers(self, title: str) -> dict[str, float] | None:
        """The column's values if all are numbers, with a decimal point or comma."""
        cells = self.column(title)
        if not all(map(NUMBER.fullmatch, cells.values())):
            return None
        commas = [cell for cell in cells.values() if "," in cell]
        if commas and all(map(THOUSANDS.fullmatch, commas)):
            raise InputError(
                f"{self.source}, column {title!r}: the comma in {commas[0]} may mark thousands or "
                "decimals. Save the numbers with a decimal point and no other mark."
            )
        numbers = {name: float(cell.replace(",", ".")) for name, cell in cells.items()}
        return numbers if all(map(math.isfinite, numbers.values())) else None


def sheet_columns(keys: list[str]) -> dict[str, int]:
    """Where a header has each of `SHEET_TITLES`."""
    return {
        column: keys.index(title)
        for column, titles in SHEET_TITLES.items()
        for title in reversed(titles)
        if title in keys
    }


def is_sheet_header(keys: list[str]) -> bool:
    return {"sample", "fq1"} <= sheet_columns(keys).keys()


def read_metadata(path: StrPath) -> Metadata:
    """A sample sheet, or a row per sample with its name in the column `sample` or the first."""
    text = delimited.read_text(path, MOST_METADATA_MB)
    if found := delimited.find_header(text, is_sheet_header):
        separator, header = found
        return sheet_metadata(path, header, body_of(path, text, separator, header))
    separator = delimited.find_separator(text)
    header = _header(path, delimited.head_of(text, separator))
    rows = body_of(path, text, separator, header)
    titles = _titles(header, rows)
    first = next(at for at in range(len(titles)) if any(cell(row, at) for row in [*rows, header]))
    name_column = sheet_columns([key(title) for title in titles]).get("sample", first)
    return _described(path, titles, rows, name_column)


def read_annotations(path: StrPath, features: Container[str]) -> Metadata:
    """A file with a row per feature, named in the first column.

    If it starts with one of `features` it has no header, and its columns are called by number.
    """
    text = delimited.read_text(path, MOST_ANNOTATION_MB)
    separator = delimited.find_separator(text)
    head = delimited.head_of(text, separator)
    header = _header(path, head)
    known = next((row for row in head if SPREADSHEET.decode(row.cells[0]) in features), None)
    if known and known.line <= header.line:
        width = max(len(row.cells) for row in head)
        header = Row(known.line - 1, [f"column {number + 1}" for number in range(width)])
    rows = body_of(path, text, separator, header)
    titles = _titles(header, rows)
    first = next(at for at in range(len(titles)) if any(cell(row, at) for row in [*rows, header]))
    if "%" in text:
        rows = [Row(row.line, [SPREADSHEET.decode(part) for part in row.cells]) for row in rows]
    return _described(path, titles, rows, first)


def sheet_metadata(path: StrPath, header: Row, rows: list[Row]) -> Metadata:
    """The other columns of a sheet. A sample whose lanes differ has all their values."""
    places = sheet_columns([key(title) for title in header.cells])
    names = [cell(row, places["sample"]) for row in rows]
    columns = {}
    for at, title in enumerate(header.cells):
        if title and at not in places.values():
            values: dict[str, dict[str, None]] = {}
            for name, value in _present(names, rows, at):
                values.setdefault(name, {})[value] = None
            columns[title] = {name: " / ".join(lanes) for name, lanes in values.items()}
    return Metadata(str(path), tuple(dict.fromkeys(names)), columns)


def body_of(path: StrPath, text: str, separator: str, header: Row) -> list[Row]:
    """The rows under the header, without comments and repeats of the header."""
    return [
        row
        for row in delimited.rows_of(path, text, separator)
        if row.line > header.line and row.cells != header.cells and not delimited.is_comment(row)
    ]


def cell(row: Row, at: int | None) -> str:
    return row.cells[at] if at is not None and at < len(row.cells) else ""


def _header(path: StrPath, head: list[Row]) -> Row:
    """The first row that is about as wide as the others; those above it are titles."""
    least = max(2, delimited.usual_width(head) - 1)
    wide = [row for row in head if len(row.cells) >= least]
    if not wide:
        raise InputError(
            f"{path} needs a header and two columns or more, parted by tabs or commas."
        )
    named = (row for row in wide[:5] if "sample" in sheet_columns([key(c) for c in row.cells]))
    return next(named, wide[0])


def _titles(header: Row, rows: list[Row]) -> list[str]:
    """R writes no title above the names."""
    names_untitled = rows and all(len(row.cells) == len(header.cells) + 1 for row in rows)
    return ["", *header.cells] if names_untitled else header.cells


def _present(names: list[str], rows: list[Row], at: int) -> Iterable[tuple[str, str]]:
    values = (cell(row, at) for row in rows)
    return (pair for pair in zip(names, values, strict=True) if pair[1].lower() not in MISSING)


def _described(path: StrPath, titles: list[str], rows: list[Row], name_column: int) -> Metadata:
    names = [cell(row, name_column) for row in rows]
    seen: dict[str, Row] = {}
    for name, row in zip(names, rows, strict=True):
        if not name:
            raise InputError(f"{path}, line {row.line}: the row has no name.")
        if len(row.cells) > len(titles):
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} cells under a header of {len(titles)}. "
                "Give each column a title, and quote a cell that holds the separator."
            )
        if (earlier := seen.setdefault(name, row)).cells != row.cells:
            raise InputError(
                f"{path}, line {row.line}: {name!r} is also on line {earlier.line}, with other "
                "values. Keep one row."
            )
    columns: dict[str, dict[str, str]] = {}
    for at, title in enumerate(titles):
        if title in columns:
            raise InputError(f"{path} has two columns called {title!r}. Rename one.")
        if title and at != name_column:
            columns[title] = dict(_present(names, rows, at))
    return Metadata(str(path), tuple(seen), columns)
