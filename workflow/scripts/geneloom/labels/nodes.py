"""The annotations of a network's nodes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from geneloom.errors import DeviceMemoryError
from geneloom.exclusions import strings_of
from geneloom.files import StrPath
from geneloom.formats.names import as_text
from geneloom.kernels import Device, Integers, Strings
from geneloom.labels.columns import Cells, codes_at, commonest, labelled, or_else
from geneloom.labels.matching import Genes, GivenTable, NamedRows
from geneloom.labels.membership import Groups
from geneloom.labels.text import GTDB_TITLE, RANKS


def node_annotations(
    host: Device,
    path: StrPath | None,
    features: Strings,
    own_notes: Mapping[str, Strings],
    groups: Groups | None,
    node_rows: Integers,
    *,
    given: bool = False,
    members: StrPath | None = None,
    contigs: StrPath | None = None,
) -> dict[str, list[str | None]]:
    """By title, each node's cell, from the table's `own_notes` and the file at `path`.

    `node_rows` are places among the `groups`, or else among the `features`; -1 is neither. A group
    has the cell of its own row, or else its features' commonest. If the groups are `given`, the row
    of a feature that has a group's name is the group's own.
    """
    if path is None and not own_notes:
        return {}
    genes, names = Genes(host, features, members, contigs), groups.names if groups else []
    namesakes = genes.index.find(strings_of(names))
    namesakes[(namesakes >= len(features)) | (not given)] = -1
    pairs = groups.pairs() if groups else None

    def of_nodes(cells: Cells) -> list[str | None]:
        codes = cells.codes
        if pairs:
            voted = commonest(pairs[1], codes[pairs[0]], len(names))
            codes = or_else(codes_at(codes, namesakes), voted)
        return _texts_at(Cells(cells.texts, codes), node_rows)

    columns = {title: of_nodes(Cells.of(host, cells)) for title, cells in own_notes.items()}
    for title, cells, of_groups in _columns(path, genes, names) if path else ():
        if title in own_notes:
            cells = cells.over(host, Cells.of(host, own_notes[title]))
        columns[title] = of_nodes(cells)
        if groups:
            choices = zip(_texts_at(of_groups, node_rows), columns[title], strict=True)
            columns[title] = [own or voted for own, voted in choices]
    return columns


def _columns(path: StrPath, genes: Genes, groups: list[str]) -> Iterator[tuple[str, Cells, Cells]]:
    """Each title, with the cells of the features and of the groups; then GTDB-Tk's ranks."""
    table = GivenTable(path, genes, groups)
    ranks = [rank for rank in RANKS if GTDB_TITLE in table.titles and rank not in table.titles]
    left = [*((title, None) for title in table.titles), *((GTDB_TITLE, rank) for rank in ranks)]
    width = len(left)
    while True:
        rows, width = _as_many_as_fit(table, [title for title, _ in left[:width]])
        for title, rank in left[:width]:
            found = labelled(table, rows, title, rank, len(groups))
            if not rank or np.any(found.of_feature >= 0) or np.any(found.of_group >= 0):
                of_features = Cells(found.texts, found.of_feature)
                yield rank or title, of_features, Cells(found.texts, found.of_group)
        del rows
        if not (left := left[width:]):
            return


def _as_many_as_fit(table: GivenTable, titles: list[str]) -> tuple[NamedRows, int]:
    """The first of these columns, and how many. The file's first says what the names mean."""
    while len(titles) > 1:
        with suppress(DeviceMemoryError):
            return table.read([*table.titles[:1], *titles]), len(titles)
        titles = titles[: len(titles) // 2]
    return table.read([*table.titles[:1], *titles]), len(titles)


def _texts_at(cells: Cells, places: Integers) -> list[str | None]:
    codes = codes_at(cells.codes, places).tolist()
    return [None if at < 0 else as_text(cells.texts[at]).replace("\n", ",") for at in codes]
