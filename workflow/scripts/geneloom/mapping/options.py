"""How samples are mapped, and how their alignments are written."""

from dataclasses import dataclass, field
from pathlib import Path

from geneloom.abundance.options import TABLES, CountOptions
from geneloom.align.options import AlignOptions
from geneloom.files import StrPath
from geneloom.options import Options, option
from geneloom.reads.options import ReadOptions

PLATFORMS = ("illumina", "dnbseq", "element", "iontorrent", "singular", "ultima")


@dataclass(frozen=True, kw_only=True)
class SamOptions(Options):
    eqx: bool = option(False, "write = and X in each CIGAR, rather than M")
    sort: bool = option(False, "sort by position, and index a BAM file")
    platform: str = option("illumina", "the read group's platform", choices=PLATFORMS)


@dataclass(frozen=True, kw_only=True)
class MappingOptions:
    """The options of each step that a read passes."""

    reads: ReadOptions = field(default_factory=ReadOptions)
    align: AlignOptions = field(default_factory=AlignOptions)
    count: CountOptions = field(default_factory=CountOptions)
    sam: SamOptions = field(default_factory=SamOptions)
    window: int | None = None  # in map_samples, count on windows of about so many bases


@dataclass(frozen=True, kw_only=True)
class Outputs:
    alignments: StrPath | None = None  # .sam, .bam or "-"; {sample} stands for a sample's name
    counts: StrPath | None = None  # one table
    tables: StrPath | None = None  # a folder for all the tables
    depths: StrPath | None = None  # MetaBAT's table of contigs' depths

    @property
    def table_files(self) -> list[StrPath | None]:
        names = ("counts.biom", *(f"{table}.tsv" for table in TABLES))
        folder = {Path(self.tables, name) for name in names} if self.tables else set()
        return [self.counts, self.depths, *sorted(folder - {Path(self.counts or "")})]
