"""What the first lines of a table of groups or annotations say. Loads no array library."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.annotation_programs import PROGRAMS, Program, recognised, with_tabs
from geneloom.formats.delimited import Row, cell, key
from geneloom.formats.metadata import first_used, header_among
from geneloom.formats.names import SPREADSHEET
from geneloom.formats.workbooks import CELL_SEPARATOR
from geneloom.formats.worksheets import annotation_worksheet

# Some programs keep these in a genome's name, and others, such as GTDB-Tk, drop them.
FASTA_ENDINGS = ("", ".fa", ".fasta", ".fna", ".fa.gz", ".fasta.gz", ".fna.gz")
FASTA_ENDING = re.compile(r"\.(?:fa|fasta|fna)(?:\.gz)?\Z")
HEADER_ROWS = 20  # a program's header is among the first rows


@dataclass(frozen=True)
class AnnotationHeader:
    program: Program
    separator: str
    line: int  # the rows come after it
    titles: list[str]
    name_column: int
    rows: list[Row]  # the first
    is_raw: bool = False  # then `with_tabs` gives the text that this describes

    @property
    def others(self) -> dict[str, int]:
        """The place of each titled column but that of the names; a program's groups come first."""
        places = {t: at for at, t in enumerate(self.titles) if t and at != self.name_column}
        first = [t for own in self.program.groups for t in places if key(t) == key(own)][:1]
        return {title: places[title] for title in (*first, *places)}


def read_header(path: StrPath, known: Container[str] = ()) -> AnnotationHeader:
    with delimited.opened(path, annotation_worksheet) as file:
        return annotation_header(path, delimited.read_head(path, file).text, known)


def read_titles(path: StrPath, known: Container[str] = ()) -> list[str]:
    """The titles that `read_columns` gives."""
    return list(read_header(path, known).others)


def annotation_header(path: StrPath, text: str, known: Container[str]) -> AnnotationHeader:
    """The names are in the program's column, or the one that has most of `known`, or the first.

    If the file starts with a name it has no header, and its columns are called by number.
    """
    raw = next((p for p in PROGRAMS if p.raw and re.search(p.raw, text, re.MULTILINE)), None)
    text = with_tabs(raw, text) if raw else text
    likeliest = "\t" if raw else delimited.find_separator(text)
    others = "" if likeliest == CELL_SEPARATOR else "\t,;"

    @cache
    def parted_by(separator: str) -> tuple[list[Row], Program, Row | None]:
        head = [row for row in delimited.head_of(text, separator) if not delimited.is_comment(row)]
        return head, *recognised(head[:HEADER_ROWS], separator)

    for separator in (likeliest, *others, likeliest):
        head, program, header = parted_by(separator)
        program, hits = raw or program, _known_names(known, head) if known else {}
        if program.name or (hits and delimited.usual_width(head) > 1):
            break
    if not program.name:
        header = header_among(path, head)
        named = max(sorted(hits), key=lambda at: len(hits[at]), default=0)
        lines = hits.get(named, {}).values()
        if min(lines, default=header.line + 1) <= header.line or _is_a_name(header, head, named):
            head, header = [row for row in head if row.line >= min([header.line, *lines])], None
    if header is None:
        width = max([program.width, *(len(row.cells) for row in head)])
        numbered = [f"column {number + 1}" for number in range(width)]
        header = Row(head[0].line - 1 if head else 0, list(program.header) or numbered)
    body = delimited.body_of(path, separator, header, head)
    titles = list(map(SPREADSHEET.decode, body.header.cells))
    if twice := [title for title, uses in Counter(titles).items() if title and uses > 1]:
        raise InputError(f"{path} has two columns called {twice[0]!r}. Rename one.")
    own = [at for name in program.names for at, t in enumerate(titles) if key(t) == key(name)]
    named = max(own or sorted(hits) or [first_used(body)], key=lambda at: len(hits.get(at, ())))
    return AnnotationHeader(program, separator, header.line, titles, named, body.rows, bool(raw))


def _is_a_name(first: Row, rows: list[Row], at: int) -> bool:
    below = [cell(row, at) for row in rows if row.line > first.line]
    return delimited.is_like_names(cell(first, at), below)


def _known_names(known: Container[str], rows: list[Row]) -> dict[int, dict[str, int]]:
    """For each column, the known names in it, each with its first line."""
    cells = []
    for number, row in enumerate(row for row in rows if len(row.cells) > 1):
        for at, name in enumerate(map(SPREADSHEET.decode, row.cells)):
            spellings = {name, name.partition(" ")[0]}
            if number < HEADER_ROWS and at < 2:
                spellings.update(with_endings(name))
            cells.append((at, name, row.line, spellings))
    found = known_among(known, (spelling for *_, spellings in cells for spelling in spellings))
    lines: dict[int, dict[str, int]] = {}
    for at, name, line, spellings in cells:
        if name and spellings & found:
            lines.setdefault(at, {}).setdefault(name, line)
    return lines


def known_among(known: Container[str], names: Iterable[str]) -> set[str]:
    """Those of `names` that are known. An index is asked once, as each look-up is a launch."""
    if hasattr(known, "intersection"):
        return set(known.intersection(names))
    return {name for name in names if name in known}


def with_endings(name: str) -> Iterator[str]:
    """`name`, with each ending of a FASTA file, or none, in the place of its own."""
    stem = FASTA_ENDING.sub("", name)
    return (stem + ending for ending in FASTA_ENDINGS)
