"""Which alignments count, and which tables are made of them."""

from dataclasses import dataclass

from geneloom.formats.names import FILE_NAME
from geneloom.options import Options, option

DECIMALS = {"counts": 2, "per_kilobase": 4, "tpm": 4, "depth": 4, "covered": 4, "whole_counts": 0}
MEASURES = tuple(DECIMALS)
TABLES = (*MEASURES, "read_fate", "richness")


@dataclass(frozen=True, kw_only=True)
class CountOptions(Options):
    min_identity: float = option(
        0.95, "the least identity of a counted read; in a study of genomes, 0.93", least=0, most=1
    )
    min_aligned: int = option(45, "the fewest aligned bases of a counted read", least=0, most=1000)
    min_aligned_fraction: float = option(
        0.0, "the least share of a counted read's bases that are aligned", least=0, most=1
    )
    per_mate: bool = option(False, "count each mate on its own, rather than each fragment once")
    ties: str = option(
        "proportional",
        "a read that fits several sequences is shared by their unique counts, shared evenly, or "
        "left out",
        choices=("proportional", "even", "unique"),
    )


@dataclass(frozen=True, kw_only=True)
class RichnessOptions(Options):
    richness_depth: int | None = option(
        None,
        "the counts at which richness is compared; default: the smallest sample's, failed ones "
        "aside",
        least=1,
    )


def folder_of(column: str) -> str:
    """Where the sums by a column of annotations lie, beside the tables."""
    return FILE_NAME.encode(f"by_{column}")
