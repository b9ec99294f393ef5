"""What decides the groups of a table's features."""

from dataclasses import dataclass

from geneloom.options import Options, option


@dataclass(frozen=True, kw_only=True)
class GroupOptions(Options):
    group_column: str | None = option(
        None,
        "the column of groups, in the groups file (default: found there) or else in the table",
    )
    min_group_size: int = option(3, "leave out co-abundance groups of fewer genes", least=1)
    min_species_size: float = option(
        0.05,
        "leave out species with less than this share of the typical one's genes",
        least=0,
        most=1,
    )
    min_certainty: float = option(
        0.9, "a gene joins a species at this posterior probability or more", least=0.5, most=1
    )
