"""When two genomes are one species, how reads are counted on them, and the files of results."""

from dataclasses import dataclass

from geneloom.options import Options, option

WINDOW = 5000  # bases; reads are counted in windows of each contig
# Reads of another strain are further from a representative than from their own assembly's genes.
MIN_IDENTITY = 0.93

CLUSTERS, SUMMARY, COPIES = "clusters.tsv", "representatives.tsv", "representatives"
DECIMALS = {"counts": 2, "depth": 4, "relative": 8, "covered": 4}  # of each table's measure
SUMMED = ("counts", "depth", "relative")  # by taxon


@dataclass(frozen=True, kw_only=True)
class DereplicateOptions(Options):
    ani: float = option(
        0.95,
        "the least average nucleotide identity between a genome and its representative",
        least=0.85,
        most=1,
    )

    def __post_init__(self) -> None:
        if 85 <= self.ani <= 100:  # other tools take percentages
            object.__setattr__(self, "ani", self.ani / 100)
        super().__post_init__()
