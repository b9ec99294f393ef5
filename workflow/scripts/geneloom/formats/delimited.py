"""TSV and CSV as people save them: finding the separator, the header and the rows."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import archives, compression
from geneloom.formats.workbooks import CELL_SEPARATOR, Choose

SEPARATORS = ("\t", ";,", "|", " ")  # by rank
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
HEAD_ROWS = 200
HEAD_BYTES = 1 << 17
HEAD_LINES = 8  # at least, however long they are, without those that start with "#"
LONGEST_LINE = 64 << 20
UNUSUAL_SPACES = str.maketrans("\xa0\u2007\u202f", "   ", "\u200b\u2060\ufeff")
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null"))


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end
    width: int = 0  # cells, with those


class Head(NamedTuple):
    data: bytes  # the first bytes of a file
    line_end: int
    text: str  # their whole lines


class Body(NamedTuple):
    path: StrPath
    separator: str
    header: Row
    rows: list[Row]  # under the header, without comments and repeats of the header
    types: Row | None = None  # QIIME 2's line of the columns' types


def key(title: str) -> str:
    """A column's title, without what people spell differently."""
    return re.sub(r"[\W_]", "", plain_label(title).casefold())


@contextmanager
def opened(
    path: StrPath, choose: Choose | None = None, most_mb: int | None = None, threads: int = 1
) -> Iterator[IO[bytes]]:
    """The bytes of a file, compressed or not, or of the table in a workbook or an artifact.

    `choose` picks among worksheets. `most_mb` takes the place of the usual limit on what such an
    archive unpacks to.
    """
    try:
        with Path(path).open("rb") as raw:
            file = compression.unpacked(raw, threads)
            if file.peek(1).startswith(archives.SIGNATURE):
                file = io.BufferedReader(io.BytesIO(archives.unpacked(path, file, most_mb, choose)))
            yield file
    except compression.DamagedError as error:
        raise InputError(f"{path}: {error}") from error


def decoded(path: StrPath, data: bytes) -> str:
    if data.startswith(OLD_WORKBOOK):
        raise InputError(f"{path} is an old or a locked Excel workbook. Save it as .xlsx or CSV.")
    try:
        if b"\0" not in data:
            return data.decode("utf-8-sig")
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    raise InputError(
        f'{path}, line {line}: not UTF-8 text. Save it as "CSV UTF-8" or TSV in UTF-8.'
    )


def read_text(path: StrPath, choose: Choose, most_mb: int) -> str:
    """A plain file needs only the standard library, so a Snakefile can read it anywhere."""
    with opened(path, choose, most_mb) as file:
        data = file.read(most_mb * 10**6 + 1)
    if len(data) > most_mb * 10**6:
        raise InputError(f"{path} is over the limit of {most_mb:,} MB for a file of its kind.")
    return decoded(path, data)


def read_head(path: StrPath, file: IO[bytes]) -> Head:
    """Enough of a large file to tell how to read the rest."""
    data = file.read(HEAD_BYTES)
    while len(re.findall(rb"[\r\n][^#\r\n]", data)) < HEAD_LINES and (more := file.read(len(data))):
        data += more
        refuse_long_line(path, len(data) - max(data.rfind(b"\n"), data.rfind(b"\r")))
        if len(data) > HEAD_LINES * LONGEST_LINE:
            break
    line_end = ord("\r" if data.count(b"\r") > 2 * data.count(b"\n") else "\n")
    is_whole = not file.peek(1)  # type: ignore[attr-defined]
    return Head(
        data, line_end, decoded(path, data if is_whole else data[: data.rfind(line_end) + 1])
    )


def refuse_long_line(path: StrPath, size: int) -> None:
    if size > LONGEST_LINE:
        raise InputError(f"{path} has a line longer than the limit of {LONGEST_LINE >> 20} MiB.")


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
    if CELL_SEPARATOR in text:
        return CELL_SEPARATOR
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
    for separator in CELL_SEPARATOR if CELL_SEPARATOR in text else "".join(SEPARATORS):
        for row in head_of(text, separator):
            if is_header([key(cell) for cell in row.cells]):
                return separator, row
    return None


def read_body(path: StrPath, text: str, separator: str, header: Row) -> Body:
    return body_of(path, separator, header, rows_of(path, text, separator))


def body_of(path: StrPath, separator: str, header: Row, every: Iterable[Row]) -> Body:
    below = [row for row in every if row.line > header.line]
    rows = [row for row in below if row.cells != header.cells and not is_comment(row)]
    types = next((row for row in below if _has_types(row)), None)
    # R writes no title above the rows' names.
    untitled = all(row.width == header.width + 1 for row in rows)
    if untitled and any(cell(row, len(header.cells)) for row in rows):
        header = Row(header.line, ["", *header.cells], header.width + 1)
    return Body(path, separator, header, rows, types)


def are_row_numbers(title: str, cells: list[str]) -> bool:
    """A column that R or pandas has put before the others."""
    return key(title) in ("", "x", "1", "unnamed0") and all(map(str.isdigit, cells))


def is_like_names(first: str, names: Iterable[str]) -> bool:
    """A title does not differ from the names under it in its digits alone."""
    shape = name_shape(first)
    return "0" in shape and any(map(str.isalpha, shape)) and shape in map(name_shape, names)


def name_shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def plain_spaces(text: str) -> str:
    """No-break spaces become spaces, and those of no width go."""
    return text if text.isascii() else text.translate(UNUSUAL_SPACES).strip()


def plain_label(text: str) -> str:
    """Labels that look the same are the same, however a system has composed their accents."""
    return text if text.isascii() else unicodedata.normalize("NFC", plain_spaces(text))


def is_comment(row: Row) -> bool:
    """A line of its own that starts with "#", or a directive of QIIME's or of Excel's."""
    first = row.cells[0].lower()
    is_alone = first.startswith(("#", "sep=")) and len(row.cells) == 1
    return is_alone or first.startswith("#q2:") or _has_types(row)


def _has_types(row: Row) -> bool:
    """QIIME 2's directive stands in the column of ids, which a user may have moved."""
    return row.cells[0].lower() == "#q2:types" or "#q2:types" in row.cells


def cell(row: Row, at: int | None) -> str:
    return row.cells[at] if at is not None and at < len(row.cells) else ""
