"""Faults in a study's files that would otherwise show only after hours of work, or cost data."""

from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any

from geneloom.errors import InputError
from geneloom.formats.metadata import read_metadata
from geneloom.formats.sheet import MOST_FAULTS_SHOWN


def check_files(given: Iterable[str], written: Iterable[str]) -> None:
    outputs, faults = {Path(path).resolve() for path in written}, []
    for path in given:
        if not Path(path).is_file():
            faults.append(f"{path} is no file")
        elif "{" in path:
            faults.append(f"{path} holds a brace, which Snakemake reads as a pattern; rename it")
        elif Path(path).resolve() in outputs:
            faults.append(f"{path} would be overwritten; choose another folder for the results")
    if faults:
        lines = ["the study's files need mending:", *faults[:MOST_FAULTS_SHOWN]]
        raise InputError("\n  ".join(lines))


def check_metadata(path: str | None, samples: Container[str], network: Mapping[str, Any]) -> None:
    """The metadata must be readable, and have the columns that the network's options name."""
    if path is not None:
        metadata = read_metadata(path, samples)
        for title in (*network["covariates"], *network["metadata_nodes"]):
            metadata.column(title)
