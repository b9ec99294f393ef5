"""What became of each sample's reads, and how many features they found."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from geneloom.files import StrPath
from geneloom.formats.names import texts
from geneloom.formats.sample_counts import IDENTITY_BINS, CountsFile
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.read import read_table
from geneloom.kernels import Device
from geneloom.report.rows import rows_of
from geneloom.report.treatments import Treatment

FEW_READS = 0.1  # of the median sample's counted reads
LOW_SHARE = 0.5  # of a sample's own reads: below it, most are lost
CATALOGUE_STEPS = ("merged", "filtered")
FAILED, FEW, MOST_LOST, BLANK = "failed", "few reads", "most lost", "blank"


@dataclass(frozen=True)
class Fate:
    samples: list[str]
    steps: list[str]
    left: list[list[int]]  # by sample, then by step
    kept: list[float | None]  # the percentage of the input that was counted
    rates: list[float | None]  # the percentage of the reads that came to be mapped, and were
    flags: list[str]  # FAILED, FEW, MOST_LOST, BLANK or ""
    identities: list[int]  # mapped reads of all samples, by whole percent; a pair is one read
    exact: list[float | None]  # the percentage of the mapped reads that have no difference
    # The steps that lose reads. The others only say which reads may enter the catalogue.
    chain: list[int]
    in_pairs: int  # the samples that are known to have pairs

    def flagged(self, flag: str) -> list[int]:
        """The worst first."""
        samples = (at for at, own in enumerate(self.flags) if own == flag)
        if flag == FAILED:
            return sorted(samples, key=lambda at: -self.left[at][0])
        if flag == FEW:
            return sorted(samples, key=lambda at: self.left[at][-1])
        return sorted(samples, key=lambda at: self.kept[at] or 0)

    def worst_step(self, samples: Sequence[int]) -> tuple[str, float]:
        """The step that lost most of these samples' reads, and its share of their input."""
        left = np.array(self.left)[list(samples)].sum(axis=0)[self.chain]
        losses = -np.diff(left, prepend=left[0])
        return self.steps[self.chain[losses.argmax()]], float(losses.max() / max(left[0], 1))


@dataclass(frozen=True)
class Richness:
    depth: int
    observed: list[int]
    rarefied: list[float | None]  # none for a sample with fewer counts than `depth`


def read_fate(
    path: Path,
    count_files: Sequence[StrPath],
    blanks: Collection[str],
    treatments: Sequence[Treatment],
    host: Device,
) -> Fate | None:
    """Few reads are no fault in the `blanks`."""
    if not path.exists():
        return None
    table = read_table(path, host, options=TableOptions(layout="plain"))
    samples, steps, values = texts(table.features), list(table.samples), table.values
    left = values.astype(np.int64).tolist()
    chain = [at for at, step in enumerate(steps) if not treatments or step not in CATALOGUE_STEPS]
    mapped = steps.index("aligned") if "aligned" in steps else len(steps) - 1
    offered = chain[max(0, chain.index(mapped) - 1)]
    rows = dict(zip(samples, left, strict=True))
    usual = median([row[-1] for name, row in rows.items() if name not in blanks] or [0])
    stored = {file.sample: file.identities for file in map(CountsFile, count_files)}
    identities = np.array([stored.get(name, np.zeros(IDENTITY_BINS, int)) for name in samples])
    # Each mate has an identity of its own, so a sample's mates share out its mapped pairs.
    mates = identities.sum(axis=1)
    weights, is_paired = values[:, mapped] / np.maximum(mates, 1), mates > values[:, mapped]
    if treatments:
        paired = {
            x for each in treatments if each.cells["layout"] == "paired" for x in each.samples
        }
        is_paired = np.array([name in paired for name in samples])
    elif "merged" in steps:  # only a pair can be lost there
        is_paired = values[:, steps.index("merged")] < values[:, steps.index("merged") - 1]
    running = np.cumsum(weights @ identities).round().astype(np.int64)
    return Fate(
        samples=samples,
        steps=steps,
        left=left,
        kept=[_ratio(100 * row[-1], row[0]) for row in left],
        rates=[_ratio(100 * row[mapped], row[offered]) for row in left],
        flags=[BLANK if x in blanks else _flag(row[0], row[-1], usual) for x, row in rows.items()],
        identities=np.diff(running, prepend=0).tolist(),
        exact=[_ratio(100 * reads[100], sum(reads)) for reads in identities.tolist()],
        chain=chain,
        in_pairs=int(is_paired.sum()),
    )


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 2) if whole else None


def _flag(given: int, counted: int, usual: float) -> str:
    if not counted:
        return FAILED
    return FEW if counted < FEW_READS * usual else MOST_LOST if counted < LOW_SHARE * given else ""


def read_richness(path: Path, samples: Sequence[str]) -> Richness | None:
    if not path.exists():
        return None
    titles, *rows = rows_of(path)
    columns = dict(zip(titles, zip(*rows, strict=True), strict=True))
    if len(rows) != len(samples):
        return None
    return Richness(
        depth=int(columns["rarefied_to"][0]),
        observed=list(map(int, columns["observed"])),
        rarefied=[None if cell == "NA" else float(cell) for cell in columns["rarefied"]],
    )
