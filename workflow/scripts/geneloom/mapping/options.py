"""How alignments are written."""

from dataclasses import dataclass

from geneloom.options import Options, option

PLATFORMS = ("illumina", "dnbseq", "element", "iontorrent", "singular", "ultima")


@dataclass(frozen=True, kw_only=True)
class SamOptions(Options):
    eqx: bool = option(False, "write = and X in each CIGAR, rather than M")
    sort: bool = option(False, "sort by position, and index a BAM file")
    platform: str = option("illumina", "the read group's platform", choices=PLATFORMS)
