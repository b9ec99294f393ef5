"""The lines of the small tables that a run writes."""

from collections.abc import Iterator
from pathlib import Path

from geneloom.formats.names import SPREADSHEET


def cells_of(line: str) -> list[str]:
    cells = line.rstrip("\n").split("\t")
    return list(map(SPREADSHEET.decode, cells)) if "%" in line else cells


def rows_of(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", errors="replace", newline="\n") as lines:
        yield from map(cells_of, lines)


def records_of(path: Path) -> Iterator[dict[str, str]]:
    """Each row's cells, by title."""
    rows = rows_of(path)
    titles = next(rows, [])
    return (dict(zip(titles, row, strict=False)) for row in rows)
