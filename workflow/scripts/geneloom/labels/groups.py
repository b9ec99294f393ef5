"""The groups that a table names: a user's bins or labels, or those found for a network."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import Exclusions, some_of, texts
from geneloom.files import StrPath
from geneloom.formats.annotation_header import read_titles
from geneloom.formats.annotations import read_columns
from geneloom.formats.fastx.sequences import read_lengths
from geneloom.formats.lookup import NameIndex
from geneloom.genes.names import contigs_of
from geneloom.kernels import Device, Strings
from geneloom.labels.columns import Cells, Labelled, labelled
from geneloom.labels.matching import Genes, GivenTable, NamedRows
from geneloom.labels.membership import Groups
from geneloom.labels.text import column_for, labels_in, taxon_in

log = logging.getLogger(__name__)

NUMBERED_BIN = re.compile(r"\A\d+(\.f\w+)?\Z|bin[\W_]?\d", re.IGNORECASE)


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
        cells = Cells.of(host, own_notes[title])
        if rank:
            cells = cells.changed(host, lambda lineage: taxon_in(lineage, rank))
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
    table = GivenTable(path, genes)
    title, rank = column_for(column or table.first_title, table.titles, path)
    rows = table.read([title])
    found = labelled(table, rows, title, rank, are_groups=True)
    _note_unknown(table, rows, exclusions)
    _warn_of_namesakes(genes, rows, found, exclusions)
    _warn_of_lost_members(genes, found, exclusions)
    cells = Cells(found.texts, found.of_feature)
    return _groups_of(genes.host, cells, title, f"{path}, column {column or title!r},", exclusions)


def groups_of_annotations(
    genes: Genes, path: StrPath, titles: Sequence[str], groups: Groups | None
) -> Iterator[tuple[str, Groups]]:
    """Each column's labels. A gene without one takes that of its first group among `groups`."""
    host, names, exclusions = genes.host, groups.names if groups else [], Exclusions()
    table = GivenTable(path, genes, names)
    sources = {title: column_for(title, table.titles, path) for title in titles}
    rows = table.read([source for source, _ in sources.values()])
    _note_unknown(table, rows, exclusions)
    for title, (source, rank) in sources.items():
        found = labelled(table, rows, source, rank, len(names))
        codes = found.of_feature
        if groups:
            codes = np.where(codes < 0, np.append(found.of_group, -1)[groups.of_feature], codes)
        where = f"{path}, column {title!r},"
        yield title, _groups_of(host, Cells(found.texts, codes), source, where, exclusions)


def read_found_groups(genes: Genes, path: StrPath) -> Groups:
    """From a network's .groups.tsv, with one group a gene. Of their roles only the markers."""
    host, size = genes.host, len(genes.features)
    titles = [title for title in ("group", "marker") if title in read_titles(path)]
    table = read_columns(path, host, titles=titles)
    rows = genes.index.find(table.names)
    if ((rows < 0) | (rows >= size)).any():
        raise InputError(f"{path} is of another catalogue. Make the network again.")
    names = table.column("group")
    distinct, group = np.unique(NameIndex(host, names).firsts, return_inverse=True)
    of_feature, marker = np.full(size, -1), np.zeros(size, bool)
    of_feature[rows] = group
    groups = Groups(texts(names.take(host, distinct)), of_feature)
    if "marker" not in titles:
        return groups
    marker[rows] = table.column("marker").lengths == len("yes")
    return replace(groups, markers=marker)


def check_labels(
    catalogue: StrPath,
    host: Device,
    *,
    groups: StrPath | None = None,
    group_column: str | None = None,
    annotations: StrPath | None = None,
    sum_by: Sequence[str] = (),
    members: StrPath | None = None,
    contigs: StrPath | None = None,
) -> None:
    """Refuse tables that do not fit a catalogue, before any read is aligned to it."""
    genes, grouped = Genes(host, read_lengths(catalogue, host)[0], members, contigs), None
    if groups is not None:
        grouped = groups_of_file(genes, groups, group_column, Exclusions())
        _log_reach(groups, grouped)
    if annotations is not None and sum_by:
        for title, labels in groups_of_annotations(genes, annotations, sum_by, grouped):
            _log_reach(title, labels)
    elif annotations is not None:
        GivenTable(annotations, genes, grouped.names if grouped else ()).read([])


