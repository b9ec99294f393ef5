"""A study's representative genomes, with their names and where they are present."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geneloom.files import StrPath
from geneloom.formats.names import texts
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.read import read_sparse
from geneloom.kernels import Device
from geneloom.report.labels import lowest_taxa
from geneloom.report.rows import records_of

MOST_GENOMES = 5000


@dataclass(frozen=True)
class Genome:
    name: str
    taxon: str | None
    ani: float | None  # to the reference that named it
    members: int
    length: int
    completeness: float | None
    contamination: float | None
    present: int | None  # samples
    percent: float | None  # of the mean sample


@dataclass(frozen=True)
class Genomes:
    given: int
    representatives: int
    has_quality: bool
    present: int | None  # those in some sample
    named: int
    absences: int  # pairs of a sample and a genome that drew its reads, but was judged absent
    listed: list[Genome]  # the most abundant


def read_genomes(
    folder: Path, taxonomy: StrPath | None, has_reads: bool, host: Device
) -> Genomes | None:
    if not (folder / "genomes/representatives.tsv").exists():
        return None
    tables = folder / "abundance/genomes"
    seen = _presence(tables / "relative.tsv", host) if has_reads else {}
    names = {row["Feature ID"]: row for row in records_of(Path(taxonomy))} if taxonomy else {}
    taxa = dict(zip(names, lowest_taxa([row["Taxon"] for row in names.values()]), strict=True))
    genomes = [
        Genome(
            row["genome"],
            taxa.get(row["genome"]) or None,
            _number(names.get(row["genome"], {}).get("ANI")),
            int(row["members"]),
            int(row["length"]),
            _number(row["completeness"]),
            _number(row["contamination"]),
            *seen.get(row["genome"], (None, None)),
        )
        for row in records_of(folder / "genomes/representatives.tsv")
    ]
    return Genomes(
        given=sum(genome.members for genome in genomes),
        representatives=len(genomes),
        has_quality=any(genome.completeness is not None for genome in genomes),
        present=sum(bool(genome.present) for genome in genomes) if has_reads else None,
        named=sum(bool(genome.taxon) for genome in genomes),
        absences=(tables / "absent.tsv").read_bytes().count(b"\n") - 1 if has_reads else 0,
        listed=sorted(genomes, key=lambda genome: -(genome.percent or 0))[:MOST_GENOMES],
    )


def _presence(path: Path, host: Device) -> dict[str, tuple[int, float]]:
    """For each genome, the samples that have it and its mean percentage."""
    table = read_sparse(path, host, TableOptions(layout="plain"))
    present = np.diff(table.rows.starts)
    sums = np.bincount(np.arange(len(present)).repeat(present), table.rows.values, len(present))
    percents = (100 * sums / len(table.samples)).round(4).tolist()
    return dict(
        zip(texts(table.features), zip(present.tolist(), percents, strict=True), strict=True)
    )


def _number(cell: str | None) -> float | None:
    return float(cell) if cell else None
