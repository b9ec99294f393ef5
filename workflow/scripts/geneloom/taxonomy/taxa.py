"""A table's features by taxon: their lineages, those to leave out, and their sums by rank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.fastx.sequences import read_lengths
from geneloom.formats.names import as_bytes
from geneloom.kernels import Device, Integers, Strings
from geneloom.taxonomy.columns import (
    distinct,
    joined_ranks,
    lineage_title,
    rank_titles,
    read_lineage_column,
)
from geneloom.taxonomy.lineages import (
    HOW_TO_MARK,
    NO_LINEAGE,
    RANKS,
    UNASSIGNED,
    Lineage,
    depth_of,
    down_to,
    holds,
    parse_lineages,
    written,
)
from geneloom.taxonomy.options import TaxonOptions


@dataclass(frozen=True)
class Taxa:
    source: str
    given: list[str]  # the different lineages, as their file has them; the last is ""
    of_feature: Integers
    excluded: Sequence[str]

    def lineage(self, row: int) -> str:
        return self.given[self.of_feature[row]]

    def texts(self, host: Device) -> Strings:
        """Each feature's lineage, as we write it; or as it was given, if its ranks are unknown."""
        lineages = map(written, self._lineages) if self._parsed[1] else self.given
        return Strings.of(as_bytes(x or UNASSIGNED) for x in lineages).take(host, self.of_feature)

    @cached_property
    def left_out(self) -> dict[str, Integers]:
        """The rows of the excluded taxa, by the reason to list them with."""
        found, kept = {}, np.ones(len(self.given), bool)
        pairs = list(zip(self.given, self._lineages, strict=True))
        for taxon in self.excluded:
            within = kept & np.array([holds(*pair, taxon) for pair in pairs])
            kept &= ~within
            if len(rows := np.flatnonzero(within[self.of_feature])):
                found[f"its lineage has {taxon} (exclude_taxa)"] = rows
        return found

    def at_rank(self, rank: str) -> tuple[list[str], Integers]:
        """The taxa of a rank in the order of their first features, and each feature's, or -1.

        Features that are not named that far down are summed under the lowest name they have.
        """
        if rank not in RANKS:
            raise InputError(f"lineages are summed by {', '.join(RANKS)}, not by {rank}")
        if not self._parsed[1]:
            raise InputError(f"{self.source} {HOW_TO_MARK}.")
        kept = np.ones(len(self.of_feature), bool)
        for rows in self.left_out.values():
            kept[rows] = False
        used, firsts = np.unique(self.of_feature[kept], return_index=True)
        places: dict[str, int] = {}
        groups = np.full(len(self.given), -1)
        for number in used[np.argsort(firsts)].tolist():
            name = _name_at(self._lineages[number], RANKS.index(rank))
            groups[number] = places.setdefault(name, len(places))
        return list(places), groups[self.of_feature]

    def shared(self, rows: Integers) -> str:
        """The lineage that all of these features have, of those that have one; or ""."""
        own = {self._lineages[number] for number in np.unique(self.of_feature[rows]).tolist()}
        names = map(set, zip(*(own - {NO_LINEAGE}), strict=True))
        common = tuple(name.pop() for name in takewhile(lambda name: len(name) == 1, names))
        return written(down_to(common, len(common))) if any(common) else ""

    @cached_property
    def _parsed(self) -> tuple[list[Lineage], bool]:
        return parse_lineages(self.given)

    @property
    def _lineages(self) -> list[Lineage]:
        return self._parsed[0]


def _name_at(lineage: Lineage, place: int) -> str:
    known = down_to(lineage, place + 1)
    unresolved = 0 < depth_of(known) <= place
    return written(known) + f"; {RANKS[place][0]}__unclassified" * unresolved


def feature_taxa(
    host: Device,
    features: Strings,
    taxonomy: StrPath | None,
    annotations: StrPath | None,
    own_notes: Mapping[str, Strings],
    options: TaxonOptions,
    rank: str | None = None,
) -> Taxa | None:
    """Lineages from the table `taxonomy`, or else a column of `annotations` or of `own_notes`.

    `options.lineage_column` asks for such a column. Finding none is a fault only if that or a
    `rank` is given.
    """
    wanted, found, source = options.lineage_column, None, taxonomy
    if taxonomy:
        found = read_lineage_column(taxonomy, host, features, wanted, required=not wanted)
        if found and len(features) and (found[1] < 0).all():
            raise InputError(
                f"{taxonomy} has a lineage for no feature of the table. Its first column must "
                f"hold the table's names, such as {features[0].decode(errors='replace')!r}."
            )
    if not found and (source := annotations):
        found = read_lineage_column(source, host, features, wanted, required=False)
    if (not found or (found[1] < 0).all()) and (title := lineage_title(own_notes, wanted)):
        found, source = distinct(host, own_notes[title]), f"the column {title!r}"
    elif not found and not wanted and (ranks := rank_titles(own_notes)):
        found, source = joined_ranks(host, ranks, own_notes), "the table's columns of ranks"
    if found and (found[1] >= 0).any():
        texts, numbers = found
        return Taxa(str(source), [*texts, ""], numbers % (len(texts) + 1), options.exclude_taxa)
    if wanted:
        raise InputError(
            f"neither the table nor its annotations give its features a column {wanted!r} "
            "(--lineage-column)."
        )
    if rank:
        raise InputError(
            f"summing by {rank} needs each feature's lineage. Give a taxonomy, or name the column "
            "of the table or of its annotations that holds them: --lineage-column TITLE"
        )
    return None


def written_lineages(catalogue: StrPath, taxonomy: StrPath, host: Device) -> Strings:
    """The lineage of each of a catalogue's sequences, for a BIOM file."""
    ids, _ = read_lengths(catalogue, host)
    taxa = feature_taxa(host, ids, taxonomy, None, {}, TaxonOptions())
    return taxa.texts(host) if taxa else Strings.of([])
