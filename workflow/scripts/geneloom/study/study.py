"""A study as its user describes it: the checked config, and the samples in their batches."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from geneloom.demo import options as demo
from geneloom.errors import InputError
from geneloom.formats.records import Sample
from geneloom.formats.sheet import read_sheet
from geneloom.formats.tables.parts import part_files
from geneloom.genomes.inputs import genome_files, taxonomy_files
from geneloom.genomes.options import COPIES
from geneloom.labels.precheck import check_table
from geneloom.study.assemblies import Assembly, plan_assemblies
from geneloom.study.batches import plan_batches
from geneloom.study.checks import check_files, check_metadata
from geneloom.study.config import read_config
from geneloom.study.options import FILES, HARDWARE, SECTION_OF_PARAM, SECTIONS
from geneloom.study.receipts import Job, listed
from geneloom.taxonomy.formats import check_references

BATCH_SIZES = {"shotgun": 32, "amplicon": 500}
DECIDING_OUTPUTS = {"network": ("separating_sets", "compare"), "sam": ("sort",)}


class Study:
    """Paths are strings, as Snakemake takes them, and start at its working folder.

    With `start`, the config's relative paths start at that folder instead. `is_made` says whether
    a rule of a parent workflow makes a file, which then need not exist yet.
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        sheet_schema: Mapping[str, Any],
        start: str = "",
        is_made: Callable[[str], bool] | None = None,
    ) -> None:
        checked = read_config(config)
        self.top = top = checked.top.starting_at(start) if start else checked.top
        self.options, self.sheet = checked.sections, top.samples
        self.is_made = is_made or (lambda path: False)

        samples: Sequence[Sample] = ()
        self._assembly_of: Mapping[str, Path] = {}
        needs_reads = not top.table and (top.study == "amplicon" or top.reaches("abundance"))
        if top.is_demo:
            self.sheet = self.path("demo", demo.SHEET)
            options = demo.DemoOptions(**self.options["demo"])
            samples = demo.demo_samples(Path(self.path("demo")), options)
        elif top.samples and (needs_reads or top.starts_at_assemblies):
            sheet = read_sheet(top.samples, sheet_schema, top.starts_at_assemblies, bool(is_made))
            samples, self._assembly_of = sheet.samples if needs_reads else (), sheet.assemblies
        if top.starts_at_assemblies and not self._assembly_of:
            raise InputError(
                "a shotgun study needs one of genes, contigs, genomes or catalogue, or a column "
                "`assembly` in its sample sheet"
            )
        # Under its default triggers, Snakemake would rerun the jobs of a parent that has moved.
        self._home = Path.cwd() if is_made and not Path(top.samples or "").is_absolute() else None
        self._assembly_of = {name: self._near(path) for name, path in self._assembly_of.items()}
        self.samples = {sample.name: sample for sample in samples}
        size = top.batch_size or BATCH_SIZES[top.study]
        slack = 0 if top.batch_size else size // 2
        self.batches = plan_batches(Path(self.path("batches")), [*self.samples], size, slack)
        self.is_counted = bool(self.batches) and top.reaches("abundance")
        self.takes_reads = self.is_counted or bool(self.batches and not top.catalogue)
        self.calls_genes = bool(top.contigs or self._assembly_of)
        self.all_metadata = [*listed(self.sheet), *listed(top.metadata)]
        has_table = top.table and Path(top.table).is_file()
        self.table_parts = [*map(str, part_files(str(top.table)))] if has_table else []
        self.taxonomy = taxonomy_files(top.taxonomy if top.study == "shotgun" else ())
        self.co_abundance = top.co_abundance
        if top.co_abundance is None:
            has_nodes = top.table or top.groups or top.genomes
            self.co_abundance = top.study == "shotgun" and not has_nodes

    def path(self, *parts: str) -> str:
        """A path in the folder of results."""
        return str(Path(self.top.out, *parts))

    def reads(self, batch: str) -> list[str]:
        lanes = (lane for name in self.batches[batch] for lane in self.samples[name].lanes)
        return [str(self._near(x)) for lane in lanes for x in (lane.first, lane.second) if x]

    def _near(self, path: Path) -> Path:
        home = self._home
        return path.relative_to(home) if home and path.is_relative_to(home) else path

    def lanes(self, batch: str) -> list[tuple[str, bool, bool]]:
        """Each lane's sample, whether it has two files, and whether it is interleaved."""
        return [
            (name, bool(lane.second), lane.interleaved)
            for name in self.batches[batch]
            for lane in self.samples[name].lanes
        ]

    @cached_property
    def assemblies(self) -> dict[str, Assembly]:
        return plan_assemblies(self.top.contigs, self._assembly_of, self.is_made)

    @cached_property
    def pieces(self) -> dict[str, Assembly]:
        """The assembly of each job that calls genes."""
        return {piece: each for each in self.assemblies.values() for piece in each.pieces}

    def contigs_of(self, piece: str) -> str:
        """An assembly's file, or the folder of its pieces."""
        assembly = self.pieces[piece]
        is_split = assembly.is_split
        return self.path("genes/pieces", piece.rpartition(".")[0]) if is_split else assembly.path

    @cached_property
    def genomes(self) -> dict[str, str]:
        return self._genomes_in(self.top.genomes)

    @cached_property
    def references(self) -> dict[str, str]:
        return self._genomes_in(self.taxonomy.genomes)

    def _genomes_in(self, given: Sequence[str]) -> dict[str, str]:
        """The files by their genomes' names. What a parent makes goes by its path, unsearched."""
        made = {path: path for path in given if self.is_made(path)}
        others = [path for path in given if path not in made]
        files = genome_files(others, [self.top.out, self.path("genomes", COPIES)]) if others else {}
        return made | {name: str(path) for name, path in files.items()}

    def given_but_unread(self, jobs: Iterable[Job]) -> list[str]:
        read = {Path(path).absolute() for job in jobs for path in job.given}
        return [path for path in self.given if Path(path).absolute() not in read]

    @cached_property
    def given(self) -> list[str]:
        """Every file that the user names, in the config or in the sheet."""
        named = [path for key in FILES for path in listed(getattr(self.top, key))]
        searched = {*self.top.genomes, *self.taxonomy.genomes}
        named = [path for path in named if path not in searched]
        named += [*self.genomes.values(), *self.references.values()]
        batches = () if self.top.is_demo else self.batches
        reads = [path for batch in batches for path in self.reads(batch)]
        assemblies = dict.fromkeys(map(str, self._assembly_of.values()))
        return [*named, *self.table_parts, *reads, *assemblies]

    @property
    def settings(self) -> dict[str, Any]:
        """The config with its defaults, without what never changes a result."""
        top = {key: value for key, value in asdict(self.top).items() if key not in HARDWARE}
        return top | {"co_abundance": self.co_abundance} | self.options

    def check_params(self, stage: str, params: Mapping[str, Any]) -> None:
        """A parent workflow may have replaced them, but cannot so change a rule's outputs."""
        for param, values in params.items():
            if (name := SECTION_OF_PARAM.get(param, param)) not in SECTIONS:
                continue
            if unknown := sorted(values.keys() - self.options[name].keys()):
                raise InputError(f"the params of {stage}: {name}.{unknown[0]} is not a key")
            options = replace(SECTIONS[name], **values)
            for key in DECIDING_OUTPUTS.get(name, ()) if name != "sam" or self.top.bam else ():
                if bool(getattr(options, key)) != bool(self.options[name][key]):
                    raise InputError(
                        f"{name}.{key} decides which files are made, so give it alike in the "
                        f"module's config and in the params of {stage}"
                    )

    def check(self) -> None:
        """The checks that read the user's files, made once, before the first job."""
        top, network = self.top, self.options["network"]
        check_files(path for path in self.given if not self.is_made(path))
        if network["rank"] and not (top.taxonomy or top.annotations or top.table):
            raise InputError(
                "rank needs lineages: give --taxonomy REFERENCE or --annotations TABLE"
            )
        if self.taxonomy.tables and not (top.genomes or self.taxonomy.has_references):
            raise InputError("species are named by reference genomes: --taxonomy FOLDER TABLE")
        metadata = top.metadata or top.samples
        if top.reaches("network") and not (metadata and self.is_made(metadata)):
            check_metadata(metadata, self.samples, network)
        sequences = [*top.genes, *(each.path for each in self.assemblies.values())]
        sequences = [*sequences, *listed(top.catalogue)] if top.study == "shotgun" else []
        tables = [*listed(top.groups), *listed(top.annotations)]
        if any(map(self.is_made, [*sequences, *tables, *top.taxonomy])):
            return
        # With conda, only the jobs may be able to unpack a file, and they check these again.
        with suppress(ModuleNotFoundError):
            if top.taxonomy and top.study == "amplicon":
                check_references(top.taxonomy)
            if top.groups and self.is_counted and not top.is_demo:
                check_table(top.groups, listed(network["group_column"]), sequences)
            if top.annotations and self.is_counted and not (top.is_demo or top.genomes):
                check_table(top.annotations, top.sum_by, sequences, top.groups)
