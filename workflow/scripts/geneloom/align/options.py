"""How reads are aligned."""

import math
from dataclasses import dataclass

from geneloom.errors import InputError
from geneloom.options import Options, option

LONGEST_READ = 1000
MOST_EDITS = 31
ERROR_RATE = 0.02


@dataclass(frozen=True, kw_only=True)
class AlignOptions(Options):
    end_to_end: bool = option(
        False, "align whole reads with the fewest edits, as bwa aln does, instead of clipping"
    )
    max_edits: int | None = option(
        None,
        "end to end: the most edits in a read; default: by the missed fraction",
        least=0,
        most=MOST_EDITS,
    )
    missed_fraction: float = option(
        0.04,
        "end to end: the share of reads with 2% errors that may have too many edits",
        least=0.0001,
        most=0.99,
    )
    min_score: int = option(
        30, "with clipping: the least score of an alignment", least=20, most=LONGEST_READ
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_edits is not None and not self.end_to_end:
            raise InputError("max_edits applies only to end-to-end alignment: set end_to_end too")

    def edit_budget(self, length: int) -> int:
        """The most edits that an end-to-end alignment of a read of `length` bases may have."""
        if self.max_edits is not None:
            return self.max_edits
        mean = length * ERROR_RATE
        edits, chance = 0, math.exp(-mean)
        beyond = 1 - chance
        while edits == 0 or beyond >= self.missed_fraction:
            edits += 1
            chance *= mean / edits
            beyond -= chance
        return min(edits, MOST_EDITS)
