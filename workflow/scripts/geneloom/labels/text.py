"""The labels in a cell of a groups or annotations table. This imports no array library."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from geneloom.errors import InputError
from geneloom.formats.delimited import key, plain_label

NO_LABEL = "-"  # as eggNOG-mapper writes it
PLAIN_ID = re.compile(r"[A-Za-z_.:]*\d[\w.:]*", re.ASCII)  # one label as it stands, as K00001 is
RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")
GTDB_TITLE = "classification"
LINEAGE_TITLES = (GTDB_TITLE, "taxonomy", "taxon", "lineage")
LETTER_TITLES = ("cogcategory",)  # each letter of "EGP" is a category
MARKED_LINEAGE = re.compile(r"(?:[dk]|sk|D_0)__|[dk]:|.*[;,] ?[pcofgs]_")
HIGHER_TAXON = re.compile(
    r"Root|Bacteria|Archaea|Fungi|Viruses|cellular organisms"
    r"|[A-Z][a-z]+(?:ota|bacteria|etes|cutes|ales|aceae|idae|poda|zoa|data|alia)(?:_\w+)?"
)
BETWEEN_PHRASES = re.compile(r";(?=\S)|; (?=[A-Z])")  # but prose goes on in lower case
# The places of a chemical's groups, as in "1,4-beta-xylanase" or "N,N'-diacetylchitobiase".
LOCANT = (
    r"(?:\d+[A-Za-z]?|[A-Z][a-z]?\d{0,2}\+?|alpha|beta|gamma|cis|trans|[\u03b1-\u03c9])['\u2032]*"
)
COMMA_LIST_ITEM = re.compile(rf"(?:(?<![\w.:]){LOCANT}(?:,{LOCANT})+(?=[-)])|[^,])+")
BEST_AVERAGE = re.compile(r"(?<=\d{4})\*\Z")  # SqueezeMeta's mark on a KO or COG that is surer
BEFORE_ORTHOLOGOUS_GROUP = re.compile(r",(?=\w+@\d+\|)")  # eggNOG's end in a taxon's words
# Where SemiBin, MetaBAT, MaxBin and metaWRAP put the contigs that they did not bin.
NO_BIN = re.compile(r"-1|(\S*[._-])?(unbinned|tooshort|lowdepth|noclass)(\.\S+)?", re.IGNORECASE)


def labels_in(cell: str, title: str = "") -> list[str]:
    """Each line is a list of its own: the cell of another row, or an item of a program's list."""
    if PLAIN_ID.fullmatch(cell):  # only for speed: a column of UniRef ids has millions
        return [cell]
    title = key(title)
    lines = plain_label(cell).replace("!!!", "\n").split("\n")  # as anvi'o parts its functions
    labels = (BEST_AVERAGE.sub("", label) for line in lines for label in _listed(line, title))
    return [label for label in dict.fromkeys(labels) if label not in ("", NO_LABEL)]


def _listed(line: str, title: str) -> list[str]:
    """Commas and semicolons part ids, but not a lineage, a description or an enzyme's name."""
    if title in LETTER_TITLES and line.isalpha() and line.isupper():
        return list(line)
    if ("," not in line and ";" not in line) or MARKED_LINEAGE.match(line):
        return [line]
    lists = line.split(";")
    has_taxa = any(HIGHER_TAXON.fullmatch(part.strip()) for part in lists)
    if len(lists) > 1 and (title in LINEAGE_TITLES or has_taxa):
        return [line]
    items = [item.strip() for part in lists for item in COMMA_LIST_ITEM.findall(part)]
    are_words = not any(" " in item for item in items)
    # After a comma and a space, a word without a digit is prose, as in "Kinase, putative".
    if are_words and (", " not in line or all(re.search(r"\d|^$", item) for item in items)):
        return items
    phrases = [line] if title == "description" else BETWEEN_PHRASES.split(line)
    return [item for phrase in phrases for item in BEFORE_ORTHOLOGOUS_GROUP.split(phrase)]


def group_in(cell: str) -> str:
    return "" if cell == NO_LABEL or NO_BIN.fullmatch(cell) else cell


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
