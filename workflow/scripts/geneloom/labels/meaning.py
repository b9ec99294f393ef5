"""Whether the labels of a column stand for genomes, taxa or functions. Their depths differ."""

import re
from collections.abc import Sequence
from enum import Enum

from geneloom.labels.text import MARKED_LINEAGE


class Meaning(Enum):
    GENOME = "genomes"  # a bin or a species: all of its genes have about one depth
    TAXON = "taxa"  # any number of genomes
    FUNCTION = "functions"  # each of its genes is one more copy


# Patterns for the words of a title.
FUNCTION_WORDS = re.compile(
    r"(?:ko|kegg|cog|og|nog|eggnog|go|ec|pfam|tigrfam|interpro|cazy|cazyme|amr|arg|aro|drug)s?"
    r"|(?:function|product|pathway|module|reaction|enzyme|protein|ortholog|resistance)\w*"
)
GENOME_WORDS = re.compile(r"(?:bin|mag|genome|strain|organism|species|msp|mgs|sgb|cag)s?")
TAXON_WORDS = re.compile(r"(?:super)?kingdom|phylum|genus|taxa|tax(?:on\w*|id)?|lineage|gtdb|lca")
# Proteins and drugs have these too.
AMBIGUOUS_RANKS = {"domain", "class", "order", "family", "classification"}
FUNCTION_ID = re.compile(
    r"(?:ko:)?K\d{5}|(?:ko|map|M|R)\d{5}|(?:ar)?[CK]OG\d+|PF\d{5}|TIGR\d{5}|IPR\d{6}|GO:\d+|ARO:\d+"
    r"|(?:EC:?)?\d\.\d+\.[\d-]+\.[\dn-]+|(?:GH|GT|PL|CE|CBM)\d+|UniRef\d+_"
)
TAXON_NAME = re.compile(r"[A-Z][a-z]+(?:aceae|ales|ota|etes|ia|bacteria)\b|Bacilli|Archaea|[a-z]__")


def meaning_by_name(title: str, labels: Sequence[str], functions: str = "") -> Meaning | None:
    """What a column's title and some of its labels say, if anything.

    `functions` is a pattern for the titles of functions, if the table's program has one.
    """
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower())

    def mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.match(label)) for label in labels) > len(labels)

    if (functions and re.fullmatch(functions, title)) or mostly(FUNCTION_ID):
        return Meaning.FUNCTION
    if any(map(GENOME_WORDS.fullmatch, words)):
        return Meaning.GENOME
    if any(map(TAXON_WORDS.fullmatch, words)) or mostly(MARKED_LINEAGE):
        return Meaning.TAXON
    if any(map(FUNCTION_WORDS.fullmatch, words)):
        return Meaning.FUNCTION
    is_rank = bool(AMBIGUOUS_RANKS & {*words}) and any(map(TAXON_NAME.match, labels))
    # IGC's phylum and genus are among the columns that its pattern leaves.
    return Meaning.TAXON if is_rank or (functions and title.startswith("column ")) else None
