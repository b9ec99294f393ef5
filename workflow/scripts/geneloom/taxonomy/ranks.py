"""The ranks of lineages whose levels have no marks.

A level's place tells its rank only where the names agree: the codes of nomenclature fix the endings
of orders and families, and a species repeats its genus. Elsewhere only such names get a rank.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
DOMAIN, KINGDOM, PHYLUM, CLASS, ORDER, FAMILY, GENUS, SPECIES = range(len(RANKS))
USUAL = (DOMAIN, PHYLUM, CLASS, ORDER, FAMILY, GENUS, SPECIES)

PROKARYOTES = ("bacteria", "archaea")
KINGDOMS = ("fungi", "metazoa", "animalia", "viridiplantae", "plantae", "chromista", "protozoa")
DOMAINS = (*PROKARYOTES, "eukaryota", "eukarya", "viruses", *KINGDOMS)  # or what stands for them
PROKARYOTE_RANK = re.compile("(?P<phylum>.*ota)|(?P<order>.*ales)|(?P<family>.*aceae)")
EUKARYOTE_RANK = re.compile(
    f"(?P<kingdom>{'|'.join(KINGDOMS)}|chloroplastida)"
    "|(?P<phylum>.*mycota|annelida|apicomplexa|arthropoda|bryozoa|cercozoa|chlorophyta|chordata"
    "|ciliophora|cnidaria|echinodermata|mollusca|nematoda|platyhelminthes|porifera|rotifera"
    "|streptophyta|tardigrada)"
    "|(?P<class>.*mycetes|.*phyceae)|(?P<order>.*ales|.*iformes)|(?P<family>.*aceae|.*idae)"
)
# Ranks between the usual ones, by their endings and their neighbours': a subphylum, a subclass, a
# suborder, a superfamily, and a subfamily or tribe.
MINOR_RANK = re.compile(
    r";[^;]*mycotina(?=;)|;[^;]*idae(?=;[^;]*ales(?:;|$))|(?<=ales);[^;]*ineae(?=;|$)"
    r"|;[^;]*oidea(?=;[^;]*idae(?:;|$))|(?:(?<=idae)|(?<=aceae))(?:;[^;]*(?:inae|ini|eae))+(?=;)"
)
MINOR_ENDING = re.compile(r"(?:mycotina|idae|oidea|inae|ini|(?<!ac)eae)$")
# But no filler, such as "Bacillales_incertae_sedis", "Fungi sp." or mothur's "Chloroplast_ge".
BINOMIAL = re.compile(
    r"([A-Z][A-Za-z]+)[ _](?!(?:incertae|unclassified|bacterium|sp|ph|cl|or|fa|ge)(?![a-z]))"
    r"[a-z]+(?:[ _].*)?"
)
# PR2 gives every lineage the same levels, whatever its names' endings: 8 of them, or 9 since
# version 5. It fills a gap with the name above and "_X".
PR2_4 = ("alveolata", "stramenopiles", "rhizaria", "opisthokonta", "archaeplastida", "amoebozoa")
PR2_5 = ("tsar", "obazoa", "haptista", "cryptista", "crums")

LastLevel = Literal["genus", "organism"] | None  # what a reference says that each lineage ends in
Ranks = dict[int, int]  # by a level's place


def ranked(lineages: Sequence[list[str]], last: LastLevel = None) -> list[list[str] | None]:
    """For each of a file's lineages, a name or "" for each of RANKS; None if none can be told."""
    groups: dict[tuple[bool, bool], list[int]] = {}
    for number, names in enumerate(lineages):
        first = _plain(names[0]).partition(":")[0]
        groups.setdefault((first in DOMAINS, first in PROKARYOTES), []).append(number)
    pr2_levels = 0 if last else _pr2_levels(lineages)
    found: list[list[str] | None] = [None] * len(lineages)
    for (has_domain, is_prokaryote), numbers in groups.items():
        group = [lineages[number] for number in numbers]
        are_usual = is_prokaryote and any(n[3:4] and n[3].endswith("ales") for n in group)
        if pr2_levels and has_domain and not are_usual:
            named = [_as_pr2(names, pr2_levels) for names in group]
        else:
            named = _by_names(group, has_domain, is_prokaryote, last)
        for number, lineage in zip(numbers, named, strict=True):
            found[number] = lineage
    return found


def _plain(name: str) -> str:
    """Without NCBI's number, which MIDORI puts after each name."""
    return re.sub(r"_\d+$", "", name.lower()) if name[-1:].isdigit() else name.lower()


def _pr2_levels(lineages: Sequence[list[str]]) -> int:
    depth = max(map(len, lineages), default=0)
    seconds = {names[1].lower().partition(":")[0] for names in lineages if names[1:]}
    if depth > 9:
        return 0
    if not seconds.isdisjoint(PR2_5):
        return 9
    fillers = (name.endswith(("_X", "_XX")) for names in lineages for name in names[1:-1])
    return depth if depth >= 8 and (not seconds.isdisjoint(PR2_4) or any(fillers)) else 0


