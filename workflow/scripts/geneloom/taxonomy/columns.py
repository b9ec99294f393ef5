"""A table's column of lineages."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.annotation_header import read_titles
from geneloom.formats.annotations import read_columns
from geneloom.formats.delimited import key
from geneloom.formats.lookup import NameIndex
from geneloom.formats.names import as_text, texts
from geneloom.kernels import Device, Integers, Strings
from geneloom.taxonomy.ranks import RANKS, joined_divisions

# As keys: QIIME 2's title, BIOM's, QIIME 1's, a plain one, and GTDB-Tk's.
TITLES = ("taxon", "taxonomy", "consensuslineage", "lineage", "classification")
MARK = re.compile(r"\A[a-z]__")


def lineage_title(titles: Iterable[str], wanted: str | None = None) -> str | None:
    """The title among `titles` that is `wanted`, or else a usual one for lineages."""
    by_key = {key(title): title for title in titles}
    return next((by_key[k] for k in ([key(wanted)] if wanted else TITLES) if k in by_key), None)


def rank_titles(titles: Iterable[str]) -> dict[str, list[str]]:
    """The columns of each rank, if there are several. PR2 has two for what we call the phylum."""
    by_key = {key(title).removeprefix("tax"): title for title in titles}  # DADA2's "tax.Genus"
    keys = {rank: [rank] for rank in RANKS}
    if "domain" not in by_key:
        keys["domain"] = ["kingdom" if "supergroup" in by_key else "superkingdom"]
    if "supergroup" in by_key:
        keys["kingdom"] = ["supergroup"]
    if "phylum" not in by_key:
        keys["phylum"] = ["division", "subdivision"]
    found = {rank: [by_key[k] for k in keys[rank] if k in by_key] for rank in RANKS}
    found = {rank: own for rank, own in found.items() if own}
    return found if len(found) > 1 else {}


def distinct(host: Device, cells: Strings) -> tuple[list[str], Integers]:
    """The different texts among `cells`, and which of them each cell has."""
    rows, numbers = np.unique(NameIndex(host, cells).firsts, return_inverse=True)
    return texts(cells.take(host, rows)), numbers


def read_lineage_column(
    path: StrPath, host: Device, names: Strings, title: str | None, *, required: bool
) -> tuple[list[str], Integers] | None:
    """The different lineages in a table, and which of them each of `names` has, or -1.

    They are in the column `title` or else in one with a usual title, or in a column for each rank.
    If they are `required`, the first column after the names is the last resort.
    """
    known = NameIndex(host, names)
    titles = read_titles(path, known)
    ranks = {} if title else rank_titles(titles)
    title = lineage_title(titles, title)
    if title is None and ranks:
        table = read_columns(path, host, known, [t for own in ranks.values() for t in own])
        lineages, of_row = joined_ranks(host, ranks, table.columns)
    elif title or required:
        table = read_columns(path, host, known, [title or 0])
        lineages, of_row = distinct(host, next(iter(table.columns.values())))
        if not title and not any(";" in text or "__" in text for text in lineages):
            raise InputError(
                f"{path} has no column of lineages. It needs ids and then a column called Taxon, "
                "such as d__Bacteria; p__Bacillota, or a column for each rank."
            )
    else:
        return None
    listed = NameIndex(host, table.names)
    if len(differing := np.flatnonzero(of_row != of_row[listed.firsts])) and required:
        name = as_text(table.names[int(differing[0])])
        raise InputError(f"{path} gives {name!r} two different lineages. Keep one row.")
    return lineages, np.append(of_row, -1)[listed.find(names)]


def joined_ranks(
    host: Device, ranks: Mapping[str, list[str]], columns: Mapping[str, Strings]
) -> tuple[list[str], Integers]:
    """As `distinct`, for the lineages in the columns that `rank_titles` gives."""
    numbers = np.zeros(1, np.int64)
    for title in (title for titles in ranks.values() for title in titles):
        firsts = NameIndex(host, columns[title]).firsts
        pairs = numbers * len(firsts) + firsts
        _, rows, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    levels = []
    for rank, titles in ranks.items():
        cells = zip(*(texts(columns[title].take(host, rows)) for title in titles), strict=True)
        mark = f"{rank[0]}__"
        levels.append([mark + MARK.sub("", joined_divisions(names)) for names in cells])
    return list(map("; ".join, zip(*levels, strict=True))), numbers
