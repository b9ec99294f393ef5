"""Tables of groups and annotations as flat columns, in little more memory than their text."""

import io
import logging
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.annotation_header import (
    AnnotationHeader,
    annotation_header,
    known_among,
    with_endings,
)
from geneloom.formats.annotation_programs import Program, fits, with_tabs
from geneloom.formats.delimited import MISSING, cell
from geneloom.formats.lookup import among, before
from geneloom.formats.metadata import titled
from geneloom.formats.names import as_bytes, as_text, plain_labels, texts
from geneloom.formats.tables.text import BLOCK_BYTES, Grammar, parsed_lines, roles_of
from geneloom.formats.worksheets import annotation_worksheet
from geneloom.kernels import Device, Strings
from geneloom.kernels.strings import concatenated

log = logging.getLogger(__name__)

NAMES_ASKED = 1000  # to see how the names are spelled
NAMES_ASKED_WITH_ENDINGS = 100


@dataclass(frozen=True)
class Columns:
    source: str
    names: Strings  # in the file's order; a name may repeat
    # Those that were asked for. A missing value is empty, and a program's list has a label a line.
    columns: dict[str, Strings]
    titles: list[str]  # of all columns but that of the names

    def column(self, title: str) -> Strings:
        """The column of that title, in any letter case."""
        return self.columns[titled(self.source, self.columns, title)]


def read_columns(
    path: StrPath,
    host: Device,
    known: Container[str] = (),
    titles: Sequence[str | int] | None = None,
) -> Columns:
    """The names, and the columns with these `titles` or places among `Columns.titles`, or all.

    `known` is asked about some hundreds of names: to find their column, whether there is a header,
    and how they are spelled. They are given as `known` has them.
    """
    with delimited.opened(path, annotation_worksheet) as file:
        head = delimited.read_head(path, file)
        header = annotation_header(path, head.text, known)
        program, wanted = header.program, _wanted(str(path), header, titles)
        prefix = next((title for title in header.others if fits(program.prefix, title)), "")
        held = list(dict.fromkeys(filter(None, (*wanted, prefix))))
        parts, size = [[Strings.of([])] for _ in range(1 + len(held))], 0
        for block in _blocks(path, file, host, head, header, held):
            for column, cells in zip(parts, block, strict=True):
                column.append(cells)
            size += sum(len(cells.data) + 8 * len(cells) for cells in block)
            host.require(size, f"holding the columns of {path}")
    if program.name and wanted:
        log.info("%s is read as %s's%s", path, program.name, program.note and f": {program.note}")
    names = concatenated(parts.pop(0))
    columns = {title: concatenated(parts.pop(0)) for title in held}
    names = _as_known(host, names, columns.get(prefix), known)
    return Columns(str(path), names, {t: columns[t] for t in wanted}, list(header.others))


def _wanted(source: str, header: AnnotationHeader, titles: Sequence[str | int] | None) -> list[str]:
    others = list(header.others)
    if titles is None:
        return others
    if any(isinstance(place, int) and place >= len(others) for place in titles):
        raise InputError(f"{source} has too few columns: its header names {len(others) + 1}.")
    found = (others[t] if isinstance(t, int) else titled(source, others, t) for t in titles)
    return list(dict.fromkeys(found))


