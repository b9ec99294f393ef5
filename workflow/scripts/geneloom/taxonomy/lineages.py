"""Lineages as references and users' tables spell them, and as we write them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter

from geneloom.formats.delimited import plain_label
from geneloom.taxonomy.ranks import DOMAIN, KINGDOM, PHYLUM, RANKS, LastLevel, ranked

__all__ = ["KINGDOM", "RANKS"]

PLACES = {rank[0]: place for place, rank in enumerate(RANKS)}
MARKS = {rank: rank[0] for rank in RANKS} | {"superkingdom": "d"}
DOMAIN_MARKS = ("d", "k", "sk")  # the highest rank is the domain, however a reference marks it
UNASSIGNED = "Unassigned"
HOW_TO_MARK = (
    "has lineages whose ranks are not known. Mark each level with its rank, as in d__Eukaryota; "
    "p__Ciliophora; g__Paramecium, or give the lineages as a table with a column for each rank"
)

# A name for each of RANKS, or "" where there is none.
Lineage = tuple[str, ...]
NO_LINEAGE: Lineage = ("",) * len(RANKS)

# A rank's mark (g__, genus__, g:, g_, D_5__), the name, and a confidence or accession in brackets.
LEVEL = re.compile(
    rf"\s*(?:(?:D_\d+|([a-zA-Z]{{1,2}}|(?:super|sub)?(?:{'|'.join(RANKS)})))__"
    r"""|([a-z])(?::|_(?=[A-Z])))?[\s"]*(.*?)[\s"]*"""
    r"(?:\((?:[\d.]+|(?:RS_|GB_)?GC[AF]_[\d.]+)\))?\s*",
    re.DOTALL,
)
SINTAX = re.compile(r"\s*[a-z]:")
ROOT = re.compile(r"root(?:_1)?|cellular.organisms(?:_\d+)?", re.IGNORECASE)
# In MIDORI's RAW files, each level is its rank, its name and NCBI's number.
WORDED_LEVEL = re.compile(r"([a-z ]+(?:_(?:sub)?group)?)_(.+)_\d+")
PLACEHOLDER = re.compile(
    r"|_+|na|root|metagenome|(?:uncultured|unidentified|unclassified|unassigned|unknown)(?:[ _].*)?"
    r"|(?:.*[ _])?incertae[ _]sedis|.*[ _](?:unclassified|metagenome|sp\.?)",
    re.IGNORECASE | re.DOTALL,
)
ORGANELLES = {"plas": "chloroplast", "mito": "mitochondria"}  # PR2 writes Eukaryota:plas


def parse_lineages(texts: Iterable[str], last: LastLevel = None) -> tuple[list[Lineage], bool]:
    """The lineages of one file, and whether most of them have ranks. The others have no names."""
    lineages: list[Lineage] = []
    unmarked: dict[int, list[str]] = {}
    given = 0
    for at, levels in enumerate(map(_levels, texts)):
        given += bool(levels)
        if _needs_ranks(levels):
            unmarked[at] = [name for _, name in levels]
        lineages.append(NO_LINEAGE if at in unmarked else _trimmed(_by_mark(levels)))
    found = ranked([*unmarked.values()], last)
    for at, names in zip(unmarked, found, strict=True):
        lineages[at] = _trimmed(names or ())
    return lineages, 2 * found.count(None) <= given


def have_marked_domains(texts: Iterable[str]) -> bool:
    """Whether each starts with a domain's mark and name. If so, `parse_marked` can read any one
    of them without the others, and none is without a name."""
    firsts = map(_level, {text.partition(";")[0].partition(",")[0] for text in texts})
    return all(mark in DOMAIN_MARKS and not _is_placeholder(name) for mark, name in firsts)


def parse_marked(text: str) -> Lineage:
    return _trimmed(_by_mark(_levels(text)))


def _needs_ranks(levels: list[tuple[str, str]]) -> bool:
    marks, names = map(itemgetter(0), levels), map(itemgetter(1), levels)
    return not any(marks) and not all(map(_is_placeholder, names))


def _levels(text: str) -> list[tuple[str, str]]:
    """Each level's mark, or "", and its name."""
    if text.startswith("['"):  # a Python list, as tables made from BIOM files have it
        text = text.removeprefix("['").removesuffix("']").replace("', '", ";")
    text = plain_label(text).strip("; ")
    parts = text.split(
        ";" if ";" in text else "," if SINTAX.match(text) or "|" not in text else "|"
    )
    levels = list(map(_level, parts))
    if levels[1:2] == [("", "rootrank")]:  # RDP's release has each name's rank after it
        pairs = zip(levels[::2], levels[1::2], strict=False)
        return [(MARKS[rank], name) for (_, name), (_, rank) in pairs if rank in MARKS]
    while levels and not levels[-1][1]:
        levels.pop()
    while levels and ROOT.fullmatch(levels[0][1]):
        del levels[0]
    if levels and "_" in levels[0][1] and WORDED_LEVEL.fullmatch(levels[0][1]):
        worded = [found for _, name in levels if (found := WORDED_LEVEL.fullmatch(name))]
        if len(worded) == len(levels):
            return [(MARKS[found[1]], found[2]) for found in worded if found[1] in MARKS]
    return levels


