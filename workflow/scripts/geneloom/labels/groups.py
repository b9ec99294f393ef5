"""The groups that a table names: a user's bins or labels, or those found for a network."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.exclusions import Exclusions, some_of, texts
from geneloom.files import StrPath
from geneloom.formats.annotation_header import read_titles
from geneloom.formats.annotations import read_columns
from geneloom.formats.lookup import NameIndex
from geneloom.kernels import Device, Integers, Strings
from geneloom.labels.bins import join_redundant, split_by_assembly
from geneloom.labels.columns import (
    KERNELS,
    Cells,
    by_first_use,
    cells_of,
    codes_at,
    consensus,
    labelled,
    or_else,
)
from geneloom.labels.markers import choose_markers, role_column
from geneloom.labels.matching import Genes, GivenTable, NamedRows
from geneloom.labels.meaning import Meaning, meaning_by_name
from geneloom.labels.membership import Groups
from geneloom.labels.text import column_for, group_in, labels_in

log = logging.getLogger(__name__)

LABELS_TO_JUDGE = 200


def given_groups(
    host: Device,
    features: Strings,
    path: StrPath | None,
    column: str | None,
    own_notes: Mapping[str, Strings],
    exclusions: Exclusions,
    *,
    members: StrPath | None = None,
    contigs: StrPath | None = None,
) -> Groups:
    """The groups in a column of the file at `path` or, with none, of the table's `own_notes`.

    They come in the order of their first features.
    """
    if path is None:
        title, rank = column_for(column or "group", list(own_notes), "the table")
        cells = cells_of(host, own_notes[title], rank).changed(host, group_in)
        groups = _groups_of(host, cells, title, f"the table's column {title!r}", exclusions)
    else:
        groups = groups_of_file(Genes(host, features, members, contigs), path, column, exclusions)
    if len(groups.names) == len(features) > 1 and groups.sizes.max() == 1:
        exclusions.warn(
            f"each group ({some_of(groups.names)}) has one feature. If the groups are in another "
            "column, name it in group_column."
        )
    if len(lacking := features.take(host, np.flatnonzero(groups.of_feature < 0))):
        exclusions.warn(
            f"{len(lacking):,} of {len(features):,} features have no group and are left out: "
            f"{some_of(lacking)}"
        )
        exclusions.drop("feature", lacking, "in no group")
    return groups


def groups_of_file(
    genes: Genes, path: StrPath, column: str | None, exclusions: Exclusions
) -> Groups:
    """They are taken for genomes, unless the column's title or labels say otherwise."""
    table = GivenTable(path, genes)
    title, rank = column_for(column or table.first_title, table.titles, path)
    roles = role_column(table.header)
    rows = table.read([title, *(roles or ())[:1]])
    _note_unknown(table, rows, exclusions)
    cells = cells_of(genes.host, rows.columns[title], rank)
    if not rank and "marker" not in rows.columns:  # our species are named after any gene
        cells = cells.changed(genes.host, group_in)
    meaning = _meaning_of(table, rank or title, cells) or Meaning.GENOME
    where = f"{path}, column {column or title!r},"
    return _groups_of_column(table, rows, cells, title, meaning, where, exclusions)


def groups_of_annotations(
    genes: Genes, path: StrPath, titles: Sequence[str], groups: Groups | None
) -> Iterator[tuple[str, Groups, Integers]]:
    """Each column's title, its labels, and the label of each of `groups` among those, or -1.

    A gene without a label takes the one in its group's row. The labels are taken for functions if
    the rows name genes, and else for taxa, unless the column's title or labels say otherwise.
    """
    host, names, exclusions = genes.host, groups.names if groups else [], Exclusions()
    table = GivenTable(path, genes, names)
    sources = {title: column_for(title, table.titles, path) for title in titles}
    rows = table.read([source for source, _ in sources.values()])
    _note_unknown(table, rows, exclusions)
    for title, (source, rank) in sources.items():
        cells = cells_of(host, rows.columns[source], rank)
        meaning = _meaning_of(table, rank or source, cells)
        meaning = meaning or (Meaning.FUNCTION if _names_genes(genes, rows) else Meaning.TAXON)
        meaning = Meaning.TAXON if rank and meaning is Meaning.FUNCTION else meaning
        where = f"{path}, column {title!r},"
        labels = _groups_of_column(table, rows, cells, source, meaning, where, exclusions, groups)
        of_groups = np.empty(0, np.int64)
        if groups:
            of_groups = consensus(host, groups.of_feature, labels.of_feature, len(names))
        yield title, labels, of_groups


