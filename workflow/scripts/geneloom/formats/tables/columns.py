"""The columns of a table, as its first rows show them: names, annotations and values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from geneloom.formats.delimited import MISSING, Row, are_row_numbers, key
from geneloom.formats.table_numbers import is_number
from geneloom.formats.tables.layouts import FEATURE, LINEAGE, RANK, SEQUENCE, Layout, fits

# These are patterns for a title's `key`.
NAME_TITLE = r"(?:feature|otu|asv|gene|sample)(?:id)?|samplename|id"
LINEAGE_TITLE = "taxonomy|consensuslineage"
NUMERIC_ANNOTATION = (
    r"(?:ncbi)?tax(?:on|onomy)?id|(?:gene|contig|genome|seq|eff|effective)?length(?:bp)?"
    r"|(?:gene|contig|seq)len|genomesize|gccontent|confidence|completeness|contamination"
)
ANNOTATION_TITLE = re.compile(f"{NUMERIC_ANNOTATION}|{LINEAGE_TITLE}|{RANK}")


@dataclass(eq=False)
class Column:
    at: int
    title: str
    cells: Sequence[str]
    key: str  # of the title; or "" where no title has a meaning

    @cached_property
    def is_text(self) -> bool:
        """Most of its cells are words. Under a lineage's title, one that is no number will do."""
        if ANNOTATION_TITLE.fullmatch(self.key):
            return fits(NUMERIC_ANNOTATION, self.key) or not self.is_numbers
        if not self.cells or (is_number(self.cells[0]) and is_number(self.cells[-1])):
            return False
        cells = [cell for cell in self.cells if cell.lower() not in MISSING]
        return 2 * sum(map(is_word, cells)) > len(cells)

    @property
    def is_numbers(self) -> bool:
        return bool(self.cells) and all(map(is_number, self.cells))

    @property
    def is_distinct(self) -> bool:
        return len(set(self.cells)) == len(self.cells)

    @property
    def is_titled_as_names(self) -> bool:
        return fits(f"|.*(?:id|name|group|index)|{NAME_TITLE}|{FEATURE}", key(self.title))


def columns_of(titles: list[str], rows: list[Row], titles_mean: bool) -> list[Column]:
    columns = zip_longest(titles, *(row.cells[: len(titles)] for row in rows), fillvalue="")
    return [
        Column(at, c[0], c[1:], key(c[0]) if titles_mean else "") for at, c in enumerate(columns)
    ]


def is_word(cell: str) -> bool:
    return bool(re.search(r"[^\W\d]", cell)) and not is_number(cell)


def titled(pattern: str, columns: list[Column]) -> list[Column]:
    return [column for column in columns if fits(pattern, column.title)] if pattern else []


def after_row_numbers(columns: list[Column]) -> list[Column]:
    """Without a first column that R or pandas has put before one that may have the names."""
    first, *others = columns
    if others and others[0].title and are_row_numbers(first.title, [*first.cells]):
        named = others[0].is_titled_as_names or others[0].key == "label"
        return others if named or others[0].is_text else columns
    return columns


def holds_values(first: Column, second: Column) -> bool:
    """Numbers are no names if they repeat, are shares, or are titled like the next or a taxon."""
    if first.is_titled_as_names or not first.is_numbers:
        return False
    stems = [c.title.rstrip("0123456789") for c in (first, second) if c.title[-1:].isdigit()]
    is_taxon = fits(f"{SEQUENCE}|{LINEAGE}", first.title)
    has_shares = any(cell.startswith(("0.", "0,")) for cell in first.cells)
    is_like_next = len(stems) == 2 and stems[0] == stems[1]
    return is_taxon or has_shares or is_like_next or not first.is_distinct


def names_column(layout: Layout, columns: list[Column]) -> Column:
    """The layout's own, or the first unless row numbers, values or an annotation stand there."""
    if own := [column for pattern in layout.names for column in titled(pattern, columns)]:
        return own[0]
    first, rest = columns[0], after_row_numbers(columns)
    if rest is not columns and layout.header and not layout.turned:
        return rest[0]
    is_annotation = fits(f"{LINEAGE_TITLE}|{NUMERIC_ANNOTATION}", first.key)
    if rest is columns and not is_annotation and (first.is_text or first.is_titled_as_names):
        return first
    texts = [column for column in columns if column.is_text]
    seconds = [c for c in columns[1:2] if c.is_distinct]
    named = [column for column in (*seconds, *texts) if fits(NAME_TITLE, key(column.title))]
    has_decimals = not first.is_text and not all(map(str.isdigit, first.cells))
    if has_decimals or holds_values(first, columns[:2][-1]):
        named += [c for c in titled(f"{FEATURE}|species|genus", texts) if c.is_distinct]
    return named[0] if named else first


def notes_and_values(layout: Layout, columns: list[Column]) -> tuple[list[Column], list[Column]]:
    """Of the columns but that of the names. A long table's first note is its sample."""
    used = [c for c in columns if c.title and not fits(layout.skipped, c.title)]
    samples = titled(layout.sample, used)[:1]
    noted = {*titled(layout.notes, used), *samples}
    values = [column for column in used if column not in noted and not column.is_text]
    if samples:
        return [*samples, *titled(layout.notes, used)], values
    if run := titled(layout.values, values):
        values = [column for column in values if run[0].at <= column.at <= run[-1].at]
    return sorted({*used} - {*values}, key=lambda column: column.at), values
