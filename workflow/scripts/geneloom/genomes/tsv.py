"""The small tables that the stages of a study of genomes write, and read again."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.names import SPREADSHEET, as_text
from geneloom.formats.tables.writer import header_line


def table_text(titles: Sequence[str], rows: Iterable[Iterable[str]]) -> bytes:
    return b"".join(map(header_line, (titles, *rows)))


def read_rows(path: StrPath, titles: Sequence[str]) -> list[list[str]]:
    """The rows of a table that `table_text` made with these titles."""
    lines = Path(path).read_bytes().splitlines()
    rows = [list(map(SPREADSHEET.decode, as_text(line).split("\t"))) for line in lines if line]
    if rows[:1] != [list(titles)] or any(len(row) != len(titles) for row in rows):
        raise InputError(
            f"{path} is not as geneloom wrote it, with the columns {', '.join(titles)}. Restore "
            "it, or move it away."
        )
    return rows[1:]
