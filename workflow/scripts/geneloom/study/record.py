"""run.json: the versions, options, devices and input checksums behind a folder of results."""

import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from geneloom.errors import InputError
from geneloom.files import write_json
from geneloom.study.checksums import Checksums, read_json
from geneloom.study.logs import messages
from geneloom.study.options import SECTION_OF_PARAM, SECTIONS, with_defaults
from geneloom.study.plan import Plan
from geneloom.study.receipts import Job
from geneloom.study.versions import installed_versions

log = logging.getLogger(__name__)

RESULTS = (
    *("genes", "genomes", "references", "catalogue", "index"),
    *("alignments", "abundance", "network"),
)
PAGES = ("report.html", "geneloom_mqc.tsv")
MOST_NAMED = 10


def write_record(
    path: str, config: Mapping[str, Any], jobs: Sequence[Job], given: Sequence[str]
) -> None:
    """Gather the receipts and notes of the `jobs`. What ran counts over what `config` says."""
    out = Path(path).parent
    checksums = Checksums(out.glob("logs/**/*.json"))
    plan = Plan(jobs, checksums)
    if stale := [job.key for job in jobs if job.receipt in plan.to_run]:
        raise InputError(
            f"the results of {stale[0]} are not current: a file changed during the run. Run the "
            "same command again."
        )
    devices, versions = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    seconds, sections = defaultdict[str, float](float), defaultdict[str, dict[str, Any]](dict)
    marks: dict[str, str] = {}
    as_in_receipts = json.loads(json.dumps(config))
    for job in jobs:
        receipt, note = plan.receipts.read(job.receipt), read_json(job.note)
        for role, files in job.inputs.items():
            found = zip(files, receipt["inputs"].get(role, ()), strict=True)
            marks |= {file: mark for file, mark in found if file not in job.makers}
        for param, values in receipt["options"].items():
            if (section := SECTION_OF_PARAM.get(param, param)) in SECTIONS:
                # Where stages share a key, a parent workflow may have changed it for only one.
                known, asked = sections[section], as_in_receipts[section]
                known |= {k: v for k, v in values.items() if k not in known or v != asked.get(k)}
        for name, version in note.get("versions", {}).items():
            versions[name].add(version)
        if "seconds" in note:
            devices[job.stage].add(note["device"])
            seconds[job.stage] += note["seconds"]
    by_place = {Path(file).absolute(): (file, mark) for file, mark in marks.items()}
    inputs = {}
    for file in given:
        inputs[file] = by_place.pop(Path(file).absolute(), ("", ""))[1] or checksums.of_input(file)
    inputs |= by_place.values()  # those that a parent workflow gave a rule
    record = {
        "format": "geneloom run",
        "version": 1,
        "versions": installed_versions() | {n: ", ".join(sorted(v)) for n, v in versions.items()},
        "config": {**config, **with_defaults(sections)},
        "devices": {stage: sorted(names) for stage, names in devices.items()},
        "seconds": {stage: round(total, 2) for stage, total in seconds.items()},
        "warnings": messages(job.log for job in jobs),
        "inputs": {file: mark.partition(":")[2] for file, mark in inputs.items()},
    }
    write_json(path, record)
    pages = [out / name for name in PAGES if config["until"] == "report"]
    warn_of_leftovers(out, [*(file for job in jobs for file in job.written()), *given, *pages])


def warn_of_leftovers(out: Path, current: Iterable[str | Path]) -> None:
    """Name what lies among the results in `out` and is not, and holds none of, `current`."""
    files = {Path(path).absolute() for path in current}
    folders = {folder for file in files for folder in file.parents}

    def links_to_current(path: Path) -> bool:
        target = path.absolute().parent / path.readlink() if path.is_symlink() else path
        return Path(os.path.normpath(target)) in files

    def left_in(paths: Iterable[Path]) -> Iterable[str]:
        for path in paths:
            if path.absolute() in folders:
                yield from left_in(sorted(path.glob("[!.]*")))
            elif path.exists() and path.absolute() not in files and not links_to_current(path):
                yield str(path.relative_to(out))

    if left := [*left_in(out / name for name in (*RESULTS, *PAGES))]:
        named = ", ".join(left[:MOST_NAMED]) + ", ..." * (len(left) > MOST_NAMED)
        log.warning("no part of this run, so not brought up to date: %s", named)
