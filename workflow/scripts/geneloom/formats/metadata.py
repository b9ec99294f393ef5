"""Tables that describe samples: a column of names, then columns of text."""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import count, takewhile

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.delimited import (
    MISSING,
    Body,
    Row,
    cell,
    key,
    plain_label,
    plain_spaces,
    read_body,
)
from geneloom.formats.sheet_columns import is_sheet_header, sheet_columns, titled_columns
from geneloom.formats.table_numbers import as_number, find_marks
from geneloom.formats.worksheets import metadata_worksheet

log = logging.getLogger(__name__)

MOST_METADATA_MB = 100

QIIME_ID_TITLES = ("id", "sampleid", "samplename", "featureid", "otuid")  # as keys
# The terms of the sequence archives (INSDC), which may give a reason after a colon.
ARCHIVES_MISSING = re.compile(
    r"(missing|not.(applicable|available|collected|provided)|restricted.access)( ?:.*)?", re.I
)
# What programs leave around a sample's name in the title of its column.
FILE_PARTS = re.compile(
    r"^.*/|(_R?1(_001)?(?=\.f(ast)?q)|_profile|_Abundance(-\w+)?"
    r"|\.(sort(ed)?|bam|sam|cram|fastq|fq|gz|bracken|kraken2?|kaiju|out|k?report|tsv|txt))+$"
)


@dataclass(frozen=True)
class Metadata:
    source: str
    names: tuple[str, ...]
    columns: dict[str, dict[str, str]]  # title, then name; a missing value has no entry
    separator: str = "\t"
    categorical: frozenset[str] = frozenset()  # the titles that #q2:types calls so

    def column(self, title: str) -> dict[str, str]:
        """The column of that title, in any letter case."""
        return self.columns[titled(self.source, self.columns, title)]

    def numbers(self, title: str) -> dict[str, float] | None:
        """The column's values if all are numbers, with a decimal point or comma."""
        if titled(self.source, self.columns, title) in self.categorical:
            return None
        cells = self.column(title)
        where = f"{self.source}, column {title!r}"
        marks = find_marks(where, cells.values(), self.separator)
        read = ((name, as_number(text, marks)) for name, text in cells.items())
        numbers = {name: x for name, x in read if x is not None and math.isfinite(x)}
        if len(numbers) < len(cells) < 2 * len(numbers):
            other = next(text for name, text in cells.items() if name not in numbers)
            log.warning("%s is read as categories, since %r is not a number", where, other)
        return numbers if len(numbers) == len(cells) else None


def titled(source: str, titles: Collection[str], title: str) -> str:
    """The one of `titles` that is `title`, in any letter case."""
    if title in titles:
        return title
    if len(alike := [other for other in titles if key(other) == key(title)]) == 1:
        return alike[0]
    near = get_close_matches(title, titles, 1)
    hint = f"Is it {near[0]!r}?" if near else f"It has: {', '.join(titles) or 'none'}."
    raise InputError(f"{source} has no column {title!r}. {hint}")


def samples_where(metadata: Metadata | None, option: str, rule: str) -> list[str]:
    """Those that the `option`'s COLUMN=VALUE,VALUE selects, in any letter case.

    Commas part the values, unless the column holds the whole text.
    """
    if metadata is None:
        raise InputError(f"{option}: {rule!r} needs a metadata file, and none is given")
    title, _, text = (part.strip() for part in rule.partition("="))
    column = metadata.column(title)
    for values in ([text], text.split(",")):
        wanted = {_folded(value.strip()) for value in values}
        if names := [name for name, value in column.items() if _folded(value) in wanted]:
            return names
    held = ", ".join(map(repr, list(dict.fromkeys(column.values()))[:10])) or "nothing"
    raise InputError(f"{option}: no sample's {title!r} is {text!r}. The column holds {held}.")


def read_metadata(path: StrPath, samples: Container[str] = ()) -> Metadata:
    """A sample sheet, or a row per sample.

    The names are in the column that has most of `samples`, or else in `sample` or the first.
    Row numbers are never taken where a column is titled as the sample's name.
    """
    text = delimited.read_text(path, metadata_worksheet, MOST_METADATA_MB)
    if found := delimited.find_header(text, is_sheet_header):
        return sheet_metadata(read_body(path, text, *found))
    separator = delimited.find_separator(text)
    body = read_body(path, text, separator, header_among(path, delimited.head_of(text, separator)))
    body = body._replace(rows=[row for row in body.rows if not _is_comment(row, body, samples)])
    titles, rows = body.header.cells, body.rows
    named = titled_columns([key(title) for title in titles]).get("sample")
    found_in = [
        sum(plain_spaces(cell(row, at)) in samples for row in rows) for at in range(len(titles))
    ]
    if named and delimited.are_row_numbers(titles[0], [row.cells[0] for row in rows]):
        found_in[0] = 0
    named = first_used(body) if named is None else named
    return _described(body, max(named, *range(len(titles)), key=found_in.__getitem__))