def _log_reach(source: StrPath, groups: Groups) -> None:
    counts = np.count_nonzero(groups.of_feature >= 0), len(groups.of_feature), len(groups.names)
    log.info("%s: %s of %s genes are in %s groups", source, *(f"{n:,}" for n in counts))


def _groups_of(
    host: Device, cells: Cells, title: str, where: str, exclusions: Exclusions
) -> Groups:
    """A group for each label, in the order of their first features."""
    features = np.flatnonzero(cells.codes >= 0)
    codes, first, kind_of = np.unique(cells.codes[features], return_index=True, return_inverse=True)
    order = np.argsort(first)
    places: dict[str, int] = {}
    lists = [
        [places.setdefault(label, len(places)) for label in labels_in(cell, title)]
        for cell in texts(cells.texts.take(host, codes[order]))
    ]
    if not places:
        raise InputError(f"{where} gives a group to no feature of the table: its cells are empty.")
    sizes = np.array([len(labels) for labels in lists])
    flat = np.array([place for labels in lists for place in labels], np.int64)
    kind_of = np.argsort(order)[kind_of]
    starts, sizes = host.offsets(sizes)[kind_of], sizes[kind_of]
    of_feature = np.full(len(cells.codes), -1)
    of_feature[features[sizes > 0]] = flat[starts[sizes > 0]]
    more = np.maximum(sizes - 1, 0)
    later = np.arange(more.sum()) + np.repeat(starts + 1 - host.offsets(more)[:-1], more)
    if more.any():
        exclusions.warn(
            f"{where} gives {np.count_nonzero(more):,} of {len(of_feature):,} features several "
            "labels. Each counts in full towards all of them, so the sums exceed a sample's total."
        )
    return Groups(
        list(places), of_feature, further=np.stack((features.repeat(more), flat[later]), 1)
    )


def _note_unknown(table: GivenTable, rows: NamedRows, exclusions: Exclusions) -> None:
    """Only beside a whole clustering is that odd: a table of abundances may be a selection."""
    if len(rows.unknown):
        genes = table.genes
        message = (
            f"{len(rows.unknown):,} of {len(rows.names):,} rows of {table.path} name no gene, "
            f"contig or group here: {some_of(rows.names.take(genes.host, rows.unknown[:4]))}"
        )
        (exclusions.warn if genes.contig_table or len(genes.representatives) else log.info)(message)


def _warn_of_namesakes(
    genes: Genes, rows: NamedRows, found: Labelled, exclusions: Exclusions
) -> None:
    """Binners number each assembly's bins from the start, so joined tables have several bin.1."""
    host, known, size = genes.host, genes.assemblies, len(genes.ids)
    if known is None:
        return
    firsts = rows.subjects[rows.subjects >= size] - size  # a gene of each contig that has a row
    firsts = firsts[found.of_gene[firsts] >= 0]
    assembly = known.of_contig[known.ids.find(contigs_of(host, genes.ids.take(host, firsts)))]
    pairs = np.unique(found.of_gene[firsts] * len(known.names) + assembly)
    spread = np.flatnonzero(np.bincount(pairs // len(known.names)) > 1)
    if bins := list(filter(NUMBERED_BIN.search, texts(found.texts.take(host, spread)))):
        exclusions.warn(
            f"{len(bins):,} bins ({some_of(bins)}) have contigs of several assemblies, and each is "
            "summed as one group. If the assemblies were binned one by one, these are different "
            "genomes: put the assembly's name in each bin's."
        )


def _warn_of_lost_members(genes: Genes, found: Labelled, exclusions: Exclusions) -> None:
    """A strain's bin keeps few reads where another strain gives most of the representatives."""
    own = found.of_gene[len(genes.features) :]
    lost = own[(own >= 0) & (own != found.of_feature[genes.representatives])]
    all_genes = np.bincount(found.of_gene[found.of_gene >= 0])
    losers = np.flatnonzero(2 * np.bincount(lost, minlength=len(all_genes)) > all_genes)
    if len(losers):
        exclusions.warn(
            f"{len(losers):,} groups ({some_of(found.texts.take(genes.host, losers[:4]))}) have "
            "most of their genes in clusters of another group, which gets those genes' reads. If "
            "they are strains of one species, give them one group."
        )
