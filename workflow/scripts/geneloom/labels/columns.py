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
from geneloom.kernels.strings import concatenated
from geneloom.labels.matching import GivenTable, NamedRows
from geneloom.labels.text import NO_LABEL, group_in, taxon_in


@dataclass(frozen=True)
class Cells:
    """Item i has `texts[codes[i]]`, or nothing at -1. Equal texts have equal codes."""

    texts: Strings
    codes: Integers

    @classmethod
    def of(cls, host: Device, cells: Strings) -> Self:
        index = NameIndex(host, cells)
        blanks = index.find(Strings.of(["", NO_LABEL]))
        return cls(cells, np.where(np.isin(index.firsts, blanks), -1, index.firsts))

    def changed(self, host: Device, change: Callable[[str], str]) -> Self:
        """With `change` applied to each distinct text."""
        used = np.unique(self.codes[self.codes >= 0])
        cells = map(change, texts(self.texts.take(host, used)))
        new = self.of(host, strings_of(cells))
        places = np.where(self.codes < 0, -1, np.searchsorted(used, self.codes))
        return replace(new, codes=codes_at(new.codes, places))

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


def labelled(
    table: GivenTable,
    rows: NamedRows,
    title: str,
    rank: str | None,
    groups: int = 0,
    *,
    are_groups: bool = False,
) -> Labelled:
    """The column `title` or, with `rank`, those taxa of its lineages."""
    genes = table.genes
    host, size, features = genes.host, len(genes.ids), len(genes.features)
    cells = Cells.of(host, rows.columns[title])
    if rank:
        cells = cells.changed(host, lambda lineage: taxon_in(lineage, rank))
    elif are_groups:
        cells = cells.changed(host, group_in)
    cells = _by_subject(table, rows, cells, 2 * size + groups)
    of_gene = or_else(cells.codes[:size], cells.codes[size + genes.contigs.firsts])
    voted = commonest(genes.representatives, of_gene[features:], features)
    return Labelled(
        cells.texts, of_gene, or_else(of_gene[:features], voted), cells.codes[2 * size :]
    )


def commonest(voter_of: Integers, codes: Integers, size: int) -> Integers:
    """For each of `size` items, its voters' commonest code; of equals, the earliest's."""
    voting = (codes >= 0) & (voter_of >= 0)
    width = int(codes.max(initial=0)) + 1
    ballots = voter_of[voting] * width + codes[voting]
    choices, earliest, votes = np.unique(ballots, return_index=True, return_counts=True)
    items, code = np.divmod(choices[np.lexsort((earliest, -votes, choices // width))], width)
    won = np.diff(items, prepend=-1) > 0
    winners = np.full(size, -1)
    winners[items[won]] = code[won]
    return winners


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


def codes_at(codes: Integers, places: Integers) -> Integers:
    """A place of -1 has the code -1."""
    return np.append(codes, -1)[places]


def or_else(codes: Integers, others: Integers) -> Integers:
    return np.where(codes < 0, others, codes)
