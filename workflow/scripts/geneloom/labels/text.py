"""The labels in a cell of a groups or annotations table. This imports no array library."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from geneloom.errors import InputError
from geneloom.formats.delimited import key

NO_LABEL = "-"  # as eggNOG-mapper writes it
RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")
GTDB_TITLE = "classification"
LINEAGE_TITLES = (GTDB_TITLE, "taxonomy", "taxon", "lineage")
LETTER_TITLES = ("cogcategory",)  # each letter of "EGP" is a category
TIGHT_LIST = re.compile(r"(?![dk](?:__|:))\S*")  # but no lineage, such as "d:Bacteria,p:Bacillota"
LIST_OF_IDS = re.compile(r"(?:[^\s,\d]*\d[^\s,]*+\s*+(?:,\s*+|\Z))+")
BEFORE_ORTHOLOGOUS_GROUP = re.compile(r",(?=\w+@\d+\|)")  # eggNOG's end in a taxon's words
# Where SemiBin, MetaBAT, MaxBin and metaWRAP put the contigs that they did not bin.
NO_BIN = re.compile(r"-1|(\S*[._-])?(unbinned|tooshort|lowdepth|noclass)(\.\S+)?", re.IGNORECASE)


def labels_in(cell: str, title: str = "") -> list[str]:
    """Commas part the labels of "ko:K1,ko:K2" and "K1, K2", but not the words of a description.

    Each line is the cell of a row of its own.
    """
    labels: list[str] = []
    for line in cell.split("\n"):
        if line.isalpha() and line.isupper() and key(title) in LETTER_TITLES:
            labels += line
        elif "," in line and (TIGHT_LIST.fullmatch(line) or LIST_OF_IDS.fullmatch(line)):
            labels += map(str.strip, line.split(","))
        else:
            labels += BEFORE_ORTHOLOGOUS_GROUP.split(line)
    return [label for label in dict.fromkeys(labels) if label not in ("", NO_LABEL)]


def group_in(cell: str) -> str:
    return "" if NO_BIN.fullmatch(cell) else cell


def taxon_in(lineage: str, rank: str) -> str:
    """The name after "g__", for a genus; empty if the lineage has none."""
    found = re.search(
        rf"(?:\A|[;|])\s*{'[dk]' if rank == 'domain' else rank[0]}__([^;|]*)", lineage
    )
    return found[1].strip() if found else ""


def column_for(title: str, titles: Sequence[str], source: object) -> tuple[str, str | None]:
    """The column of that title, in any letter case; or a column of lineages, and a rank of them."""
    alike = [other for other in titles if key(other) == key(title)]
    if title in titles or len(alike) == 1:
        return title if title in titles else alike[0], None
    lineages = [other for other in titles if key(other) in LINEAGE_TITLES]
    if lineages and key(title) in RANKS:
        return lineages[0], key(title)
    near = get_close_matches(title, titles, 1)
    hint = f"Is it {near[0]!r}?" if near else f"It has: {', '.join(titles) or 'none'}."
    raise InputError(f"{source} has no column {title!r}. {hint}")
