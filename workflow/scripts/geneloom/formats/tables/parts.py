"""A table too large for text: a short index in its place, and BIOM files of consecutive rows.

The index has a line of the signature, the version and the layer of the parts that holds its
values; then a header; then each part's path from the index's folder, and its number of rows.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.tables.table import Table

SIGNATURE = b"#geneloom sparse table"
VERSION = 1


def parts_index(layer: str, rows_of_parts: Mapping[str, int]) -> bytes:
    lines = [f"\t{VERSION}\t{layer}", "part\trows"]
    lines += [f"{part}\t{rows}" for part, rows in rows_of_parts.items()]
    return SIGNATURE + "\n".join([*lines, f"all\t{sum(rows_of_parts.values())}\n"]).encode()


def part_blocks(path: StrPath, index: IO[bytes]) -> Iterator[Table]:
    from geneloom.formats.tables.biom import hdf5_blocks

    layer, parts = _read_index(path, index)
    for name, rows in parts.items():
        part = Path(path).resolve().parent / name
        with part.open("rb") as file:
            for block in hdf5_blocks(part, file, layer):
                rows -= len(block.features)
                yield block
        if rows:
            raise InputError(f"{part} does not belong to {path}. Make the tables again.")


def _read_index(path: StrPath, index: IO[bytes]) -> tuple[str, dict[str, int]]:
    damaged = InputError(f"{path} is damaged. Make the tables again.")
    try:
        first, _, *lines = (line.split("\t") for line in index.read().decode().splitlines())
        version, layer = int(first[1]), first[2]
        parts = {name: int(rows) for name, rows in lines} if version <= VERSION else {}
    except (ValueError, IndexError) as error:
        raise damaged from error
    if version > VERSION:
        raise InputError(f"{path} has format {version}, from a newer geneloom. Update geneloom.")
    if parts.pop("all", None) != sum(parts.values()):
        raise damaged
    return layer, parts