@lru_cache(maxsize=1 << 18)
def _level(text: str) -> tuple[str, str]:
    found = LEVEL.fullmatch(text)
    assert found
    mark = (found[1] or found[2] or "").lower()
    return MARKS.get(mark, mark), found[3]


def _by_mark(levels: Sequence[tuple[str, str]]) -> list[str]:
    names = list(NO_LINEAGE)
    for number, (mark, name) in enumerate(levels):
        if number == 0 and mark in ("", *DOMAIN_MARKS):
            names[DOMAIN] = name
        elif mark in PLACES:
            names[PLACES[mark] or KINGDOM] = name
    return names


def _trimmed(names: Sequence[str]) -> Lineage:
    """Without the last ranks, if they only say that the taxon is not known."""
    depth = len(names)
    while depth and _is_placeholder(names[depth - 1]):
        depth -= 1
    return (*names[:depth], *NO_LINEAGE[depth:])


@lru_cache(maxsize=1 << 18)
def _is_placeholder(name: str) -> bool:
    return bool(PLACEHOLDER.fullmatch(name))


def down_to(lineage: Lineage, depth: int) -> Lineage:
    """The first `depth` ranks, as far as they name a taxon."""
    return _trimmed(lineage[:depth])


@lru_cache(maxsize=1 << 16)
def depth_of(lineage: Lineage) -> int:
    return max((place + 1 for place, name in enumerate(lineage) if name), default=0)


@lru_cache(maxsize=1 << 16)
def written(lineage: Lineage) -> str:
    """As QIIME 2 has it. A rank that is missing in between keeps its mark; a kingdom does not."""
    levels = enumerate(lineage[: depth_of(lineage)])
    marked = (f"{RANKS[place][0]}__{name}" for place, name in levels if name or place != KINGDOM)
    return "; ".join(marked) or UNASSIGNED


def short_name(text: str) -> str:
    """The lowest taxon of a written lineage, for a label."""
    *higher, (_, last) = _levels(text) or [("", "")]
    return f"{last} {higher[-1][1]}" if higher and last == "unclassified" else last


def holds(text: str, lineage: Lineage, taxon: str) -> bool:
    """Whether `taxon`, with or without its rank's mark, is a whole name in a parsed lineage.

    Its `text` also has the names that got no rank.
    """
    mark, wanted = _level(plain_label(taxon))
    place = PLACES.get(mark, DOMAIN)
    names = {lineage[place]} if place > KINGDOM else set(lineage)
    if place <= PHYLUM:
        names.update(lineage[PHYLUM].split("-"))
    if not mark:
        given = [name for _, name in _levels(text) if not _is_placeholder(name)]
        domain, _, organelle = lineage[DOMAIN].partition(":")
        names.update(given, (domain, ORGANELLES.get(organelle, ""), UNASSIGNED * (not given)))
    return bool(wanted) and _plain(wanted) in map(_plain, names)


def _plain(name: str) -> str:
    return name.casefold().replace("_", " ")
