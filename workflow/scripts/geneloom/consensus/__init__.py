"""Long amplicon reads, no two of which need be equal, to true sequences. See docs/long-reads.md."""

from geneloom.consensus.finding import find_consensuses
from geneloom.consensus.matching import match_reads

__all__ = ["find_consensuses", "match_reads"]
