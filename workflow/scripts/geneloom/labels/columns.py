"""A column of a user's table, carried over to the features and to their groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import strings_of, texts
from geneloom.formats.lookup import NameIndex
from geneloom.formats.names import as_text
from geneloom.kernels import Device, Integers, Strings
from geneloom.kernels.sort import sort_pairs
from geneloom.kernels.strings import concatenated
from geneloom.labels.matching import GivenTable, NamedRows
from geneloom.labels.text import taxon_in

KERNELS = "labels/columns.cpp"
# Of a group's features, for a label to describe the group. One hit among many genes names nothing.
LEAST_SUPPORT = 0.25


@dataclass(frozen=True)
class Cells:
    """Item i has `texts[codes[i]]`, or nothing at -1. Equal texts have equal codes."""

    texts: Strings
    codes: Integers

    @classmethod
    def of(cls, host: Device, cells: Strings) -> Self:
        index = NameIndex(host, cells)
        return cls(cells, np.where(cells.lengths > 0, index.firsts, -1))

    def changed(self, host: Device, change: Callable[[str], str]) -> Self:
        """With `change` applied to each distinct text."""
        is_used = np.zeros(len(self.texts) + 1, bool)
        is_used[self.codes] = True
        used = np.flatnonzero(is_used[:-1])
        cells = map(change, texts(self.texts.take(host, used)))
        new = self.of(host, strings_of(cells))
        new_code = np.full(len(is_used), -1)
        new_code[used] = new.codes
        return replace(new, codes=new_code[self.codes])

    def over(self, host: Device, other: "Cells") -> Self:
        """These, and those of `other` for the items that have none."""
        both = self.of(host, concatenated([self.texts, other.texts]))
        theirs = np.where(other.codes < 0, -1, other.codes + len(self.texts))
        return replace(both, codes=codes_at(both.codes, or_else(self.codes, theirs)))


@dataclass(frozen=True)
class Labelled:
    """Codes of one column's `texts`."""

    texts: Strings
    of_gene: Integers  # its own or its contig's, for each of Genes.ids
    of_feature: Integers  # as `of_gene`, or else its members' commonest
    of_group: Integers  # only where a row names the group


def cells_of(host: Device, column: Strings, rank: str | None = None) -> Cells:
    """A column or, with `rank`, those taxa of its lineages."""
    cells = Cells.of(host, column)
    return cells.changed(host, lambda lineage: taxon_in(lineage, rank)) if rank else cells


def labelled(table: GivenTable, rows: NamedRows, cells: Cells) -> Labelled:
    """Carries the `cells` of `rows` over to the genes, contigs and groups that those name."""
    genes = table.genes
    size, features = len(genes.ids), len(genes.features)
    cells = _by_subject(table, rows, cells, 2 * size + table.group_count)
    of_gene, of_contig = cells.codes[:size], cells.codes[size : 2 * size]
    if of_contig.max(initial=-1) >= 0:
        of_gene = or_else(of_gene, of_contig[genes.contigs.firsts])
    voted = commonest(genes.host, genes.representatives, of_gene[features:], features)
    return Labelled(
        cells.texts, of_gene, or_else(of_gene[:features], voted), cells.codes[2 * size :]
    )


def commonest(host: Device, owners: Integers, codes: Integers, size: int) -> Integers:
    """For each of `size` items, the commonest code among those that it owns; the first of equals.

    An owner or a code of -1 is none.
    """
    places = np.flatnonzero((codes >= 0) & (owners >= 0))
    width = int(codes.max(initial=0)) + 1
    votes, places = sort_pairs(host, owners[places] * width + codes[places], places)
    found = np.full(size, -1)
    host.load(KERNELS).commonest(1, votes, places, len(votes), width, found)
    return found


def consensus(host: Device, owners: Integers, codes: Integers, size: int) -> Integers:
    """As `commonest`, where that is most of the item's codes and `LEAST_SUPPORT` of all it owns."""
    found = commonest(host, owners, codes, size)
    owned, coded, agreeing = (
        np.bincount(some + 1, minlength=size + 1)[1:]
        for some in (owners, owners[codes >= 0], owners[codes == codes_at(found, owners)])
    )
    return np.where((2 * agreeing > coded) & (agreeing >= LEAST_SUPPORT * owned), found, -1)


def _by_subject(table: GivenTable, rows: NamedRows, cells: Cells, size: int) -> Cells:
    """A gene with several rows gets a line for each. A contig or a group must have one value."""
    said = np.flatnonzero((rows.subjects >= 0) & (cells.codes >= 0))
    subjects, codes = rows.subjects[said], cells.codes[said]
    of_subject = np.full(size, -1)
    of_subject[subjects] = codes
    differing = np.zeros(size, bool)
    differing[subjects[of_subject[subjects] != codes]] = True
    lines: dict[int, dict[bytes, None]] = {}
    for row in said[differing[subjects]].tolist():
        subject = int(rows.subjects[row])
        values = lines.setdefault(subject, {})
        values[cells.texts[cells.codes[row]]] = None
        if len(values) > 1 and subject >= len(table.genes.ids):
            both = " and ".join(repr(as_text(value)) for value in values)
            raise InputError(
                f"{table.path} gives {as_text(rows.names[row])!r} both {both}. Keep one row."
            )
    if not lines:
        return Cells(cells.texts, of_subject)
    joined = Cells.of(table.genes.host, Strings.of(map(b"\n".join, lines.values())))
    of_subject[list(lines)] = len(cells.texts) + joined.codes
    return Cells(concatenated([cells.texts, joined.texts]), of_subject)


def by_first_use(codes: Integers) -> tuple[Integers, Integers]:
    """The distinct `codes` in the order of their first items, and each item's place among those."""
    first = np.full(codes.max(initial=-1) + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    distinct = codes[np.sort(first[first < len(codes)])]
    place = np.empty_like(first)
    place[distinct] = np.arange(len(distinct))
    return distinct, place[codes]


def codes_at(codes: Integers, places: Integers) -> Integers:
    """A place of -1 has the code -1."""
    return np.append(codes, -1)[places]


def or_else(codes: Integers, others: Integers) -> Integers:
    return np.where(codes < 0, others, codes)
