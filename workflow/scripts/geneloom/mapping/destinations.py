"""Where alignments go: standard output, or a file with or without an index."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from geneloom.errors import InputError
from geneloom.files import atomic, with_ending
from geneloom.formats.sam.bam_index import index_paths

STANDARD_OUTPUT = Path("-")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


class Destination(NamedTuple):
    file: BinaryIO
    index_path: Path | None = None  # where to write the index


def is_bam(path: Path) -> bool:
    return path.suffix.lower() == ".bam"


def check_destination(path: Path, sort: bool) -> None:
    if path.suffix.lower() in (".cram", *COMPRESSED):
        raise InputError(f"{path}: alignments are written as SAM or BAM. Name it .sam or .bam.")
    if sort and (path == STANDARD_OUTPUT or (path.exists() and not path.is_file())):
        raise InputError("sorted alignments cannot be streamed. Name a .sam or .bam file for them.")


def replaced_indexes(path: Path) -> list[Path]:
    """The files that would describe an earlier file at `path`, and so must go with it."""
    return index_paths(path) if is_bam(path) else []


@contextmanager
def open_destination(path: Path, index_ending: str | None = None) -> Iterator[Destination]:
    """If the block succeeds, the earlier file's indexes go, and the file and its index appear."""
    if path == STANDARD_OUTPUT:
        # Under `python -u`, sys.stdout.buffer is raw and may take only part of a write.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield Destination(stream)
        return
    with ExitStack() as stack:
        index = None
        if index_ending:
            index = stack.enter_context(atomic(with_ending(path, index_ending)))
        with stack.enter_context(atomic(path)).open("wb") as file:
            yield Destination(file, index)
        for stale in replaced_indexes(path):
            stale.unlink(missing_ok=True)
