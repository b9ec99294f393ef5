"""The matching rule in whole numbers."""

from dataclasses import dataclass
from typing import Self

from geneloom.cluster.options import MatchOptions

BILLION = 10**9


@dataclass(frozen=True)
class Rule:
    slack: int  # 1 - identity, in billionths
    coverage: int  # likewise
    strands: int

    @classmethod
    def of(cls, options: MatchOptions) -> Self:
        slack = BILLION - round(options.identity * BILLION)
        return cls(slack, round(options.coverage * BILLION), 2 if options.strand == "both" else 1)

    def edits(self, length: int) -> int:
        return length * self.slack // BILLION
