"""The small TSV files that one stage writes and another reads, with each cell escaped."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.names import SPREADSHEET, as_bytes, as_text


def tsv_line(cells: Iterable[str]) -> bytes:
    return as_bytes("\t".join(map(SPREADSHEET.encode, cells)) + "\n")


def write_rows(path: Path, rows: Iterable[Iterable[str]]) -> None:
    with path.open("wb") as file:
        file.writelines(map(tsv_line, rows))


def read_rows(path: StrPath) -> list[list[str]]:
    """What `write_rows` was given."""
    lines = map(as_text, Path(path).read_bytes().splitlines())
    return [list(map(SPREADSHEET.decode, line.split("\t"))) for line in lines if line]


def rows_under(path: StrPath, titles: Sequence[str]) -> list[list[str]]:
    """The rows below the header, which must be `titles`."""
    rows = read_rows(path)
    if rows[:1] != [list(titles)] or any(len(row) != len(titles) for row in rows):
        raise InputError(
            f"{path} is not as geneloom wrote it, with the columns {', '.join(titles)}. Restore "
            "it, or move it away."
        )
    return rows[1:]
