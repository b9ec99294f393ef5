"""An undirected graph as GraphML, and tables of its nodes and edges as TSV."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from geneloom.formats.names import SPREADSHEET, XML

SMALLEST_PRINTED = 1e-300  # some readers take what is smaller for text
GRAPHML_TYPES = {str: "string", int: "int", float: "double"}


@dataclass(frozen=True)
class Column:
    title: str
    kind: type  # str, int or float
    cells: Sequence[Any]  # None where there is no value

    def texts(self, as_text: Callable[[str], str]) -> list[str]:
        if self.kind is not str:
            return self._numbers
        spelled = {cell: "" if cell is None else as_text(cell) for cell in set(self.cells)}
        return [spelled[cell] for cell in self.cells]

    @cached_property
    def _numbers(self) -> list[str]:
        """Every format spells them alike."""
        spelled: Callable[[Any], str] = _decimal if self.kind is float else str
        return ["" if cell is None else spelled(cell) for cell in self.cells]


def write_columns(path: Path, columns: Sequence[Column]) -> None:
    cells = zip(*(column.texts(SPREADSHEET.encode) for column in columns), strict=True)
    write_rows(path, [column.title for column in columns], cells)


def write_rows(path: Path, titles: Iterable[str], encoded_rows: Iterable[Iterable[str]]) -> None:
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="\n") as file:
        file.write("\t".join(map(SPREADSHEET.encode, titles)) + "\n")
        file.writelines("\t".join(row) + "\n" for row in encoded_rows)


def write_graphml(path: Path, nodes: Sequence[Column], edges: Sequence[Column]) -> None:
    """The first column of `nodes` names them, and the first two of `edges` name their ends."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for owner, columns in (("node", nodes), ("edge", edges[2:])):
            for at, column in enumerate(columns):
                file.write(
                    f'<key id="{owner[0]}{at}" for="{owner}" attr.name="{_markup(column.title)}" '
                    f'attr.type="{GRAPHML_TYPES[column.kind]}"/>\n'
                )
        file.write('<graph id="network" edgedefault="undirected">\n')
        for name, data in zip(nodes[0].texts(_markup), _data("n", nodes), strict=True):
            file.write(f'<node id="{name}">{data}</node>\n')
        ends = (column.texts(_markup) for column in edges[:2])
        for source, target, data in zip(*ends, _data("e", edges[2:]), strict=True):
            file.write(f'<edge source="{source}" target="{target}">{data}</edge>\n')
        file.write("</graph>\n</graphml>\n")


def _data(prefix: str, columns: Sequence[Column]) -> Iterator[str]:
    elements = (
        [text and f'<data key="{prefix}{at}">{text}</data>' for text in column.texts(_markup)]
        for at, column in enumerate(columns)
    )
    return map("".join, zip(*elements, strict=True))


def _markup(text: str) -> str:
    return escape(XML.encode(text))


def _decimal(number: float) -> str:
    return f"{number:.6g}" if abs(number) >= SMALLEST_PRINTED else "0"
