"""The sample sheet: a row for each lane of each sample. Importing this loads no array library."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from geneloom.errors import InputError
from geneloom.files import StrPath, identity
from geneloom.formats import delimited
from geneloom.formats.delimited import MISSING, Body, Row, cell, key, plain_spaces
from geneloom.formats.metadata import MOST_METADATA_MB, Metadata, sheet_metadata
from geneloom.formats.names import FILE_NAME
from geneloom.formats.records import Lane, Sample
from geneloom.formats.sheet_columns import (
    DIRECTIONS,
    is_manifest,
    is_sheet_header,
    sheet_columns,
    titled_columns,
)
from geneloom.formats.worksheets import samples_worksheet

log = logging.getLogger(__name__)

MOST_SAMPLES = 100_000
LONGEST_NAME = 200  # bytes, as part of a file's name
MOST_FAULTS_SHOWN = 100
NO_FILE = MISSING | {"-", "none"}
YES, NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"} | MISSING
# The folder in which a run was started. Its jobs start in another, and read the sheet again.
START_FOLDER = "GENELOOM_START_FOLDER"
PWD = re.compile(r"\$(?:PWD\b|\{PWD\})")


@dataclass(frozen=True)
class Sheet:
    samples: tuple[Sample, ...]  # in the order of their first rows; paths are absolute
    metadata: Metadata
    assemblies: dict[str, Path] = field(default_factory=dict)  # by sample; one path for one file


def read_sheet(
    path: StrPath,
    schema: Mapping[str, Any] | None = None,
    assemblies: bool = False,
    may_be_missing: bool = False,
) -> Sheet:
    """Read a sheet, or refuse it with all of its faults. Each row must also pass `schema`.

    Only with `assemblies` is the column of that name looked at. With `may_be_missing`, a file need
    not exist yet, since a rule of a parent workflow may make it.
    """
    text = delimited.read_text(path, samples_worksheet, MOST_METADATA_MB)
    body = delimited.read_body(path, text, *_header(path, text))
    if is_manifest(body):
        body = body._replace(rows=[row for row in body.rows if not row.cells[0].startswith("#")])
    header, rows, places = body.header, body.rows, sheet_columns(body)
    count = len({cell(row, places["sample"]) for row in rows})
    if not 0 < count <= MOST_SAMPLES:
        raise InputError(f"{path} has {count:,} samples; a run takes 1 to {MOST_SAMPLES:,}.")

    folder = Path(path).absolute().parent
    against_schema = _checker(schema)
    files = _Files(folder, may_be_missing)
    lanes: dict[str, list[Lane]] = {}
    reverse: dict[str, list[Path]] = {}  # of a manifest with a row for each direction
    faults = [f"line {header.line}: {fault}" for fault in _header_faults(header, places)]
    for row in rows:
        fields = _fields(row, places)
        found = list(_row_faults(row, header, fields, "direction" in places))
        direction, name = DIRECTIONS.get(fields.pop("direction", "")), fields.get("sample", "")
        reads = [
            files.reads(name, c, fields[c], row.line, found) for c in ("fq1", "fq2") if c in fields
        ]
        if assemblies and "assembly" in fields:
            files.assembly(name, fields["assembly"], found)
        if found := found or against_schema(fields):
            faults += [f"line {row.line}: {fault}" for fault in found]
        elif direction == "fq2":
            reverse.setdefault(name, []).append(reads[0])
            lanes.setdefault(name, [])
        else:
            mate = reads[1] if len(reads) > 1 else None
            lane = Lane(reads[0], mate, fields.get("interleaved", "") in YES)
            lanes.setdefault(name, []).append(lane)
    if faults := faults or list(_add_mates(lanes, reverse)):
        raise InputError(_listed(path, faults))
    _warn(body, list(lanes))
    samples = tuple(Sample(name, tuple(its_lanes)) for name, its_lanes in lanes.items())
    return Sheet(samples, sheet_metadata(body), files.assemblies)


class _Files:
    """The files that a sheet has named so far. Each method adds to a list of `faults`."""

    def __init__(self, folder: Path, may_be_missing: bool) -> None:
        self.folder, self._may_be_missing = folder, may_be_missing
        self.paths: dict[object, Path] = {}  # by identity, the first path to each file
        self.uses: dict[Path, tuple[str, int]] = {}  # the sample and line that first name reads
        self.assemblies: dict[str, Path] = {}

    def reads(self, sample: str, column: str, written: str, line: int, faults: list[str]) -> Path:
        file = _located(self.folder, written)
        faults += _file_faults(column, written, file, self._may_be_missing)
        first = self.paths.setdefault(identity(file), file)
        if first in self.uses:
            other, earlier = self.uses[first]
            how = "is already named" if first == file else f"is the same file as {first}, named"
            whose = f", for sample {other!r}. Give each sample its own reads" * (other != sample)
            faults.append(f"{column} {written!r} {how} on line {earlier}{whose}")
        self.uses.setdefault(first, (sample, line))
        return file

    def assembly(self, sample: str, written: str, faults: list[str]) -> None:
        file = _located(self.folder, written)
        faults += _file_faults("assembly", written, file, self._may_be_missing)
        first = self.paths.setdefault(identity(file), file)
        if (other := self.assemblies.setdefault(sample, first)) != first:
            faults.append(f"a sample has one assembly, and that of {sample!r} is {other}")


def _add_mates(lanes: dict[str, list[Lane]], reverse: dict[str, list[Path]]) -> Iterator[str]:
    """A sample's nth reverse file joins its nth forward file. Yields the faults."""
    if not any(lanes.values()):  # reverse reads alone are single-end
        lanes |= {name: list(map(Lane, files)) for name, files in reverse.items()}
    elif reverse:
        for name, forward in lanes.items():
            mates = reverse.get(name, [])
            lanes[name] = [
                Lane(lane.first, mate) for lane, mate in zip(forward, mates, strict=False)
            ]
            if len(forward) != len(mates):
                yield f"sample {name!r} has {len(forward)} forward and {len(mates)} reverse files"


