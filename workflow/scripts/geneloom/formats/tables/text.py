"""Lines of TSV or CSV as flat text and sparse numbers, parsed on the host's threads."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.lookup import among
from geneloom.formats.names import SPREADSHEET, as_text
from geneloom.formats.tables.table import SparseRows, SparseTable
from geneloom.kernels import Device, Integers, Strings

KERNELS = "formats/tables/text.cpp"
BLOCK_BYTES = 16 << 20
SEARCH_STEP = 1 << 18

UNUSED, SKIPPED, FIRST_TEXT = -1, -2, -3  # roles, as in text.cpp
READ, BLANK, NOT_A_NUMBER, NO_NAME, EMPTY = 0, 1, 2, 6, 8
FAULTS = {  # by the kernel's verdict
    2: "{cell!r} under {title!r} is not a number. Write 0 where nothing was seen.",
    3: "the row ends before the column {title!r}.",
    4: "cell {column} has no title above it. Quote a name that holds the separator.",
    5: "a quote is not closed on its line.",
    6: "the row has no name.",
    7: "{cell!r} is not the number of a sample, a comma and a count.",
    8: "the cell under {title!r} is empty. Write 0 where nothing was seen or, if every empty cell "
    "means 0 as in Emu's tables, give --layout emu.",
}


@dataclass(frozen=True)
class Grammar:
    """How the lines under a header are read. Kernels take it as the struct in text.cpp."""

    header_line: int
    titles: list[str]
    roles: NDArray[np.int32]
    separator: int
    decimal: int = ord(".")
    thousands: int = 0
    blanks_are_zero: bool = False
    has_pairs: bool = False
    has_line_breaks: bool = False  # inside quoted cells
    needs_names: bool = True
    excused: Collection[str] = ()  # the names of rows whose faults do not count
    headers: Collection[str] = ()  # the names of rows that are further headers, and are passed over

    @property
    def columns(self) -> int:
        return len(self.roles)

    @property
    def text_columns(self) -> int:
        return max(1, FIRST_TEXT + 1 - int(self.roles.min()))


def roles_of(
    titles: list[str], texts: Sequence[int | None], values: Sequence[int]
) -> NDArray[np.int32]:
    """From the places of columns of text, the first of which has the names, and of values."""
    roles = np.array([SKIPPED if title else UNUSED for title in titles], np.int32)
    roles[0] = SKIPPED  # row numbers have no title
    roles[list(values)] = np.arange(len(values))
    for number, at in enumerate(texts):
        if at is not None:
            roles[at] = FIRST_TEXT - number
    return roles


def parsed_lines(
    path: StrPath, file: IO[bytes], host: Device, head: delimited.Head, grammar: Grammar
) -> Iterator[SparseTable]:
    """The rows as the file has them, in blocks; `file` goes on after `head`."""
    header_ends = islice(re.finditer(rb"\r\n?|\n|\Z", head.data), grammar.header_line)
    start = max((end.end() for end in header_ends), default=0)
    rest, first_line = head.data[start:].removeprefix(b"\xef\xbb\xbf"), grammar.header_line + 1
    more, room = True, np.empty(0, np.int32)
    while more:
        text = np.empty(len(rest) + BLOCK_BYTES + 1, np.uint8)
        text[: len(rest)] = np.frombuffer(rest, np.uint8)
        more = bool(added := file.readinto(text[len(rest) : -1].data))  # type: ignore[attr-defined]
        size = len(rest) + added
        text[size] = head.line_end
        ends = _line_ends(host, text[: size + (not more)], head.line_end)
        if grammar.has_line_breaks:
            quotes_before = np.searchsorted(np.flatnonzero(text[:size] == ord('"')), ends)
            ends = ends[(quotes_before % 2 == 0) | (ends == size)]
        rest = text[ends[-1] + 1 if len(ends) else 0 : size].tobytes()
        delimited.refuse_long_line(path, len(rest))
        if len(room) < 2 * len(text):
            room = np.empty(3 * len(text), np.int32)  # reused, as fresh pages are slow
        # A block of short lines under a wide header must not become a huge array.
        step, start = max(1, BLOCK_BYTES // 4 // grammar.text_columns), 0
        for at in range(0, len(ends), step):
            lines = ends[at : at + step]
            yield _parsed(path, host, grammar, text[start:], lines - start, first_line + at, room)
            start = lines[-1] + 1
        first_line += len(ends)


def _line_ends(host: Device, text: NDArray[np.uint8], line_end: int) -> Integers:
    find_lines = host.load(KERNELS).find_lines
    counts = np.empty(-(-len(text) // SEARCH_STEP), np.int64)
    find_lines(len(counts), text, len(text), SEARCH_STEP, line_end, counts, None)
    ends = np.empty(counts.sum(), np.int64)
    find_lines(len(counts), text, len(text), SEARCH_STEP, line_end, counts.cumsum() - counts, ends)
    return ends


def _parsed(
    path: StrPath,
    host: Device,
    grammar: Grammar,
    text: NDArray[np.uint8],
    ends: Integers,
    first_line: int,
    room: NDArray[np.int32],
) -> SparseTable:
    half, width, roles = len(text) // 2 + 1, grammar.text_columns, grammar.roles.tolist()
    starts = np.empty(2 * len(ends), np.int64)
    entries = SparseRows(starts, room[2 * half : 3 * half], room[: 2 * half].view(np.float64))
    spans = np.zeros((len(ends), width, 2), np.int64)
    faults = np.zeros((len(ends), 4), np.int64)
    host.load(KERNELS).parse_rows(len(ends), text, ends, grammar, entries, spans, faults)
    rows = np.flatnonzero(faults[:, 0] != BLANK)
    # Read as offsets, the spans make every second string a cell, and every second row a line.
    cells = Strings(text, spans.ravel())
    names, *notes = (
        SPREADSHEET.decode_all(cells.take(host, 2 * (rows * width + at))) for at in range(width)
    )
    verdicts = faults[rows, 0]
    if grammar.needs_names:
        verdicts[(verdicts == READ) & (names.lengths == 0)] = NO_NAME
    are_data = ~among(host, names, grammar.headers)
    verdicts *= are_data
    if verdicts.any() and (faulty := (verdicts > 0) & ~among(host, names, grammar.excused)).any():
        _, column, begin, end = faults[row := rows[faulty.argmax()]].tolist()
        verdict = verdicts[faulty.argmax()]
        fault = FAULTS[EMPTY if verdict == NOT_A_NUMBER and begin == end else verdict].format(
            cell=as_text(text[begin:end][:60].tobytes()),
            title=grammar.titles[min(column, grammar.columns - 1)],
            column=column + 1,
        )
        raise InputError(f"{path}, line {first_line + row}: {fault}")
    samples = tuple(title for title, role in zip(grammar.titles, roles, strict=True) if role >= 0)
    titles = (grammar.titles[roles.index(FIRST_TEXT - at)] for at in range(1, width))
    annotations = dict(zip(titles, notes, strict=True))
    table = SparseTable(names, samples, entries.take(host, 2 * rows), annotations)
    return table.where(host, are_data)
