"""Tables whose rows may hold one another: clades and their members, functions and their strata.

One level is chosen only where the program, or else the values, leave no doubt that they do.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from geneloom.errors import InputError
from geneloom.formats.delimited import key
from geneloom.formats.lookup import NameIndex, before
from geneloom.formats.names import as_bytes, texts
from geneloom.formats.tables.layouts import LINEAGE, RANK, ROOT, Layout, fits
from geneloom.formats.tables.options import RANKS, TableOptions
from geneloom.formats.tables.table import SparseTable
from geneloom.kernels import Device, Integers, Strings

TOLERANCE = 1e-3  # of a sum, for rounded values
SAMPLES_COMPARED = 64
MOST_EXCEPTIONS = 0.05  # of the clades, since rounding may put the smallest under their members
NEARLY_ALL = 0.8  # of the highest rank's total, which the next rank has if rows are nested
# A rank as lineages mark it, as Kraken's reports do, and as a word.
RANK_CODES = {code: rank for rank in RANKS[:-1] for code in (rank[0], rank)}
RANK_CODES |= {"superkingdom": "domain", "t": "strain", "s1": "strain", "strain": "strain"}
# By a lineage's length, which is also mothur's taxlevel.
LEVELS = dict(zip("1234567", (rank for rank in RANKS if rank != "kingdom"), strict=False))
# Kraken's codes where its database, such as UHGG's, gives no ranks.
BELOW_ROOT = {f"r{level}": rank for level, rank in LEVELS.items()}
IF_NESTED = "If a row holds the rows under it"


def _parents(lineages: list[tuple[str, ...]]) -> Integers:
    """For each row, that of the nearest clade above it, or -1."""
    row_of = {lineage: at for at, lineage in enumerate(lineages)}
    above = ((row_of.get(x[:n], -1) for n in range(len(x) - 1, 0, -1)) for x in lineages)
    return np.array([next((row for row in rows if row >= 0), -1) for rows in above])


def _compared(host: Device, table: SparseTable, parents: Integers) -> tuple[bool, bool]:
    """Whether the parents are no less than their children in each sample, and some their sums."""
    values = table.corner(host, len(parents), SAMPLES_COMPARED)
    clades, clade_of = np.unique(parents, return_inverse=True)
    held = np.zeros((len(clades), values.shape[1]))
    np.add.at(held, clade_of, values)
    own, held = values[clades[clades >= 0]], held[clades >= 0]
    slack = TOLERANCE * own.sum(axis=1)
    holds = (np.maximum(held - own, 0).sum(axis=1) > slack).mean() <= MOST_EXCEPTIONS
    return bool(holds), bool(holds and (np.abs(held - own).sum(axis=1) < slack).any())


def one_stratum_level(
    host: Device, blocks: Iterable[SparseTable], wanted: str | None, is_certain: bool
) -> Iterator[SparseTable]:
    """HUMAnN's community totals, or their strata; or all rows, if the table has not both."""
    level = None
    for block in filter(lambda block: len(block.features), blocks):
        wholes = before(host, block.features, b"|")
        strata = wholes.lengths < block.features.lengths
        if level is None:
            parents = np.where(strata, NameIndex(host, block.features).find(wholes), -1)
            if parents.max() >= 0 and not (is_certain or _compared(host, block, parents)[1]):
                doubt = "rows are named like HUMAnN's totals and strata, but do not add up"
                raise block.reading.in_doubt(doubt, "humann", IF_NESTED)
            levels = ["totals", "strata"] if parents.max() >= 0 else ["all"]
            level = block.reading.choose(levels, wanted)
        yield block if level == "all" else block.where(host, strata == (level == "strata"))


def with_lineages(table: SparseTable, name_title: str) -> SparseTable:
    """With a `taxonomy` made of its columns of ranks, if it has several and no such annotation."""
    columns = {name_title: table.features, **table.annotations}
    ranks = {RANK_CODES[key(t)]: texts(cells) for t, cells in columns.items() if fits(RANK, t)}
    if len(ranks) < 2 or "taxonomy" in map(key, columns):
        return table
    marked = ([f"{rank[0]}__{name}" for name in ranks[rank]] for rank in RANKS if rank in ranks)
    return _with_taxonomy(table, map("; ".join, zip(*marked, strict=True)))


def _with_taxonomy(table: SparseTable, lineages: Iterable[str]) -> SparseTable:
    taxonomy = Strings.of(map(as_bytes, lineages))
    return replace(table, annotations=table.annotations | {"taxonomy": taxonomy})


