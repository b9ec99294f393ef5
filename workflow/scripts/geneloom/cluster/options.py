"""What makes two sequences match, and the order in which they are clustered."""

from dataclasses import dataclass

from geneloom.errors import InputError
from geneloom.options import Options, option

LEAST_EXACT_IDENTITY = 0.8


@dataclass(frozen=True, kw_only=True)
class MatchOptions(Options):
    identity: float = option(
        0.95,
        "the least identity, 1 - edits / the shorter sequence's length; below 0.8 only if seeded",
        least=0.7,
        most=1,
    )
    coverage: float = option(
        1.0,
        "the least share of the shorter sequence that must align; below 1, one end may be clipped",
        least=0.01,
        most=1,
    )
    strand: str = option("both", "the strands that are compared", choices=("both", "forward"))
    seeded: bool = option(
        False,
        "align only pairs that share a spaced seed: far faster at an identity of 0.9 or less, but"
        " may miss a match",
    )

    def __post_init__(self) -> None:
        if not self.seeded and 0.7 <= self.identity < LEAST_EXACT_IDENTITY:
            raise InputError(
                f"identity must be from {LEAST_EXACT_IDENTITY} to 1 for the exact search, not "
                f"{self.identity}. Add --seeded (in a config, seeded: true) to go down to 0.7."
            )
        super().__post_init__()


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
