"""run.json: the versions, options, devices and input checksums behind a folder of results."""

import hashlib
import json
import platform
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from geneloom import __version__
from geneloom.files import atomic

PACKAGES = (
    "snakemake",
    "numpy",
    "cupy",
    "cupy-cuda12x",
    "cupy-cuda13x",
    "pyrodigal",
    "pysam",
    "isal",
)


def write_record(
    path: str, config: Mapping[str, Any], logs: Iterable[str], given: Iterable[str]
) -> None:
    """Gather what each job left beside its log; a step's jobs share a folder of logs."""
    devices: dict[str, set[str]] = {}
    seconds: dict[str, float] = {}
    checksums: dict[str, str] = {}
    for log in map(Path, logs):
        if (source := log.with_suffix(".json")).exists():
            job = json.loads(source.read_bytes())
            step = log.stem if log.parent.name == "logs" else log.parent.name
            devices.setdefault(step, set()).add(job["device"])
            seconds[step] = round(seconds.get(step, 0) + job["seconds"], 2)
            checksums |= job["inputs"]
    record = {
        "format": "geneloom run",
        "version": 1,
        "versions": versions(),
        "config": config,
        "devices": {step: sorted(names) for step, names in devices.items()},
        "seconds": seconds,
        "inputs": {name: checksums.get(name) or sha256(name) for name in given},
    }
    with atomic(path) as partial:
        partial.write_text(json.dumps(record, indent=1) + "\n")


def versions() -> dict[str, str]:
    found = {name: d.version for name in PACKAGES for d in metadata.distributions(name=name)}
    return {"geneloom": __version__, "python": platform.python_version(), **found}


def sha256(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
