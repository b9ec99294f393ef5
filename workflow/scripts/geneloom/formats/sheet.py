"""The sample sheet: a row for each lane of each sample. Importing this loads no array library."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import delimited
from geneloom.formats.delimited import MISSING, Row, cell, key
from geneloom.formats.metadata import (
    MOST_METADATA_MB,
    Metadata,
    is_sheet_header,
    sheet_columns,
    sheet_metadata,
)
from geneloom.formats.names import FILE_NAME
from geneloom.formats.records import Lane, Sample

log = logging.getLogger(__name__)

MOST_SAMPLES = 100_000
LONGEST_NAME = 200  # bytes, as part of a file's name
MOST_FAULTS_SHOWN = 100
NO_FILE = MISSING | {"-", "none"}
YES, NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"} | MISSING


@dataclass(frozen=True)
class Sheet:
    samples: tuple[Sample, ...]  # in the order of their first rows; paths are absolute
    metadata: Metadata


def read_sheet(path: StrPath, schema: Mapping[str, Any] | None = None) -> Sheet:
    """Read a sheet, or refuse it with all of its faults. Each row must also pass `schema`."""
    text = delimited.read_text(path, MOST_METADATA_MB)
    body = delimited.read_body(path, text, *_header(path, text))
    header, rows = body.header, body.rows
    places = sheet_columns([key(title) for title in header.cells])
    count = len({cell(row, places["sample"]) for row in rows})
    if not 0 < count <= MOST_SAMPLES:
        raise InputError(f"{path} has {count:,} samples; a run takes 1 to {MOST_SAMPLES:,}.")

    folder = Path(path).absolute().parent
    against_schema = _checker(schema)
    lanes: dict[str, list[Lane]] = {}
    uses: dict[Path, dict[str, int]] = {}  # the line on which each sample names a file
    faults = [f"line {header.line}: {fault}" for fault in _header_faults(header, places)]
    for row in rows:
        fields = _fields(row, places)
        found = list(_row_faults(row, header, fields))
        files = {c: _located(folder, fields[c]) for c in ("fq1", "fq2") if c in fields}
        for column, file in files.items():
            found += _file_faults(column, file)
            lines = uses.setdefault(file, {})
            if (name := fields.get("sample", "")) in lines:
                found.append(f"{column} {fields[column]!r} is already named on line {lines[name]}")
            lines.setdefault(name, row.line)
        if found := found or against_schema(fields):
            faults += [f"line {row.line}: {fault}" for fault in found]
        else:
            lane = Lane(files["fq1"], files.get("fq2"), fields.get("interleaved", "") in YES)
            lanes.setdefault(fields["sample"], []).append(lane)
    if faults:
        raise InputError(_listed(path, faults))
    _warn(path, uses, list(lanes))
    samples = tuple(Sample(name, tuple(its_lanes)) for name, its_lanes in lanes.items())
    return Sheet(samples, sheet_metadata(body))


def _header(path: StrPath, text: str) -> tuple[str, Row]:
    if found := delimited.find_header(text, is_sheet_header):
        return found
    found = delimited.find_header(text, lambda keys: len(keys) > 1 and bool(sheet_columns(keys)))
    seen = f" Line {found[1].line} has: {', '.join(found[1].cells)[:300]}." if found else ""
    raise InputError(
        f"{path} needs a header with the columns sample and fq1 (or fastq_1), and fq2 for paired "
        f"reads, parted by tabs or commas.{seen}"
    )


def _header_faults(header: Row, places: dict[str, int]) -> Iterator[str]:
    ours = {key(header.cells[at]) for at in places.values()}
    titles = Counter(key(title) if key(title) in ours else title for title in header.cells if title)
    yield from (f"two columns are called {title!r}" for title, n in titles.items() if n > 1)


def _fields(row: Row, places: dict[str, int]) -> dict[str, str]:
    """The cells that are filled in, under the schema's names for them."""
    fields = {column: cell(row, at) for column, at in places.items()}
    fields["interleaved"] = fields.get("interleaved", "").lower()
    if fields.get("fq2", "").lower() in NO_FILE:
        fields["fq2"] = ""
    return {column: value for column, value in fields.items() if value}


def _row_faults(row: Row, header: Row, fields: dict[str, str]) -> Iterator[str]:
    if len(row.cells) > len(header.cells):
        yield f"{len(row.cells)} cells under a header of {len(header.cells)}"
    yield from (f"{column} is empty" for column in ("sample", "fq1") if column not in fields)
    if len(FILE_NAME.encode(fields.get("sample", "")).encode()) > LONGEST_NAME:
        yield f"the sample's name is longer than {LONGEST_NAME} bytes"
    interleaved = fields.get("interleaved", "")
    if interleaved not in YES and interleaved not in NO:
        yield f"interleaved must be yes or no, not {interleaved!r}"
    if interleaved in YES and "fq2" in fields:
        yield "interleaved reads have no fq2"


def _located(folder: Path, written: str) -> Path:
    file = folder / os.path.expanduser(written)  # noqa: PTH111 - Path's fails on an unknown user
    if "\\" in written and not os.access(file, os.F_OK):
        return folder / written.replace("\\", "/")
    return file


def _file_faults(column: str, file: Path) -> list[str]:
    if not os.access(file, os.R_OK):
        fault = "may not be read" if os.access(file, os.F_OK) else "does not exist"
        return [f"{column} {file} {fault}"]
    return [f"{column} {file} is a folder"] if file.is_dir() else []


def _checker(schema: Mapping[str, Any] | None) -> Callable[[dict[str, str]], list[str]]:
    if schema is None:
        return lambda fields: []
    from jsonschema import Draft202012Validator

    validator = Draft202012Validator(schema)
    return lambda fields: [
        ": ".join((*map(str, error.path), error.message)) for error in validator.iter_errors(fields)
    ]


def _listed(path: StrPath, faults: list[str]) -> str:
    lines = [f"{path} has {len(faults):,} fault{'s' * (len(faults) > 1)}:"]
    lines += [f"  {fault}" for fault in faults[:MOST_FAULTS_SHOWN]]
    if len(faults) > MOST_FAULTS_SHOWN:
        lines.append(f"  and {len(faults) - MOST_FAULTS_SHOWN:,} more")
    if any(fault.endswith("does not exist") for fault in faults):
        lines.append("Relative paths start at the sheet's folder.")
    return "\n".join(lines)


def _warn(path: StrPath, uses: dict[Path, dict[str, int]], names: list[str]) -> None:
    """Of what is allowed, but is more often a slip."""
    if shared := next((file for file, lines in uses.items() if len(lines) > 1), None):
        log.warning("%s: samples %r and %r both read %s", path, *list(uses[shared])[:2], shared)
    if hashed := next((name for name in names if name.startswith("#")), None):
        log.warning("%s: %r is read as a sample. To leave it out, delete its row.", path, hashed)
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            log.warning("%s: %r and %r are read as two samples", path, other, name)
