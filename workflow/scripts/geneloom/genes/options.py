"""How genes are called and translated."""

from dataclasses import dataclass
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.options import Options, option

CALLED = (".fa", ".contigs")  # what calling writes: the genes, and the ids of all the contigs
BACTERIAL_CODE = 11
# NCBI's translation tables, but for those in which a codon is both a stop and an amino acid.
GENETIC_CODES = (*range(1, 7), *range(9, 17), *range(21, 27), 29, 30, 32, 33)
# About ten CPU minutes of calling, so that a job outweighs its start and its wait in a queue.
BYTES_PER_PIECE = 200_000_000
MOST_PIECES = 200


@dataclass(frozen=True, kw_only=True)
class GeneOptions(Options):
    min_gene_length: int = option(
        100, "the fewest bases of a called gene, with its stop codon", least=30, most=100_000
    )
    genetic_code: int = option(
        BACTERIAL_CODE,
        "NCBI's translation table for given genes; with 11, those that read through TGA get 4",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.genetic_code not in GENETIC_CODES:
            raise InputError(
                f"genetic_code must be one of {', '.join(map(str, GENETIC_CODES))}, not "
                f"{self.genetic_code}"
            )


def pieces_of(assembly: StrPath) -> int:
    """How many jobs call the genes of an assembly."""
    return min(Path(assembly).stat().st_size // BYTES_PER_PIECE + 1, MOST_PIECES)
