"""When two genomes are one species."""

from dataclasses import dataclass

from geneloom.options import Options, option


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
