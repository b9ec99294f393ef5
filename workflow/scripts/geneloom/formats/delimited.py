"""TSV and CSV as people save them: finding the separator, the header and the rows."""

import csv
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from lzma import LZMAError
from pathlib import Path
from typing import IO, NamedTuple

from geneloom.errors import InputError
from geneloom.files import StrPath

SEPARATORS = ("\t", ";,", "|", " ")  # by rank
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
HEAD_ROWS = 200
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null"))


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end
    width: int = 0  # cells, with those


class Body(NamedTuple):
    path: StrPath
    separator: str
    header: Row
    rows: list[Row]  # under the header, without comments and repeats of the header


def key(title: str) -> str:
    """A column's title, without what people spell differently."""
    return re.sub(r"[\W_]", "", title.casefold())


@contextmanager
def opened(path: StrPath) -> Iterator[IO[bytes]]:
    """The bytes of a file, compressed or not."""
    from isal.igzip_lib import IsalError
    from xopen import xopen

    try:
        with xopen(path, "rb", threads=0) as file:
            yield file
    except (EOFError, OSError, LZMAError, zlib.error, IsalError) as error:  # type: ignore[misc]
        if getattr(error, "errno", None):
            raise
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from error


def decoded(path: StrPath, data: bytes) -> str:
    try:
        if b"\0" not in data:
            return data.decode("utf-8-sig")
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    raise InputError(
        f'{path}, line {line}: not UTF-8 text. Save it as "CSV UTF-8" or TSV in UTF-8.'
    )


def read_text(path: StrPath, most_mb: int) -> str:
    """A plain file needs only the standard library, so a Snakefile can read it anywhere."""
    compressed = Path(path).suffix.lower() in (".gz", ".bz2", ".xz", ".zst")
    with opened(path) if compressed else Path(path).open("rb") as file:
        data = file.read(most_mb * 10**6 + 1)
    if len(data) > most_mb * 10**6:
        raise InputError(f"{path} is over the limit of {most_mb:,} MB for a file of its kind.")
    return decoded(path, data)


def rows_of(path: StrPath, text: str, separator: str) -> Iterator[Row]:
    """The rows that are not blank."""
    lines = (line[1] + "\n" for line in LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error("a quote is never closed")
            width, cells = len(cells), [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells, width)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check its quotes.") from error


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A cell may hold line breaks, but not the rest of the file, nor a row's worth of cells."""
    broken = (cell for cell in cells if "\n" in cell)
    return cells[-1].endswith("\n\n") or any(c.count(separator) >= len(cells) - 1 for c in broken)


def head_of(text: str, separator: str) -> list[Row]:
    """The first rows, as far as they can be read with this separator."""
    head: list[Row] = []
    try:
        head.extend(islice(rows_of("", text, separator), HEAD_ROWS))
    except InputError:
        return head
    return head


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells above 1, or else 1."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def find_separator(text: str) -> str:
    """Of the first rank that splits most of the first rows, the one that splits them evenly.

    Tabs are seldom anything else, so two rows with them are enough under a long title.
    """
    fits = {}
    for rank in SEPARATORS:
        for separator in rank:
            rows = [row for row in head_of(text, separator) if not is_comment(row)]
            widths = Counter(row.width for row in rows if row.width > 1)
            most = 2 * widths.total() > len(rows)
            last = len(rows) > 1 and separator == "\t" and rows[-1].width == rows[-2].width > 1
            fits[separator] = most or last, max(widths.values(), default=0)
        if fits[best := max(rank, key=fits.__getitem__)][0]:
            return best
    return max("".join(SEPARATORS[:2]), key=fits.__getitem__)


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> tuple[str, Row] | None:
    """The separator and the first row whose titles, as keys, pass `is_header`."""
    for separator in "".join(SEPARATORS):
        for row in head_of(text, separator):
            if is_header([key(cell) for cell in row.cells]):
                return separator, row
    return None


def read_body(path: StrPath, text: str, separator: str, header: Row) -> Body:
    rows = [
        row
        for row in rows_of(path, text, separator)
        if row.line > header.line and row.cells != header.cells and not is_comment(row)
    ]
    return Body(path, separator, header, rows)


def is_comment(row: Row) -> bool:
    """A line of its own that starts with "#", or a directive of QIIME's or of Excel's."""
    first = row.cells[0]
    return first.startswith("#q2:") or (first.startswith(("#", "sep=")) and len(row.cells) == 1)


def cell(row: Row, at: int | None) -> str:
    return row.cells[at] if at is not None and at < len(row.cells) else ""