def _as_pr2(names: list[str], levels: int) -> list[str] | None:
    """Division and subdivision are joined as the phylum, as in PR2's own SINTAX release."""
    phylum = slice(PHYLUM, PHYLUM + levels - 7)
    return [*names[:PHYLUM], joined_divisions(names[phylum]), *names[phylum.stop :]]


def joined_divisions(names: Sequence[str]) -> str:
    return "-".join(name for name in names if name not in ("", "NA"))


def _by_names(
    group: list[list[str]], has_domain: bool, is_prokaryote: bool, last: LastLevel
) -> list[list[str] | None]:
    """Lineages that start alike. Most of them set the usual places, which others may break."""
    known = {name: _rank_of(name, is_prokaryote) for name in set().union(*group)}
    minor = set(filter(MINOR_ENDING.search, known))
    group = [
        n if minor.isdisjoint(n) else MINOR_RANK.sub("", ";".join(n)).split(";") for n in group
    ]
    if last == "organism":  # which may be the host's, or "uncultured bacterium"
        group = [n if _ends_in_species(n) else n[: max(len(n) - 1, 1)] for n in group]
    told = [_told_ranks(names, known, has_domain) for names in group]
    places = _usual_places(group, told, has_domain) if is_prokaryote or last != "organism" else {}
    fitting = [bool(places) and ranks.items() <= places.items() for ranks in told]
    seen: dict[str, int] = {}  # a name has the rank that it has in other lineages
    if not all(fitting):
        for names, own, fits in zip(group, told, fitting, strict=True):
            seen.update((names[at], r) for at, r in (places if fits else own).items() if names[at:])
    found: list[list[str] | None] = []
    for names, own, fits in zip(group, told, fitting, strict=True):
        if fits:
            ranks = places
        else:
            ranks = {at: seen[name] for at, name in enumerate(names) if name in seen} | own
            if is_prokaryote and places.get(1) == PHYLUM and PHYLUM not in ranks.values():
                ranks.setdefault(1, PHYLUM)
            for at in [at for at, rank in ranks.items() if rank == PHYLUM]:
                if ranks.get(at + 2) == ORDER:
                    ranks.setdefault(at + 1, CLASS)
            if ranks.get(len(names) - 2) == FAMILY and last != "organism":
                ranks.setdefault(len(names) - 1, GENUS)
        if last == "genus" and 1 < len(names) < len(USUAL) - 1:  # some ranks above it are missing
            ranks = {at: r for at, r in ranks.items() if r <= CLASS or at in own}
            ranks[len(names) - 1] = GENUS
        lineage = [""] * len(RANKS)
        for at, name in enumerate(names):
            if at in ranks:
                lineage[ranks[at]] = lineage[ranks[at]] or name
        is_told = fits or last or len(names) <= has_domain or any(lineage[PHYLUM:])
        found.append(lineage if is_told else None)
    return found


def _rank_of(name: str, is_prokaryote: bool) -> int | None:
    if (word := name.partition("_")[0]) != name and word in RANKS:
        return RANKS.index(word)  # MIDORI fills a missing order with "order_" and the family
    found = (PROKARYOTE_RANK if is_prokaryote else EUKARYOTE_RANK).fullmatch(_plain(name))
    return RANKS.index(found.lastgroup) if found and found.lastgroup else None


def _ends_in_species(names: list[str]) -> bool:
    """By its first word. SILVA has genera such as Escherichia-Shigella and Prevotella_9."""
    found = names[1:] and BINOMIAL.fullmatch(names[-1])
    return bool(found and (found[1] == names[-2] or found[1] in re.split("[-_ ]", names[-2])))


def _told_ranks(names: list[str], known: dict[str, int | None], has_domain: bool) -> Ranks:
    """Only the first name of each rank counts, since SILVA repeats a name at the ranks below it."""
    ranks, lowest = {0: DOMAIN} if has_domain else {}, DOMAIN
    for at, name in enumerate(names):
        if at not in ranks and (rank := known[name] or DOMAIN) > lowest:
            ranks[at] = lowest = rank
    end = len(names) - 1
    if end - 1 not in ranks and _ends_in_species(names):
        ranks |= {end - 1: GENUS, end: SPECIES}
    return ranks


def _usual_places(group: list[list[str]], told: list[Ranks], has_domain: bool) -> Ranks:
    """The run of ranks that fits most lineages; none if the names fit no run, or say nothing."""
    runs = [USUAL, tuple(range(len(RANKS)))]
    runs += [] if has_domain else [USUAL[start:] for start in range(1, len(USUAL))]
    telling = Counter(
        tuple(ranks.items())
        for names, ranks in zip(group, told, strict=True)
        if len(ranks) > has_domain and len(names) > 1
    )
    if not telling:
        depth = max(map(len, group))
        is_usual = depth == len(USUAL) or (has_domain and depth < len(USUAL))
        return dict(enumerate(USUAL)) if is_usual else {}
    votes = {
        run: sum(n for ranks, n in telling.items() if set(ranks) <= set(enumerate(run)))
        for run in runs
    }
    best = max(runs, key=votes.__getitem__)
    return dict(enumerate(best)) if 2 * votes[best] >= telling.total() else {}
