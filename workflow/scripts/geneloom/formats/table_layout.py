"""What the first lines of an abundance table say about the rest."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.delimited import MISSING, Row, key
from geneloom.formats.metadata import NUMBER, cell
from geneloom.formats.names import SPREADSHEET

UNUSED, FIRST_TEXT = -1, -2  # roles, as in table_text.cpp
ANNOTATION_TITLES = ("taxonomy", "consensuslineage", "ncbitaxid")
WORDS = re.compile(r"[^\W\d]")

# A line that is a number, by its decimal mark and its thousands mark.
WRITTEN_WITH = {
    marks: re.compile(
        rf"^[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{marks[1]}'\xa0\u202f ]\d{{3}})+)"
        rf"(?:[{marks[0]}]\d*)?(?:[eE][+-]?\d+)?%?$",
        re.MULTILINE,
    )
    for marks in (".,", ",.")
}


@dataclass(frozen=True)
class Layout:
    """Kernels take it as the struct in table_text.cpp."""

    header_line: int
    titles: list[str]
    roles: NDArray[np.int32]
    separator: int
    decimal: int
    thousands: int

    @cached_property
    def columns(self) -> int:
        return len(self.roles)

    @cached_property
    def value_columns(self) -> int:
        return int(np.count_nonzero(self.roles >= 0))

    @cached_property
    def text_columns(self) -> int:
        return int(np.count_nonzero(self.roles <= FIRST_TEXT))

    @cached_property
    def value_titles(self) -> tuple[str, ...]:
        return tuple(self.titles[at] for at in np.flatnonzero(self.roles >= 0))

    @cached_property
    def text_titles(self) -> tuple[str, ...]:
        return tuple(self.titles[at] for at in np.flatnonzero(self.roles <= FIRST_TEXT))


def find_layout(path: StrPath, head: str) -> Layout:
    separator = delimited.find_separator(head)
    rows = [row for row in delimited.head_of(head, separator) if not delimited.is_comment(row)]
    header, rows = _split(path, rows)
    titles = [SPREADSHEET.decode(title) for title in header.cells]
    if _names_untitled(header, rows):
        titles.insert(0, "")
    roles = _roles(titles, rows)
    if not (roles >= 0).any():
        raise InputError(f"{path} has no column of numbers under its header, line {header.line}.")
    places = np.flatnonzero(roles >= 0).tolist()
    decimal, thousands = _marks(path, [cell(row, at) for row in rows for at in places], separator)
    return Layout(header.line, titles, roles, ord(separator), ord(decimal), ord(thousands))


def _split(path: StrPath, rows: list[Row]) -> tuple[Row, list[Row]]:
    """The header is the first row about as full as most; those above it are titles."""
    filled = sorted(sum(map(bool, row.cells)) for row in rows if len(row.cells) > 1)
    for at, row in enumerate(rows):
        if len(row.cells) > 1 and sum(map(bool, row.cells)) >= filled[len(filled) // 2] - 1:
            return row, rows[at + 1 :]
    raise InputError(
        f"{path} is no abundance table: it needs a header of sample names and a row for each "
        "feature, parted by tabs or commas. BIOM is read too."
    )


def _names_untitled(header: Row, rows: list[Row]) -> bool:
    """R writes no cell above the names."""
    return bool(header.cells[0]) and delimited.usual_width(rows) == len(header.cells) + 1


def _roles(titles: list[str], rows: list[Row]) -> NDArray[np.int32]:
    """The first column in use has the names; another holds text if most of its cells are words."""
    roles, values, texts = [], 0, 0
    for at, title in enumerate(titles):
        if not title and (texts or not any(cell(row, at) for row in rows)) and (at or rows):
            roles.append(UNUSED)
        elif not texts or key(title) in ANNOTATION_TITLES or _holds_words(rows, at):
            roles.append(FIRST_TEXT - texts)
            texts += 1
        else:
            roles.append(values)
            values += 1
    return np.array(roles, np.int32)


def _holds_words(rows: list[Row], at: int) -> bool:
    if rows and NUMBER.fullmatch(cell(rows[0], at)) and NUMBER.fullmatch(cell(rows[-1], at)):
        return False
    cells = [text for row in rows if (text := cell(row, at)).lower() not in MISSING]
    words = [text for text in cells if WORDS.search(text) and not NUMBER.fullmatch(text)]
    return 2 * len(words) > len(cells)


def _marks(path: StrPath, cells: list[str], separator: str) -> tuple[str, str]:
    """The decimal mark, and the thousands mark if the cells leave no doubt of it."""
    marked = {text for text in cells if "." in text or "," in text}
    lines = "\n".join(marked)
    point, comma = (len(pattern.findall(lines)) for pattern in WRITTEN_WITH.values())
    if point != comma:
        return (".", ",") if point > comma else (",", ".")
    # Semicolons part the cells where decimals have a comma, so there a point is in doubt too.
    doubtful = [text for text in marked if "," in text or separator == ";"]
    if doubtful and point:
        raise InputError(
            f"{path}: the mark in {min(doubtful)} may stand for thousands or for decimals. Save "
            "the table with tabs, decimal points and no thousands marks."
        )
    return ".", "\0"