def _header(path: StrPath, text: str) -> tuple[str, Row]:
    if found := delimited.find_header(text, is_sheet_header):
        return found
    found = delimited.find_header(text, lambda keys: len(keys) > 1 and bool(titled_columns(keys)))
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
    fields["sample"] = plain_spaces(fields["sample"])
    for column in ("interleaved", "direction"):
        fields[column] = fields.get(column, "").lower()
    for column in ("fq2", "assembly"):
        if fields.get(column, "").lower() in NO_FILE:
            fields[column] = ""
    return {column: value for column, value in fields.items() if value}


def _row_faults(row: Row, header: Row, fields: dict[str, str], directed: bool) -> Iterator[str]:
    if directed and fields.get("direction") not in DIRECTIONS:
        yield f"direction must be forward or reverse, not {fields.get('direction', '')!r}"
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
    """The path as it is written if that exists, or else as a shell or Windows would read it."""
    literal = folder / os.path.expanduser(written)  # noqa: PTH111 - Path's fails on an unknown user
    if os.access(literal, os.F_OK):
        return literal
    starts = (os.environ.get(START_FOLDER) or os.environ.get("PWD"), Path.cwd(), folder)
    spelled = PWD.split(written.replace("\\", "/"))
    meant = [folder / os.path.expandvars(str(start).join(spelled)) for start in starts if start]
    found = next((file for file in meant if os.access(file, os.F_OK)), None)
    return found or (literal if written.startswith("~") else meant[0])


def _file_faults(column: str, written: str, file: Path, may_be_missing: bool) -> list[str]:
    if re.match(r"\w+://", written):
        return [f"{column} {written} is a web address; download the file, and give its path"]
    if may_be_missing and not os.access(file, os.F_OK):
        return []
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


def _warn(body: Body, names: list[str]) -> None:
    """Of what is allowed, but is more often a slip."""
    path = body.path
    long_reads = [at for at, title in enumerate(body.header.cells) if key(title) == "longreads"]
    if any(cell(row, at).lower() not in NO_FILE for at in long_reads for row in body.rows):
        log.warning("%s: the long reads are not used", path)
    if hashed := next((name for name in names if name.startswith("#")), None):
        log.warning("%s: %r is read as a sample. To leave it out, delete its row.", path, hashed)
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            log.warning("%s: %r and %r are read as two samples", path, other, name)
