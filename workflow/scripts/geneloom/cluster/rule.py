"""The matching rule in whole numbers."""

from dataclasses import dataclass, replace
from typing import Self

from geneloom.cluster.options import MatchOptions

BILLION = 10**9
SEEDED_BELOW = 0.94  # from here on the exact filter has its longest words, and is the faster


@dataclass(frozen=True)
class Rule:
    slack: int  # 1 - identity, in billionths
    coverage: int  # likewise
    strands: int
    seeded: bool

    @classmethod
    def of(cls, options: MatchOptions) -> Self:
        slack = BILLION - round(options.identity * BILLION)
        coverage, strands = round(options.coverage * BILLION), 2 if options.strand == "both" else 1
        return cls(slack, coverage, strands, options.seeded and options.identity < SEEDED_BELOW)

    def stricter(self) -> Self | None:
        """A rule with under half the edits, if its matches beat all others of this one."""
        applies = self.slack and self.coverage == BILLION and not self.seeded
        return replace(self, slack=self.slack * 4 // 9) if applies else None

    def edits(self, length: int) -> int:
        return length * self.slack // BILLION
