"""What decides the search for a skeleton."""

from dataclasses import dataclass
from typing import Self

from geneloom.options import Options, option


@dataclass(frozen=True, kw_only=True)
class SkeletonOptions(Options):
    """The search alone."""

    alpha: float = option(0.01, "an edge goes when a test's p is above this", least=1e-300, most=1)
    fdr: float = option(
        0.05,
        "the Benjamini-Hochberg rate that decides level 0; with 0, alpha decides it",
        least=0,
        most=1,
    )
    max_level: int | None = option(
        None,
        "the largest set to condition on; default: no limit, or with the latent transform 2 or "
        "more, by the number of samples",
        least=0,
    )
    max_tests: int = option(
        3 * 10**11,
        "stop the search, with the graph so far, before this many tests",
        least=0,
        most=2**60,
    )

    def in_effect(self) -> Self:
        return self
