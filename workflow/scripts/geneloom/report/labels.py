"""Short names for figures: the informative end of a lineage, or a feature's taxon and id."""

import re
from collections import Counter
from collections.abc import Sequence

from geneloom.taxonomy.lineages import RANKS, Lineage, depth_of, parse_lineages

LINEAGE = re.compile(r"\s*(?:[a-z]{1,2}|D_\d)__|(?:[^;]+;){2}[^;]")
SHOWN_RANKS = RANKS[RANKS.index("phylum") :]


def lineages_among(names: Sequence[str]) -> list[str]:
    """The names that are lineages, and "" for each other."""
    return [name if LINEAGE.match(name) else "" for name in names]


def taxon_at(lineage: Lineage, place: int) -> str:
    name = lineage[place].replace("_", " ")
    # Greengenes gives a species without its genus.
    is_epithet = RANKS[place] == "species" and name.islower() and " " not in name
    return f"{lineage[place - 1]} {name}".strip() if is_epithet else name


def lowest_taxa(lineages: Sequence[str]) -> list[str]:
    """The end of each lineage, or "" if it names nothing."""
    parsed = parse_lineages(lineages)[0]
    return [taxon_at(each, depth - 1) if (depth := depth_of(each)) else "" for each in parsed]


def labels_of(names: Sequence[str], lineages: Sequence[str] | None = None) -> list[str]:
    """A name that is a lineage becomes its end. Any other follows the end of its lineage."""
    own = lineages_among(names)
    texts = [mine or given for mine, given in zip(own, lineages or own, strict=True)]
    labels = []
    for name, mine, text, taxon in zip(names, own, texts, lowest_taxa(texts), strict=True):
        if not taxon:
            labels.append(name)
        elif not mine:
            labels.append(name if name.replace("_", " ") == taxon else f"{taxon} ({name})")
        else:
            labels.append(f"unclassified {taxon}" if text.endswith("__unclassified") else taxon)
    uses = Counter(labels)
    # Strains of one species differ only below the lowest rank.
    return [
        f"{label} ({re.split('[;|]', name)[-1].strip()})" if uses[label] > 1 else label
        for name, label in zip(names, labels, strict=True)
    ]
