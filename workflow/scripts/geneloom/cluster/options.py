"""What makes two sequences match, and the order in which they are clustered."""

from dataclasses import dataclass

from geneloom.options import Options, option


@dataclass(frozen=True, kw_only=True)
class MatchOptions(Options):
    identity: float = option(
        0.95,
        "the shorter sequence must align inside the longer with at most (1 - identity) x its "
        "length in edits",
        least=0.8,
        most=1,
    )
    coverage: float = option(
        1.0,
        "the least share of the shorter sequence that must align; below 1, one end may be clipped",
        least=0.01,
        most=1,
    )
    strand: str = option("both", "the strands that are compared", choices=("both", "forward"))


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(MatchOptions):
    order: str = option(
        "length",
        "take the longest first, or the most abundant first by ;size=N in the header",
        choices=("length", "abundance"),
    )
    prefix_collisions: bool = option(
        False, "put its file's name before an id that several input files use, instead of stopping"
    )
