"""The control samples, and the contaminants that were left out for them."""

from dataclasses import dataclass
from heapq import nlargest
from pathlib import Path
from typing import Any

from geneloom.report.rows import records_of

MOST_CONTAMINANTS = 1000


@dataclass(frozen=True)
class Contaminant:
    name: str
    score: float
    blanks: int  # that have it
    samples: int
    percent_of_blanks: float
    percent_of_samples: float


@dataclass(frozen=True)
class Blanks:
    column: str  # of the metadata, which marks them
    blanks: list[str]
    mocks: list[str]
    batches: int
    count: int  # of the contaminants
    share_of_samples: float  # that they hold together, on average
    contaminants: list[Contaminant]  # those with the largest shares of the samples


def read_blanks(folder: Path, summary: dict[str, Any]) -> Blanks | None:
    told, path = summary.get("controls"), folder / "network.contaminants.tsv"
    if not told or not path.exists():
        return None
    listed = (
        Contaminant(
            name=row["feature"],
            score=float(row["score"]),
            blanks=int(row["blanks"]),
            samples=int(row["samples"]),
            percent_of_blanks=100 * float(row["share_of_blanks"]),
            percent_of_samples=100 * float(row["share_of_samples"]),
        )
        for row in records_of(path)
    )
    return Blanks(
        column=told["column"],
        blanks=told["blanks"],
        mocks=told["mocks"],
        batches=told["batches"],
        count=told["contaminants"],
        share_of_samples=told["share_of_samples"],
        contaminants=nlargest(MOST_CONTAMINANTS, listed, key=lambda x: x.percent_of_samples),
    )
