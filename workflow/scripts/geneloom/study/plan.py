"""What a run will do, worked out from its config and sample sheet before any job."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from geneloom.bundle import PACKAGE
from geneloom.demo import options as demo
from geneloom.errors import InputError
from geneloom.files import refuse_overwriting
from geneloom.formats.records import Sample
from geneloom.formats.sheet import read_sheet
from geneloom.formats.tables.parts import part_files
from geneloom.labels.precheck import check_table
from geneloom.study.assemblies import plan_assemblies
from geneloom.study.batches import plan_batches, sample_file
from geneloom.study.checks import check_files, check_metadata
from geneloom.study.config import SECTIONS, read_config
from geneloom.study.options import FILES, HARDWARE
from geneloom.study.receipts import Recipe
from geneloom.study.stages import STAGES
from geneloom.study.stages.record import Job, Stage, listed, outputs_of
from geneloom.taxonomy.formats import check_references

BATCH_SIZES = {"shotgun": 32, "amplicon": 500}


class Plan:
    """Paths are strings, as Snakemake takes them, and start at its working folder.

    With `start`, the config's relative paths start at that folder instead.
    """

    def __init__(
        self, config: Mapping[str, Any], sheet_schema: Mapping[str, Any], start: str = ""
    ) -> None:
        checked = read_config(config)
        self.top = top = checked.top.starting_at(start) if start else checked.top
        self.options = checked.sections
        self.genes, self.sheet = list(top.genes), top.samples
        self.catalogue = self.path("catalogue/catalogue.fa")
        self.table = top.table or self.path("abundance/counts.tsv")
        self.given = [path for key in FILES for path in listed(getattr(top, key))]

        samples: Iterable[Sample] = ()
        of_samples: Mapping[str, Path] = {}
        is_amplicon = top.study == "amplicon"
        reads_count = not top.table and (is_amplicon or top.reaches("abundance"))
        if top.is_demo:
            folder = Path(self.path("demo"))
            self.genes, self.sheet = [str(folder / demo.GENES)], str(folder / demo.SHEET)
            samples = demo.demo_samples(folder, demo.DemoOptions(**self.options["demo"]))
        elif top.samples and (reads_count or top.starts_at_assemblies):
            sheet = read_sheet(top.samples, sheet_schema, assemblies=top.starts_at_assemblies)
            samples, of_samples = sheet.samples if reads_count else (), sheet.assemblies
        if top.starts_at_assemblies and not of_samples:
            raise InputError(
                "a shotgun study needs one of genes, contigs or catalogue, or a column `assembly` "
                "in its sample sheet"
            )
        self.samples = {sample.name: sample for sample in samples}
        size = top.batch_size or BATCH_SIZES[top.study]
        self.batches = plan_batches(Path(self.path("batches")), [*self.samples], size)
        self.counted_batches = self.batches if top.reaches("abundance") else {}
        pooled = self.counted_batches if top.catalogue else self.batches
        self.amplicon_batches = pooled if is_amplicon else {}
        self.parts = (
            [*map(str, part_files(top.table))] if top.table and Path(top.table).is_file() else []
        )
        self.given += self.parts + self.read_files(self.batches) * (not top.is_demo)
        self.given += dict.fromkeys(map(str, of_samples.values()))
        self.all_metadata = [*listed(self.sheet), *listed(top.metadata)]
        check_files(self.given)
        self.assemblies = plan_assemblies(top.contigs, of_samples)
        if self.assemblies:
            self.genes = [self.path("genes/genes.fa")]
        self.members = self.path("catalogue/catalogue.tsv") if self.genes else None
        self.taxonomy = self.path("catalogue/taxonomy.tsv") if top.taxonomy else None
        # An amplicon study's tables of features may be keyed by sequence or MD5.
        self.joined = {
            role: self.path(f"catalogue/joined/{role}.tsv")
            for role in ("groups", "annotations")
            if is_amplicon and self.counted_batches and getattr(top, role)
        }
        self.groups = self.joined.get("groups", top.groups)
        self.annotations = self.joined.get("annotations", top.annotations)
        self.co_abundance = top.co_abundance
        if top.co_abundance is None:
            self.co_abundance = top.study == "shotgun" and not (top.table or top.groups)

        self.jobs: dict[str, list[Job]] = {}  # by stage, of those that this run has
        self.recipes: dict[str, Recipe] = {}  # by the job's log
        self._makers: dict[str, str] = {}
        for stage in STAGES.values():
            for job in stage.jobs(self):
                self._add(stage, job)
        written = [path for recipe in self.recipes.values() for path in recipe.outputs]
        refuse_overwriting(self.given, (path for path in written if not Path(path).is_dir()))

    def check(self) -> None:
        """The checks that read the user's files, made once, before the first job."""
        top, network = self.top, self.options["network"]
        if top.reaches("network"):
            check_metadata(top.metadata or top.samples, self.samples, network)
        if network["rank"] and not (top.taxonomy or top.annotations or top.table):
            raise InputError(
                "rank needs lineages: give --taxonomy REFERENCE or --annotations TABLE"
            )
        # With conda, only the jobs may be able to unpack a file, and they check these again.
        with suppress(ModuleNotFoundError):
            self._check_names()

    def _check_names(self) -> None:
        top, network = self.top, self.options["network"]
        if top.taxonomy:
            check_references(top.taxonomy)
        if self.counted_batches and not top.is_demo:
            sequences = [
                *top.genes,
                *(each.path for each in self.assemblies),
                *listed(top.catalogue),
            ]
            sequences *= top.study == "shotgun"
            if top.groups:
                check_table(top.groups, listed(network["group_column"]), sequences)
            if top.annotations:
                check_table(top.annotations, top.sum_by, sequences, top.groups)

    def path(self, *parts: str) -> str:
        return str(Path(self.top.out, *parts))

    def made_by(self, *stages: str) -> list[str]:
        jobs = (job for name in stages for job in self.jobs.get(name, ()))
        return [path for job in jobs for path in outputs_of(job)]

    def _add(self, stage: Stage, job: Job) -> None:
        inputs = {
            role: [(path, self._makers.get(path, "")) for path in listed(files)]
            for role, files in job.inputs.items()
        }
        outputs, receipt = outputs_of(job), self.path(stage.receipt(job.part))
        self.jobs.setdefault(stage.name, []).append(job)
        self.recipes[self.path(stage.file("logs", job.part, ".log"))] = Recipe(
            self.top.out,
            receipt,
            stage.revision,
            job.options,
            inputs,
            outputs,
            [*job.extras],
            stage.is_repeatable,
        )
        self._makers |= dict.fromkeys([*outputs, receipt], receipt)

    @property
    def imports_catalogue(self) -> bool:
        """False for a catalogue that an earlier run left in this folder."""
        given = self.top.catalogue
        return given is not None and Path(given).resolve() != Path(self.catalogue).resolve()

    @property
    def earliest_catalogue(self) -> str:
        """A job that can read the user's own file need not wait for our copy of it."""
        return str(self.top.catalogue) if self.imports_catalogue else self.catalogue

    @property
    def sam_options(self) -> dict[str, Any]:
        """The defaults when no alignments are kept, so that dropping `bam` realigns nothing."""
        return self.options["sam"] if self.top.bam else asdict(SECTIONS["sam"])

    @property
    def settings(self) -> dict[str, Any]:
        """The config with its defaults, without what never changes a result."""
        top = {key: value for key, value in asdict(self.top).items() if key not in HARDWARE}
        return top | {"co_abundance": self.co_abundance} | self.options

    def batch_folders(self, kind: str) -> list[str]:
        return [self.path("batches", batch, kind) for batch in self.batches]

    def sample_files(self, kind: str, ending: str) -> list[str]:
        """One file of each sample, in the order of the sheet."""
        batch_of = {name: batch for batch, names in self.batches.items() for name in names}
        return [
            str(sample_file(self.path("batches", batch_of[name], kind), name, ending))
            for name in self.samples
        ]

    def read_files(self, batches: Iterable[str]) -> list[str]:
        lanes = (
            lane for b in batches for name in self.batches[b] for lane in self.samples[name].lanes
        )
        return [str(path) for lane in lanes for path in (lane.first, lane.second) if path]

    def lanes(self, batch: str) -> list[tuple[str, bool, bool]]:
        """Each lane's sample, whether it has two files, and whether it is interleaved."""
        return [
            (name, bool(lane.second), lane.interleaved)
            for name in self.batches[batch]
            for lane in self.samples[name].lanes
        ]


def share_library_with_scripts() -> None:
    """Make the rules' scripts import this copy of a checkout's library, not an installed one."""
    if (PACKAGE.parents[1] / "Snakefile").exists():
        paths = (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
