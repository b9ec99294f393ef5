"""Snakemake deletes whatever lies at a job's outputs, so first make sure that it is all ours."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import refuse_overwriting
from geneloom.study.checksums import read_json
from geneloom.study.plan import Plan
from geneloom.study.receipts import Job, Receipts

MOST_NAMED = 10
# What jobs write into a folder of outputs, and what they or the system leave there.
ENDINGS = (".counts", ".uniques", ".bam", ".bai", ".csi", ".fa")
LITTER = (".partial-", ".snakemake_timestamp", ".nfs", ".DS_Store")
SHARING_OUTPUTS = ({"cluster", "import_catalogue", "pick_otus"}, {"align", "count_amplicons"})


def refuse_losses(plan: Plan, given: Sequence[str], out: Path) -> None:
    """Raise an InputError if a job would replace or delete one of the user's files."""
    outputs = (path for job in plan.jobs.values() for path in job.outputs)
    refuse_overwriting(given, (path for path in outputs if not Path(path).is_dir()))
    to_run = [job for receipt, job in plan.jobs.items() if receipt in plan.to_run]
    if inside := [path for job in to_run for path in _in_folders(job) if path.is_file()]:
        refuse_overwriting(given, inside)
    history = _History(out, plan.receipts)
    if foreign := [str(path.absolute()) for job in to_run for path in history.foreign_files(job)]:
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
            if "outputs" in note and not note.get("is_running"):
                # Both the result and its receipt may be damaged.
                is_ours = name in note["outputs"] and Path(job.receipt).exists()
            else:  # a job that was killed, or one of an earlier release, listed nothing
                is_ours = has_run and (path not in inside or path.suffix in ENDINGS)
            if not is_ours:
                yield path

    def _has_run(self, job: Job) -> bool:
        if self._receipts.read(job.receipt).get("format") == job.head["format"]:
            return True
        if read_json(job.note).keys() & {"peak_mb", "is_running"} or job.stage in self._recorded:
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
