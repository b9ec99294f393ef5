"""TSV and CSV as people save them: finding the separator, the header and the rows."""

import csv
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from lzma import LZMAError
from typing import IO, NamedTuple

from isal.isal_zlib import error as InflateError
from xopen import xopen

from geneloom.errors import InputError
from geneloom.files import StrPath

SEPARATORS = "\t;,| "  # of those that fit a file equally well, the first is taken
HEAD_ROWS = 200
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null"))


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end


def key(title: str) -> str:
    """A column's title, without what people spell differently."""
    return re.sub(r"[\W_]", "", title.casefold())


@contextmanager
def opened(path: StrPath) -> Iterator[IO[bytes]]:
    """The bytes of a file, compressed or not."""
    try:
        with xopen(path, "rb", threads=0) as file:
            yield file
    except (EOFError, OSError, LZMAError, zlib.error, InflateError) as error:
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
    with opened(path) as file:
        data = file.read(most_mb * 10**6 + 1)
    if len(data) > most_mb * 10**6:
        raise InputError(f"{path} is over the limit of {most_mb:,} MB for a file of its kind.")
    return decoded(path, data)


def rows_of(path: StrPath, text: str, separator: str) -> Iterator[Row]:
    """The rows that are not blank."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error("a quote is never closed")
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check its quotes.") from error


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """A cell may hold line breaks, but one that is left open ends with the file's last."""
    return cells[-1].endswith("\n") and separator in cells[-1]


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
    """The first of `SEPARATORS` that splits most of the first rows."""
    shares = {}
    for separator in SEPARATORS:
        rows = [row for row in head_of(text, separator) if not is_comment(row)]
        split = [len(row.cells) > 1 for row in rows]
        body = split[split.index(True) :] if any(split) else []
        shares[separator] = sum(split)
        if len(body) > 1 and 2 * sum(body) > len(body) and not _only_titles(split):
            return separator
    return max(SEPARATORS[:3], key=shares.__getitem__)


def _only_titles(split: list[bool]) -> bool:
    return 4 * sum(split) < len(split)


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> tuple[str, Row] | None:
    """The separator and the first row whose titles, as keys, pass `is_header`."""
    for separator in SEPARATORS:
        for row in head_of(text, separator):
            if is_header([key(cell) for cell in row.cells]):
                return separator, row
    return None


def is_comment(row: Row) -> bool:
    """A line of its own that starts with "#", or one of QIIME's directives."""
    first = row.cells[0]
    return first.startswith("#q2:") or (first.startswith("#") and len(row.cells) == 1)
