"""Snakemake deletes whatever lies at a job's outputs, so first make sure that it is all ours."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import refuse_overwriting
from geneloom.genomes.inputs import FASTA, FLAT_FILE
from geneloom.study.checksums import read_json
from geneloom.study.plan import Plan
from geneloom.study.receipts import Job, Receipts, matcher

MOST_NAMED = 10
# What jobs write into each folder of outputs; into any other, sequences.
ENDINGS = {"counts": (".counts",), "uniques": (".uniques",), "alignments": (".bam", ".bai", ".csi")}
# What jobs or the system leave there.
LITTER = (".partial-", ".snakemake_timestamp", ".nfs", ".DS_Store", "._")
SHARING_OUTPUTS = ({"cluster", "import_catalogue", "pick_otus"}, {"align", "count_amplicons"})


def refuse_losses(plan: Plan, given: Sequence[str], out: Path, every_job: bool = False) -> None:
    """Raise an InputError if a job would replace or delete one of the user's files."""
    outputs = (path for job in plan.jobs.values() for path in job.outputs)
    refuse_overwriting(given, (path for path in outputs if not Path(path).is_dir()))
    may_run = plan.to_run | plan.below_parent
    to_run = [job for receipt, job in plan.jobs.items() if every_job or receipt in may_run]
    if inside := [path for job in to_run for path in _in_folders(job) if path.is_file()]:
        refuse_overwriting(given, inside)
    history = _History(out, plan.receipts)
    found = (path for job in to_run for path in (*_in_the_way(job), *history.foreign_files(job)))
    if foreign := [*dict.fromkeys(str(path.absolute()) for path in found)]:
        more = f"\n  and {len(foreign) - MOST_NAMED:,} more" * (len(foreign) > MOST_NAMED)
        raise InputError(
            "this run would replace or delete files that no receipt or log shows to be geneloom's:"
            + "".join(f"\n  {path}" for path in foreign[:MOST_NAMED])
            + f"{more}\nMove them away, or give another folder as `out`."
        )


def _in_folders(job: Job) -> list[Path]:
    folders = [path for path in map(Path, job.outputs) if path.is_dir()]
    files = (file for folder in folders for file in sorted(folder.iterdir()))
    return [file for file in files if not file.name.startswith(LITTER)]


def _in_the_way(job: Job) -> list[Path]:
    """Files that lie where the job needs a folder."""
    files = (*job.outputs, job.receipt, job.log, str(job.benchmark))
    folders = {
        folder for near in {Path(x).parent for x in files} for folder in (near, *near.parents)
    }
    return sorted(path for path in folders if os.path.lexists(path) and not path.is_dir())


def _fits_its_folder(file: Path) -> bool:
    if endings := ENDINGS.get(file.parent.name):
        return file.suffix in endings
    return bool(FASTA.search(file.name) or FLAT_FILE.search(file.name))


class _History:
    """What the receipts, notes and logs of a folder say that geneloom wrote there."""

    def __init__(self, out: Path, receipts: Receipts) -> None:
        self._out, self._receipts = out, receipts

    def foreign_files(self, job: Job) -> Iterator[Path]:
        note, inside = read_json(job.note), set(_in_folders(job))
        has_run = self._has_run(job)
        if not has_run:
            own = (Path(job.receipt), Path(job.log), job.note, job.benchmark)
            yield from filter(os.path.lexists, own)
        for path in sorted(inside.union(job.written())):
            name = job.name(path)
            if name in self._in_receipts or self._is_as_noted(name, path):
                continue
            could_be_ours = path not in inside or _fits_its_folder(path)
            if self._is_unfinished(name):
                is_ours = could_be_ours
            elif "outputs" in note:  # both the result and its receipt may be damaged
                is_ours = name in note["outputs"] and Path(job.receipt).exists()
            elif self._receipts.recorded(job.receipt):  # of a release that forgot earlier results
                is_older = path.lstat().st_mtime <= Path(job.receipt).lstat().st_mtime
                is_ours = could_be_ours and is_older
            else:  # the first release listed nothing
                is_ours = could_be_ours and has_run
            if not is_ours:
                yield path

    def _has_run(self, job: Job) -> bool:
        if self._receipts.read(job.receipt).get("format") == job.head["format"]:
            return True
        if read_json(job.note).keys() & {"peak_mb", "unfinished"} or job.stage in self._recorded:
            return True
        log = Path(job.log)
        return log.is_file() and log.read_bytes()[:10] in (b"", b"geneloom: ")

    def _is_as_noted(self, name: str, path: Path) -> bool:
        marks = self._in_notes.get(name, ())
        return bool(marks) and path.is_file() and self._receipts.checksums.of_result(path) in marks

    @cached_property
    def _in_receipts(self) -> set[str]:
        files = (*self._out.glob("receipts/**/*.json"), *self._out.glob("logs/*.receipt"))
        return {name for file in files for name in self._receipts.recorded(file)}

    @cached_property
    def _in_notes(self) -> dict[str, set[str]]:
        """These keep the results of earlier options too, which a receipt forgets."""
        marks: dict[str, set[str]] = {}
        for file in self._out.glob("logs/**/*.json"):
            for name, mark in self._receipts.recorded(file).items():
                marks.setdefault(name, set()).add(mark)
        return marks

    @cached_property
    def _is_unfinished(self) -> Callable[[str], bool]:
        """Whether a job was killed that may have written the file."""
        notes = (self._receipts.read(str(file)) for file in self._out.glob("logs/**/*.json"))
        return matcher(place for note in notes for place in note.get("unfinished", ()))

    @cached_property
    def _recorded(self) -> set[str]:
        """The stages of the last whole run, for a folder whose logs were deleted."""
        record = read_json(self._out / "run.json")
        if record.get("format") != "geneloom run":
            return set()
        has_report = record.get("config", {}).get("until") == "report"
        stages = {*record.get("devices", ()), "record_run", *["report"] * has_report}
        if not (self._out / "receipts").exists():  # which would name another stage's files
            stages.update(*(group for group in SHARING_OUTPUTS if group & stages))
        return stages
