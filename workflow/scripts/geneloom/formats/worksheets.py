"""Which of a workbook's several worksheets is the abundance table, the metadata, and so on.

Each function is a `workbooks.Choose`. It looks at the workbook alone, so that every step of a run
reads the same worksheet.
"""

import re
from collections.abc import Callable

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.delimited import key
from geneloom.formats.sheet_columns import is_sheet_header
from geneloom.formats.table_numbers import is_number, is_whole
from geneloom.formats.workbooks import Worksheet

# These are patterns for the `key` of a title.
LEGEND = re.compile(r".*(?:readme|legend|contents|dictionary).*|notes?|description|about|index")
METADATA = re.compile(r".*(?:metadata|sampledata|sampleinfo|mappingfile).*|meta|samples?")
FEATURES = re.compile(r"(?:tax|annotation|feature|z?otu|asv|gene|contig).*")
LEAST_MATRIX_WIDTH, LEAST_MATRIX_NUMBERS = 10, 0.9  # columns of numbers, and their share of cells
SAME_TITLES, SAME_NAMES = 0.9, 0.5  # the least that two measures of one table share


class _Numbers:
    """A worksheet as a possible abundance table."""

    def __init__(self, sheet: Worksheet) -> None:
        rows = [[cell for cell in row if is_number(cell)] for row in sheet.head]
        self.sheet, self.cells = sheet, [cell for row in rows for cell in row]
        self.width = max(map(len, rows))
        self.count = len(self.cells) * sheet.height / len(rows)
        self.titles = set(_header(sheet)[1:])
        self.names = {row[0] for row in sheet.head}

    def is_minor_beside(self, other: "_Numbers") -> bool:
        """As a legend, a taxonomy or metadata is beside the counts."""
        return self.count < other.count / 2 and self.width <= max(1, other.width / 2)

    def is_twin_of(self, other: "_Numbers") -> bool:
        """It has the same samples and features, as percentages do beside counts."""
        titles, names = len(self.titles & other.titles), len(self.names & other.names)
        fewest_titles = min(len(self.titles), len(other.titles))
        return titles >= SAME_TITLES * fewest_titles and names >= SAME_NAMES * len(self.names)

    @property
    def are_whole(self) -> bool:
        return all(map(is_whole, self.cells))


def abundance_worksheet(path: StrPath, sheets: list[Worksheet]) -> Worksheet:
    """The first that is not minor, or else its twin with counts. It must have no other rival."""
    every = list(map(_Numbers, _without_legends(sheets)))
    first, *later = (one for one in every if not any(map(one.is_minor_beside, every)))
    tables = [first, *(one for one in later if one.count > first.count / 2)]
    if not all(map(first.is_twin_of, tables)):
        raise _ambiguous(path, "abundance table", [one.sheet for one in tables])
    return next((one for one in tables if one.are_whole), first).sheet


def samples_worksheet(path: StrPath, sheets: list[Worksheet]) -> Worksheet:
    """The one that is a sample sheet."""
    found = [s for s in sheets if any(is_sheet_header([*map(key, row)]) for row in s.head)]
    if len(found) > 1:
        raise _ambiguous(path, "sample sheet", found)
    return (found or sheets)[0]


def metadata_worksheet(path: StrPath, sheets: list[Worksheet]) -> Worksheet:
    """The first that has a row for each sample, and is no abundance table."""
    # Measurements may be all numbers too, but seldom have zeros.
    others = _preferred(
        _without_legends(sheets), lambda s: not (_is_matrix(s) and "0" in _Numbers(s).cells)
    )
    return _preferred(others, lambda sheet: _lists_samples(sheet, sheets))[0]


def annotation_worksheet(path: StrPath, sheets: list[Worksheet]) -> Worksheet:
    """The first that is neither an abundance table nor metadata."""
    others = _preferred(_without_legends(sheets), lambda sheet: not _lists_samples(sheet, sheets))
    return _preferred(others, lambda sheet: not _is_matrix(sheet))[0]


def _preferred(sheets: list[Worksheet], test: Callable[[Worksheet], bool]) -> list[Worksheet]:
    """Those that pass, or all if none does."""
    return list(filter(test, sheets)) or sheets


def _without_legends(sheets: list[Worksheet]) -> list[Worksheet]:
    """A legend is titled so, or lists the other worksheets."""

    def is_legend(sheet: Worksheet) -> bool:
        others = {other.title for other in sheets if other is not sheet}
        lists_others = any(row[0] in others for row in sheet.head[1:])
        return not _is_matrix(sheet) and (lists_others or bool(LEGEND.fullmatch(key(sheet.title))))

    return _preferred(sheets, lambda sheet: not is_legend(sheet))


def _header(sheet: Worksheet) -> list[str]:
    """The first row that is nearly as full as any."""
    least = max(2, 0.75 * max(map(len, sheet.head)))
    return next((row for row in sheet.head if len(row) >= least), sheet.head[0])


def _lists_samples(sheet: Worksheet, sheets: list[Worksheet]) -> bool:
    """It or its first column is titled so, or its rows are the columns of an abundance table."""
    if METADATA.fullmatch(key(sheet.title)) or key(_header(sheet)[0]).startswith("sample"):
        return True
    if any(map(FEATURES.fullmatch, (key(sheet.title), key(_header(sheet)[0])))):
        return False  # beside a table with a row for each sample
    columns = {title for matrix in filter(_is_matrix, sheets) for title in _header(matrix)[1:]}
    return sum(row[0] in columns for row in sheet.head) > 1


def _is_matrix(sheet: Worksheet) -> bool:
    """Judged by the last row of its head, which is below any titles."""
    cells = sheet.head[-1][1:]
    return sum(map(is_number, cells)) >= max(LEAST_MATRIX_WIDTH, LEAST_MATRIX_NUMBERS * len(cells))


def _ambiguous(path: StrPath, wanted: str, sheets: list[Worksheet]) -> InputError:
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    return InputError(
        f"{path} has {len(sheets)} worksheets that could be the {wanted}: {titles}. Hide all but "
        "one of them, or save that one in a file of its own."
    )