def _blocks(
    path: StrPath,
    file: IO[bytes],
    host: Device,
    head: delimited.Head,
    header: AnnotationHeader,
    titles: list[str],
) -> Iterator[list[Strings]]:
    """The names and then the cells under each of `titles`, of the rows that count."""
    program, places = header.program, header.others
    if header.is_raw:
        file = _with_tabs(program, head.data + file.readline(), file)
        head = delimited.read_head(path, file)
    read = dict.fromkeys([*titles, *(program.counted or ())[:1]])
    grammar = Grammar(
        header.line,
        header.titles,
        roles_of(header.titles, [header.name_column, *map(places.__getitem__, read)], []),
        ord(header.separator),
        has_line_breaks=any("\n" in text for row in header.rows for text in row.cells),
        needs_names=not program.names,
    )
    no_names = ["", header.titles[header.name_column], "#q2:types"]  # joined files repeat a header
    missing = {title: _missing_values(header, places[title]) for title in titles}
    for block in parsed_lines(path, file, host, head, grammar):
        counts = ~among(host, block.features, no_names, any_case=False)
        if program.counted:
            counts &= among(host, block.annotations[program.counted[0]], program.counted[1:])
        kept = np.flatnonzero(counts)
        columns = [block.features.take(host, kept)]
        for title in titles:
            cells = plain_labels(block.annotations[title])
            # One more string, which is empty, takes the place of each missing value.
            padded = Strings(cells.data, np.append(cells.offsets, cells.offsets[-1]))
            rows = np.where(among(host, cells, missing[title])[kept], len(cells), kept)
            columns.append(_a_label_a_line(program, title, padded.take(host, rows)))
        yield columns


def _with_tabs(program: Program, start: bytes, rest: IO[bytes]) -> IO[bytes]:
    converted = io.BytesIO()
    while start:
        converted.write(as_bytes(with_tabs(program, as_text(start))))
        start = rest.read(BLOCK_BYTES) + rest.readline()
    converted.seek(0)
    return io.BufferedReader(converted)


def _missing_values(header: AnnotationHeader, at: int) -> list[str]:
    """A dash is one, but not in a column of signs, such as strands."""
    has_signs = any(cell(row, at) == "+" for row in header.rows)
    return [*MISSING, *header.program.none, *([] if has_signs else ["-"])]


def _a_label_a_line(program: Program, title: str, cells: Strings) -> Strings:
    steps = [
        (pattern, replacement)
        for rules, replacement in ((program.parted_by, b"\n"), (program.removed, b""))
        for titles, pattern in rules.items()
        if fits(titles, title)
    ]
    if not steps:
        return cells
    # All cells as one text, each ended by NUL, so that a pattern runs once for the whole block.
    text = np.insert(cells.data, cells.offsets[1:], 0).tobytes()
    for pattern, replacement in steps:
        text = re.sub(pattern.replace("$", r"(?=[\n\0])").encode(), replacement, text)
    data = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(data == 0)
    return Strings(data[data != 0], np.append(0, ends - np.arange(len(ends))))


def _as_known(
    host: Device, names: Strings, prefixes: Strings | None, known: Container[str]
) -> Strings:
    """Whole, or without a program's prefixes, or up to white space; and with a genome's ending."""
    if prefixes is not None and not known_among(known, _some(host, names, NAMES_ASKED)):
        ends = names.offsets[1:]
        starts = np.minimum(names.offsets[:-1] + prefixes.lengths + 1, ends)
        spans = np.column_stack([starts, ends]).ravel()
        names = Strings(names.data, spans).take(host, np.arange(0, len(spans), 2))
    ids = before(host, names, b" \t")
    longer = np.flatnonzero(ids.lengths < names.lengths)
    asked = longer[:: len(longer) // NAMES_ASKED + 1]
    knows_whole, knows_ids = (known_among(known, texts(x.take(host, asked))) for x in (names, ids))
    names = ids if knows_ids and not knows_whole else names
    some = _some(host, names, NAMES_ASKED_WITH_ENDINGS)
    unknown = set(some) - known_among(known, some)
    if not known_among(known, (spelling for name in unknown for spelling in with_endings(name))):
        return names
    spellings = [(name, *with_endings(name)) for name in texts(names)]
    found = known_among(known, chain.from_iterable(spellings))
    return Strings.of(as_bytes(next(filter(found.__contains__, own), own[0])) for own in spellings)


def _some(host: Device, names: Strings, most: int) -> list[str]:
    return texts(names.take(host, np.arange(0, len(names), len(names) // most + 1)))
