"""The config's sections, and its top level: a study's inputs, its extent and its hardware."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from geneloom.abundance.options import CountOptions, RichnessOptions
from geneloom.align.options import AlignOptions
from geneloom.amplicon.options import AmpliconOptions
from geneloom.cluster.options import ClusterOptions
from geneloom.demo.options import DemoOptions
from geneloom.errors import InputError
from geneloom.genes.options import GeneOptions
from geneloom.genomes.options import DereplicateOptions
from geneloom.mapping.options import SamOptions
from geneloom.network.options import NetworkOptions
from geneloom.options import Options, option
from geneloom.reads.options import ReadOptions
from geneloom.taxonomy.options import ClassifyOptions

STAGES = ("catalogue", "index", "abundance", "network", "report")
# Keys that name the user's files, and keys that never change a result.
INPUTS = ("samples", "genes", "contigs", "genomes", "catalogue", "table")
FILES = (
    *INPUTS,
    "quality",
    "further_tables",
    "host",
    "metadata",
    "groups",
    "annotations",
    "taxonomy",
)
HARDWARE = ("device", "threads", "memory_mb", "batch_size")
# Each section's defaults, where a study's differ from those of the engine alone.
SECTIONS: dict[str, Options] = {
    "coding": GeneOptions(),
    "cluster": ClusterOptions(coverage=0.9),
    "dereplicate": DereplicateOptions(),
    "reads": ReadOptions(),
    "align": AlignOptions(),
    "count": CountOptions(),
    "sam": SamOptions(sort=True),
    "amplicon": AmpliconOptions(),
    "classify": ClassifyOptions(),
    "abundance": RichnessOptions(),
    "network": NetworkOptions(),
    "demo": DemoOptions(),
}
SECTION_OF_PARAM = {"counting": "count"}  # Snakemake lets no param be called `count`
_DEFAULTS = json.loads(json.dumps({name: asdict(section) for name, section in SECTIONS.items()}))


def with_defaults(params: Mapping[str, Any]) -> dict[str, Any]:
    """A job's params, where each that holds keys of a section has gained the other keys."""
    defaults = {param: _DEFAULTS.get(SECTION_OF_PARAM.get(param, param)) for param in params}
    return {
        param: defaults[param] | value if defaults[param] and isinstance(value, dict) else value
        for param, value in params.items()
    }


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Options):
    study: str = option("shotgun", "the kind of reads", choices=("shotgun", "amplicon"))
    samples: str | None = option(
        None, "the sample sheet; a column `assembly` may stand for contigs"
    )
    genes: tuple[str, ...] = option((), "FASTA files of genes to cluster (shotgun)")
    contigs: tuple[str, ...] = option((), "FASTA files of contigs to call genes in (shotgun)")
    genomes: tuple[str, ...] = option(
        (), "folders or files of bins or genomes, to dereplicate and count reads on"
    )
    quality: str | None = option(None, "CheckM's or CheckM2's table of those genomes")
    catalogue: str | None = option(None, "a finished catalogue, to count reads on as it is")
    table: str | None = option(None, "a finished abundance table, to start at the network")
    further_tables: tuple[str, ...] = option(
        (), "more tables of the same samples, to join the network"
    )
    host: str | None = option(
        None, "a FASTA file of host or PhiX sequences whose reads are removed"
    )
    metadata: str | None = option(None, "a table of facts about samples; default: the sample sheet")
    groups: str | None = option(
        None, "a table of each feature's group; the groups become the nodes"
    )
    annotations: str | None = option(
        None, "a table of facts about features, for the nodes and for sum_by"
    )
    taxonomy: tuple[str, ...] = option(
        (),
        "a reference to name by: for amplicons, sequences with lineages; for shotgun reads, a "
        "folder of genomes and their lineages",
    )
    sum_by: tuple[str, ...] = option((), "columns of the annotations to sum the tables by")
    co_abundance: bool | None = option(
        None,
        "make nodes of co-abundant genes; default: for shotgun reads with no groups or genomes",
    )
    bam: bool = option(False, "keep each sample's alignments (shotgun)")
    until: str = option("report", "the last stage to run", choices=STAGES)
    out: str = option("results", "the folder of results")
    batch_size: int | None = option(
        None, "new samples to a job; default: 32, or 500 of amplicons", least=1, most=10_000
    )
    device: str = option("auto", "auto takes the GPU if one works", choices=("auto", "gpu", "cpu"))
    threads: int = option(16, "the most threads of one job", least=1, most=4096)
    memory_mb: int | None = option(
        None, "the device's memory budget; default: most of its memory", least=1
    )

    @property
    def is_demo(self) -> bool:
        return not any(getattr(self, key) for key in INPUTS)

    @property
    def starts_at_assemblies(self) -> bool:
        """Those of the sample sheet."""
        others = (getattr(self, key) for key in INPUTS if key != "samples")
        return self.study == "shotgun" and bool(self.samples) and not any(others)

    def reaches(self, stage: str) -> bool:
        return STAGES.index(self.until) >= STAGES.index(stage)

    def starting_at(self, folder: str) -> Self:
        """With its relative paths starting at `folder`."""

        def moved(paths: Any) -> Any:
            if isinstance(paths, list | tuple):
                return tuple(map(moved, paths))
            return paths and str(Path(folder, paths))

        return replace(self, **{key: moved(getattr(self, key)) for key in (*FILES, "out")})

    def __post_init__(self) -> None:
        super().__post_init__()
        if fault := self._contradiction():
            raise InputError(fault)

    def _contradiction(self) -> str | None:
        starts = [key for key in INPUTS if key != "samples" and getattr(self, key)]
        if len(starts) > 1:
            return f"{' and '.join(starts)} are each a place to start; give only one"
        if self.groups and self.co_abundance:
            return "groups and co_abundance each decide the nodes; give only one"
        if self.quality and not self.genomes:
            return "quality ranks genomes; give those too"
        if self.genomes and (self.groups or self.co_abundance or self.sum_by):
            return "groups, co_abundance and sum_by join genes; a study of genomes has none"
        if self.taxonomy and self.table:
            return "taxonomy names what a study finds in reads; for a table, give annotations"
        has_no_species = self.groups or self.co_abundance is False
        if self.taxonomy and self.study == "shotgun" and not self.genomes and has_no_species:
            return "taxonomy names genomes or species from co-abundance; else give annotations"
        if self.sum_by and (self.table or not self.annotations):
            return "sum_by sums a run's own tables: give samples and annotations, and no table"
        if self.table:
            return None if self.reaches("network") else "a table needs until: network or report"
        if self.study == "amplicon":
            if self.genes or self.contigs or self.genomes or self.bam or self.until == "index":
                return "genes, contigs, genomes, bam and an index belong to a shotgun study"
            return None if self.samples else "an amplicon study needs samples, a sample sheet"
        if self.is_demo:
            return None
        if not self.samples and self.reaches("abundance"):
            return "give samples, a sample sheet; or stop early with until: catalogue or index"
        return None