def _is_comment(row: Row, body: Body, samples: Container[str]) -> bool:
    """QIIME 2 ignores a row that starts with "#", however many cells it has."""
    first = row.cells[0]
    if not first.startswith("#") or first in samples or first.lower() in MISSING:
        return False
    is_qiimes = body.types is not None or key(body.header.cells[0]) in QIIME_ID_TITLES
    return is_qiimes or not first.lstrip("#")[:1].strip()


def sheet_metadata(body: Body) -> Metadata:
    """The other columns of a sheet. A sample whose lanes differ has all their values."""
    places = sheet_columns(body)
    names = [plain_spaces(cell(row, places["sample"])) for row in body.rows]
    columns = {}
    for at, title in enumerate(body.header.cells):
        if title and at not in places.values():
            values: dict[str, dict[str, None]] = {}
            for name, value in _present(names, body.rows, at):
                values.setdefault(name, {})[value] = None
            columns[title] = {name: " / ".join(lanes) for name, lanes in values.items()}
    return _metadata(body, names, columns)


def has_value(text: str) -> bool:
    return text.lower() not in MISSING and not ARCHIVES_MISSING.fullmatch(text)


def _metadata(body: Body, names: list[str], columns: dict[str, dict[str, str]]) -> Metadata:
    types = zip(body.header.cells, body.types.cells if body.types else (), strict=False)
    return Metadata(
        str(body.path),
        tuple(dict.fromkeys(names)),
        {plain_spaces(title): column for title, column in columns.items()},
        body.separator,
        frozenset(plain_spaces(title) for title, kind in types if kind.lower() == "categorical"),
    )


def header_among(path: StrPath, head: list[Row]) -> Row:
    """The first row that is about as wide as the others; those above it are titles."""
    least = max(2, delimited.usual_width(head) - 1)
    wide = [row for row in head if len(row.cells) >= least]
    if not wide:
        raise InputError(
            f"{path} needs a header and two columns or more, parted by tabs or commas."
        )
    comments = sum(1 for _ in takewhile(lambda row: row.cells[0].startswith("#"), wide))
    first = wide[: comments + 5]
    named = (row for row in first if "sample" in titled_columns([key(c) for c in row.cells]))
    return next(named, wide[0])


def first_used(body: Body) -> int:
    rows = [*body.rows, body.header]
    return next(at for at in count() if any(cell(row, at) for row in rows))


def _present(names: list[str], rows: list[Row], at: int) -> Iterable[tuple[str, str]]:
    values = (plain_label(cell(row, at)) for row in rows)
    return (pair for pair in zip(names, values, strict=True) if has_value(pair[1]))


def _described(body: Body, name_column: int) -> Metadata:
    path, titles, rows = body.path, body.header.cells, body.rows
    names = [plain_spaces(cell(row, name_column)) for row in rows]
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
    return _metadata(body, names, columns)


def spelled_like(metadata: Metadata, samples: Sequence[str]) -> Metadata:
    """`metadata`, with the table's spelling of each name that only one of its samples is like.

    They may differ in letter case, in kinds of spaces, and in the folder and endings of a file.
    """
    spelling = {name: name for name in metadata.names}
    for likeness in (_folded, lambda name: _folded(FILE_PARTS.sub("", name))):
        in_table = _by_likeness(set(samples) - set(spelling.values()), likeness)
        others = {name for name, spelled in spelling.items() if spelled == name} - set(samples)
        for alike, name in _by_likeness(others, likeness).items():
            spelling[name] = in_table.get(alike, name)
    columns = {
        title: {spelling[name]: cell for name, cell in column.items()}
        for title, column in metadata.columns.items()
    }
    return replace(metadata, names=tuple(spelling.values()), columns=columns)


def _folded(name: str) -> str:
    return plain_label(name).casefold()


def _by_likeness(names: set[str], likeness: Callable[[str], str]) -> dict[str, str]:
    uses = Counter(map(likeness, names))
    return {likeness(name): name for name in names if uses[likeness(name)] == 1}
