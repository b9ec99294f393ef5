"""Where alignments go: standard output, a file, or a file that is sorted when it is complete."""

import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from geneloom.errors import InputError
from geneloom.files import atomic, with_ending

STANDARD_OUTPUT = Path("-")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
SORTING_MB = 2000
LONGEST_FOR_BAI = 2**29 - 1
ONE_SORT = threading.Lock()  # pysam's commands share the process's standard streams


def is_bam(path: Path) -> bool:
    return path.suffix.lower() == ".bam"


def check_destination(path: Path, sort: bool) -> None:
    if path.suffix.lower() in (".cram", *COMPRESSED):
        raise InputError(f"{path}: alignments are written as SAM or BAM. Name it .sam or .bam.")
    if sort and (path == STANDARD_OUTPUT or (path.exists() and not path.is_file())):
        raise InputError("sorted alignments cannot be streamed. Name a .sam or .bam file for them.")


@contextmanager
def open_unsorted(path: Path) -> Iterator[BinaryIO]:
    if path == STANDARD_OUTPUT:
        # Under `python -u`, sys.stdout.buffer is raw and may take only part of a write.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
        return
    with atomic(path) as partial, partial.open("wb") as file:
        yield file


@contextmanager
def open_sorted(path: Path, longest_sequence: int, threads: int) -> Iterator[BinaryIO]:
    """A file to write BAM to, which is then sorted into `path`; a BAM file gets its index."""
    import pysam
    from pysam.utils import SamtoolsError

    with ExitStack() as stack:
        partial = stack.enter_context(atomic(path))
        scratch = stack.enter_context(
            tempfile.TemporaryDirectory(prefix=".partial-", dir=partial.parent)
        )
        unsorted = Path(scratch, "unsorted.bam")
        with unsorted.open("wb") as file:
            yield file
        stack.enter_context(ONE_SORT)
        kind, others = "bam" if is_bam(path) else "sam", f"-@{threads - 1}"
        memory = f"-m{max(SORTING_MB // threads, 16)}M"
        try:
            flags = ("--no-PG", others, memory, "-O", kind, "-T", f"{scratch}/part")
            pysam.sort(*flags, "-o", str(partial), str(unsorted))
            if is_bam(path):
                kind = "csi" if longest_sequence > LONGEST_FOR_BAI else "bai"
                index = stack.enter_context(atomic(with_ending(path, f".{kind}")))
                pysam.index(f"-{kind[0]}", others, "-o", str(index), str(partial))
        except SamtoolsError as error:
            raise OSError(0, f"sorting failed: {' '.join(str(error).split())}", path) from error