def one_rank_of_lineages(
    host: Device, table: SparseTable, layout: Layout, is_certain: bool, options: TableOptions
) -> SparseTable:
    """For features that are named by their lineages, which become their `taxonomy` too.

    The layout `is_certain` if its own titles or the user named it, and not just the rows' names.
    """
    names, is_claimed = texts(table.features), layout.nested and is_certain
    if is_claimed or any(fits(LINEAGE, name) for name in names):
        table = replace(table, annotations={"taxonomy": table.features} | table.annotations)
    lineages = [tuple(re.split(" ?[|;] ?", name.rstrip(";"))) for name in names]
    if (parents := _parents(lineages)).max() < 0:
        return table
    holds, has_sums = _compared(host, table, parents)
    # One row may equal another by chance, so most rows must be such clades or their members.
    are_most = 2 * len(np.union1d(parents[parents >= 0], np.flatnonzero(parents >= 0))) > len(names)
    if not ((has_sums and are_most) or (is_claimed and (holds or options.layout == layout.name))):
        top, listed = min(map(len, lineages)), set(lineages)
        is_tree = holds and all(len(x) == top or x[:-1] in listed for x in lineages)
        if is_claimed or has_sums or is_tree:
            doubt = "it has rows of clades and of their members, but few or none are sums"
            raise table.reading.in_doubt(doubt, "metaphlan", IF_NESTED)
        return table  # a clade's row has just the reads that could be placed no deeper
    if table.reading.layout == "general":
        table.reading.recognise(layout.name, told=False)
    ranks = list(map(_rank_of, lineages))
    for parent, rank in zip(parents.tolist(), ranks, strict=True):
        if parent >= 0 and ranks[parent] == rank:
            ranks[parent] = None
    return _one_rank(host, table, ranks, options.rank)


def _rank_of(lineage: tuple[str, ...]) -> str | None:
    """By its last name's mark, such as g__, or else by its length. A leading k__ is a domain."""
    mark = re.match("([a-z])__" if lineage[1:] else "([pcofgst])__", lineage[-1])
    depth = len(lineage) - fits(ROOT, lineage[0])
    return RANK_CODES.get(mark[1]) if mark else LEVELS.get(str(depth))


def one_rank_of_column(
    host: Device, table: SparseTable, title: str, layout: Layout, options: TableOptions
) -> SparseTable:
    """Rows are nested if the highest rank's total holds each other rank's, in every sample.

    Where a column has their lineages, each clade must hold its members too.
    """
    cells = [code.lower() for code in texts(table.annotations[title])]
    codes = LEVELS if key(title) == "taxlevel" else RANK_CODES
    ranks = list(map((BELOW_ROOT if codes.keys().isdisjoint(cells) else codes).get, cells))
    if any(ranks) and (layout.nested or len(set(ranks)) == 1):
        return _one_rank(host, table, ranks, options.rank)
    values, of_row = table.corner(host, len(ranks), SAMPLES_COMPARED), np.array(ranks)
    totals = [values[of_row == r].sum(axis=0) for r in RANKS if r in ranks and r != "kingdom"]
    if len(totals) < 2:
        return table
    names, given = texts(table.features), table.annotations.get("lineage", table.features)
    pairs = zip(texts(given), names, strict=True)
    lineages = [(*filter(None, x.removesuffix(name).split(";")), name) for x, name in pairs]
    parents = _parents([x if rank else () for x, rank in zip(lineages, ranks, strict=True)])
    holds = parents.max() < 0 or _compared(host, table, parents)[0]
    if holds and (np.array(totals[1:]) <= totals[0] * (1 + TOLERANCE)).all():
        if options.layout != layout.name and totals[1].sum() < NEARLY_ALL * totals[0].sum():
            doubt = "it has rows of several ranks, and the higher may or may not hold the lower"
            raise table.reading.in_doubt(doubt, layout.name, IF_NESTED)
        return _one_rank(host, table, ranks, options.rank)
    table.reading.note("no row holds another, so the taxa of every rank are features")
    if "lineage" not in table.annotations:
        return table
    # The rows' own ranks mark their names in the lineages, so that these can be summed by rank.
    marked = {n: f"{r[0]}__{n}" for n, r in zip(names, ranks, strict=True) if r and r != "strain"}
    return _with_taxonomy(table, ("; ".join(marked.get(n, n) for n in x) for x in lineages))


def _one_rank(
    host: Device, table: SparseTable, ranks: list[str | None], wanted: str | None
) -> SparseTable:
    """The usual rank is the species, or the deepest above it. One rank is summed to any above."""
    reading, present = table.reading, [rank for rank in RANKS if rank in ranks]
    if (
        wanted
        and wanted not in present
        and (present[1:] or wanted in RANKS[RANKS.index(present[0]) :])
    ):
        raise InputError(
            f"{reading.source} has no rows of the rank {wanted}. It has: {', '.join(present)}."
        )
    rank = wanted if wanted in present else sorted(present, key=lambda r: r != "strain")[-1]
    reading.rank = rank if wanted in (None, rank) else None
    if others := len(ranks) - ranks.count(rank):
        hint = " or ".join(other for other in present if other != rank)
        reading.note(
            f"the rank {rank} is read, and {others:,} rows of other ranks are left out"
            + f"; for another, give --rank {hint}" * bool(hint and not wanted)
        )
    return table.where(host, np.array(ranks) == rank)
