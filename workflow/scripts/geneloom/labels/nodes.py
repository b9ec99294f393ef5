"""The annotations of a network's nodes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

import numpy as np

from geneloom.errors import DeviceMemoryError
from geneloom.exclusions import strings_of, texts
from geneloom.files import StrPath
from geneloom.formats.names import as_text
from geneloom.kernels import Device, Integers, Strings
from geneloom.labels.columns import Cells, cells_of, codes_at, consensus, labelled
from geneloom.labels.matching import Genes, GivenTable, NamedRows
from geneloom.labels.membership import Groups
from geneloom.labels.text import GTDB_TITLE, MARKED_LINEAGE, RANKS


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
    has the cell of its own row, or else its features' consensus. If the groups are `given`, the row
    of a feature that has a group's name is the group's own.
    """
    if path is None and not own_notes:
        return {}
    genes, names = Genes(host, features, members, contigs), groups.names if groups else []
    feature_of_name = genes.index.find(strings_of(names))
    feature_of_name[(feature_of_name >= len(features)) | (not given)] = -1
    pairs = groups.pairs() if groups else None

    def of_nodes(cells: Cells) -> list[str | None]:
        if not pairs:
            return _texts_at(cells, node_rows)
        own = _texts_at(Cells(cells.texts, codes_at(cells.codes, feature_of_name)), node_rows)
        of_pairs = Cells(cells.texts, cells.codes[pairs[0]])
        agreed = _texts_at(_consensus_cells(host, of_pairs, pairs[1], len(names)), node_rows)
        return [first or second for first, second in zip(own, agreed, strict=True)]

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
            found = labelled(table, rows, cells_of(genes.host, rows.columns[title], rank))
            if not rank or np.any(found.of_feature >= 0) or np.any(found.of_group >= 0):
                of_features = Cells(found.texts, found.of_feature)
                yield rank or title, of_features, Cells(found.texts, found.of_group)
        del rows
        if not (left := left[width:]):
            return


def _as_many_as_fit(table: GivenTable, titles: list[str]) -> tuple[NamedRows, int]:
    """As many of these columns as memory holds, and their number.

    The file's first column is always read too, since it may say which assembly a row is of.
    """
    while len(titles) > 1:
        with suppress(DeviceMemoryError):
            return table.read([*table.titles[:1], *titles]), len(titles)
        titles = titles[: len(titles) // 2]
    return table.read([*table.titles[:1], *titles]), len(titles)


def _consensus_cells(host: Device, cells: Cells, owners: Integers, size: int) -> Cells:
    """Of each group's `cells`. Where lineages disagree, it has the ranks that they agree on."""
    found = Cells(cells.texts, consensus(host, owners, cells.codes, size))
    first = texts(cells.texts.take(host, cells.codes[cells.codes >= 0][:1]))
    if not any(map(MARKED_LINEAGE.match, first)):
        return found
    for ranks in range(len(RANKS), 0, -1):
        undecided = codes_at(found.codes, owners) < 0
        owners, cells = owners[undecided], Cells(cells.texts, cells.codes[undecided])
        cells = cells.changed(host, partial(_first_ranks, ranks))
        found = found.over(host, Cells(cells.texts, consensus(host, owners, cells.codes, size)))
    return found


def _first_ranks(count: int, lineage: str) -> str:
    return ";".join(lineage.split(";")[:count])


def _texts_at(cells: Cells, places: Integers) -> list[str | None]:
    codes = codes_at(cells.codes, places).tolist()
    return [None if at < 0 else as_text(cells.texts[at]).replace("\n", ",") for at in codes]
