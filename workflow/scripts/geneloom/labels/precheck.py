"""A first look at a user's groups or annotations, before any job. This imports no array library."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.annotation_header import annotation_header
from geneloom.formats.delimited import opened, read_head
from geneloom.formats.names import SPREADSHEET, as_text
from geneloom.formats.worksheets import annotation_worksheet
from geneloom.labels.text import column_for

# About a second's reading. Larger files wait for the check that follows clustering.
MOST_SEQUENCE_BYTES = 100_000_000
MOST_TABLE_BYTES = 5_000_000
ID = re.compile(rb"[\r\n]>[ \t]*(\S+)")
CELL_EDGES = re.compile(r'[\s,;"]+')


def check_table(
    path: StrPath,
    columns: Sequence[str],
    sequences: Sequence[StrPath] = (),
    also_names: StrPath | None = None,
) -> None:
    """Refuse a table that lacks one of `columns`, or that surely names nothing of the study.

    It may name `sequences` (FASTA files), their genes or their contigs, behind any prefix, or
    anything in the table `also_names`.
    """
    with opened(path, annotation_worksheet) as file:
        header = annotation_header(path, read_head(path, file).text, ())
    for column in columns:
        if not re.fullmatch(r"column \d+", column):  # as in a file without a header
            column_for(column, list(filter(None, header.titles)), path)
    text = _text([path], MOST_TABLE_BYTES)
    others = _text([also_names] if also_names else [], MOST_TABLE_BYTES)
    if text is None or others is None or not (ids := _ids(sequences)):
        return
    known = _Known([*ids, *_words(others)])
    if not any(word in known for word in _words(text)):
        raise InputError(
            f"{path} names no gene or contig of the study. Its names must be like those of the "
            f"sequences ({', '.join(map(repr, ids[:3]))}), with _1, _2, ... for a contig's genes."
        )


class _Known:
    """The study's names, matched loosely, so that no valid table is refused."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {*names}
        self._names |= {re.sub(r"_\d+\Z|\.(fa|fna|fasta)(\.gz)?\Z", "", n) for n in self._names}

    def __contains__(self, name: object) -> bool:
        text = SPREADSHEET.decode(str(name))
        starts = (0, *(found.end() for found in re.finditer("_", text)))
        ends = (len(text), text.rfind("_"))
        return any(
            text[start:end] in self._names for start in starts for end in ends if start < end
        )


def _words(text: bytes) -> Iterator[str]:
    return filter(None, CELL_EDGES.split(as_text(text).lstrip("\ufeff")))


def _ids(paths: Sequence[StrPath]) -> list[str] | None:
    """None unless the files are small FASTA files whose ids are single words in any table."""
    text = _text(paths, MOST_SEQUENCE_BYTES, b">")
    ids = [as_text(found) for found in ID.findall(b"\n" + (text or b""))]
    return None if CELL_EDGES.search("".join(ids)) else ids


def _text(paths: Sequence[StrPath], most: int, start: bytes = b"") -> bytes | None:
    """The files joined; None if that is over `most` bytes, or one is no text that has `start`."""
    if sum(Path(path).stat().st_size for path in paths) > most:
        return None
    parts = []
    for path in paths:
        with opened(path, annotation_worksheet) as file:
            parts.append(file.read(most + 1))
        most -= len(parts[-1])
        if most < 0 or b"\0" in parts[-1] or (parts[-1] and not parts[-1].startswith(start)):
            return None
    return b"\n".join(parts)