def read_found_groups(genes: Genes, path: StrPath) -> Groups:
    """From a network's .groups.tsv, with one group a gene. It keeps their markers, not roles."""
    host, size = genes.host, len(genes.features)
    titles = [title for title in read_titles(path) if title in ("group", "marker")]
    table = read_columns(path, host, titles=titles)
    # Its rows are in the features' order, so those need no index.
    rows = np.full(len(table.names), -1)
    host.load(KERNELS).find_in_order(1, genes.features, size, table.names, len(rows), rows)
    if (rows < 0).any():
        raise InputError(f"{path} is of another catalogue. Make the network again.")
    names = table.column("group")
    distinct, group = by_first_use(NameIndex(host, names).firsts)
    of_feature, marker = np.full(size, -1), np.zeros(size, bool)
    of_feature[rows] = group
    if "marker" in titles:
        marker[rows] = table.column("marker").lengths == len("yes")
    found = texts(names.take(host, distinct))
    return Groups(found, of_feature, markers=marker, meaning=Meaning.GENOME, has_roles=True)


def _names_genes(genes: Genes, rows: NamedRows) -> bool:
    """Rather than contigs or groups."""
    return bool(np.mean(rows.subjects[rows.subjects >= 0] < len(genes.ids)) > 0.5)


def _meaning_of(table: GivenTable, title: str, cells: Cells) -> Meaning | None:
    codes = cells.codes[cells.codes >= 0]
    some = cells.texts.take(table.genes.host, codes[:: len(codes) // LABELS_TO_JUDGE + 1])
    return meaning_by_name(title, texts(some), table.header.program.functions)


def _groups_of_column(
    table: GivenTable,
    rows: NamedRows,
    cells: Cells,
    title: str,
    meaning: Meaning,
    where: str,
    exclusions: Exclusions,
    named: Groups | None = None,
) -> Groups:
    """From a cell for each of `rows`, which may also name the groups `named`."""
    genes, are_genomes = table.genes, meaning is Meaning.GENOME
    if are_genomes and (assemblies := table.assemblies_of(rows)):
        of_genes = _names_genes(genes, rows) and not table.assembly_titles
        cells = split_by_assembly(genes.host, cells, Cells.of(genes.host, assemblies), of_genes)
    found = labelled(table, rows, cells)
    if are_genomes and len(genes.representatives):
        found = join_redundant(genes, found, exclusions)
    codes = found.of_feature
    if named:
        codes = or_else(codes, codes_at(found.of_group, named.of_feature))
    groups = _groups_of(genes.host, Cells(found.texts, codes), title, where, exclusions)
    if not are_genomes:
        return replace(groups, meaning=meaning)
    core = _core_genes(table, rows)
    markers = choose_markers(genes, groups, found.of_gene, core)
    return replace(groups, meaning=meaning, markers=markers, has_roles=core is not None)


def _core_genes(table: GivenTable, rows: NamedRows) -> NDArray[np.bool_] | None:
    """By feature, if the rows have a column of roles that marks any."""
    title, core_cell = role_column(table.header) or ("", "")
    if title not in rows.columns:
        return None
    host = table.genes.host
    roles = Cells.of(host, rows.columns[title]).changed(host, str.lower)
    found = labelled(table, rows, roles)
    core_code = NameIndex(host, found.texts).find(Strings.of([core_cell]))[0]
    if core_code < 0:
        return None
    log.info("%s: abundances come from the genes with %r under %r", table.path, core_cell, title)
    return found.of_feature == core_code


def _groups_of(
    host: Device, cells: Cells, title: str, where: str, exclusions: Exclusions
) -> Groups:
    """A group for each label, in the order of their first features."""
    features = np.flatnonzero(cells.codes >= 0)
    codes, cell_of = by_first_use(cells.codes[features])
    places: dict[str, int] = {}
    lists = [
        [places.setdefault(label, len(places)) for label in labels_in(cell, title)]
        for cell in texts(cells.texts.take(host, codes))
    ]
    if not places:
        raise InputError(f"{where} gives a group to no feature of the table: its cells are empty.")
    sizes = np.array([len(labels) for labels in lists])
    flat = np.array([place for labels in lists for place in labels], np.int64)
    starts = host.offsets(sizes)[:-1]
    of_feature = np.full(len(cells.codes), -1)
    of_feature[features] = codes_at(flat, np.where(sizes > 0, starts, -1))[cell_of]
    has_more = (sizes > 1)[cell_of]
    features, cell_of = features[has_more], cell_of[has_more]
    more = sizes[cell_of] - 1
    later = np.arange(more.sum()) + np.repeat(starts[cell_of] + 1 - host.offsets(more)[:-1], more)
    if len(more):
        exclusions.warn(
            f"{where} gives {len(more):,} of {len(of_feature):,} features several "
            "labels. Each counts in full towards all of them, so the sums exceed a sample's total."
        )
    return Groups(
        list(places), of_feature, further=np.stack((features.repeat(more), flat[later]), 1)
    )


def _note_unknown(table: GivenTable, rows: NamedRows, exclusions: Exclusions) -> None:
    """A warning in a run, which knows every gene; a user's table may hold only some of them."""
    if len(rows.unknown):
        genes = table.genes
        message = (
            f"{len(rows.unknown):,} of {len(rows.names):,} rows of {table.path} name no gene, "
            f"contig or group here: {some_of(rows.names.take(genes.host, rows.unknown[:4]))}"
        )
        (exclusions.warn if genes.contig_table or len(genes.representatives) else log.info)(message)
