"""A file's text in blocks, whether it is plain, compressed or a pipe."""

import logging
import mmap
import os
import re
import stat
from collections.abc import Generator, Iterable, Iterator
from io import BufferedReader
from pathlib import Path

import numpy as np

from geneloom.files import StrPath
from geneloom.formats.compression import DamagedError, compression_of, unpacked_pieces
from geneloom.formats.fastx.ahead import Block, Buffers

log = logging.getLogger(__name__)

BGZF = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
BLOCK_BYTES = 8 << 20
MAPPED_BYTES = 256 << 20


def text_blocks(
    path: StrPath, threads: int = 1, mapped: bool = False
) -> Generator[Block, None, None]:
    """Blocks of any size but 0, which are the caller's to keep. Content tells the compression.

    With `mapped`, a plain file comes as large views of its pages, for many threads to share.
    """
    with Path(path).open("rb") as file:
        facts = os.fstat(file.fileno())
        size = facts.st_size if stat.S_ISREG(facts.st_mode) else 0
        if size and _lacks_bgzf_end(file, size):
            log.warning("%s lacks BGZF's end marker, so it may be truncated", path)
        if compression := compression_of(file):
            yield from _joined(unpacked_pieces(file, compression, threads))
        elif mapped and size > BLOCK_BYTES:
            for start in range(0, size, MAPPED_BYTES):
                yield _mapped(file, start, min(MAPPED_BYTES, size - start))
        else:
            buffers = Buffers(BLOCK_BYTES)
            while filled := file.readinto((block := buffers.take()).data):
                yield block[:filled]


def is_gzip_of(path: Path, least_bytes: int) -> bool:
    """Whether it is a gzip file of that size or more, and not a pipe or BGZF that was cut."""
    if not path.is_file() or (size := path.stat().st_size) < least_bytes:
        return False
    with path.open("rb") as file:
        return compression_of(file) == "gzip" and not _lacks_bgzf_end(file, size)


def gzip_head(path: Path) -> Block:
    """The start of a gzip file's text."""
    with path.open("rb") as file:
        return np.frombuffer(next(unpacked_pieces(file, "gzip"), b""), np.uint8)


def _lacks_bgzf_end(file: BufferedReader, size: int) -> bool:
    """A bgzip that was killed leaves whole members; only the empty last one shows the end."""
    return bool(BGZF.match(file.peek(16))) and os.pread(file.fileno(), 8, size - 8) != bytes(8)


def _mapped(file: BufferedReader, start: int, size: int) -> Block:
    pages = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ, offset=start)
    return np.frombuffer(pages, np.uint8)


def _joined(pieces: Iterable[bytes]) -> Iterator[Block]:
    """Pieces as blocks that are worth a call each; text that came before a fault is not lost."""
    waiting: list[bytes] = []
    size, fault = 0, None
    try:
        for piece in pieces:
            waiting.append(piece)
            size += len(piece)
            if size >= BLOCK_BYTES:
                yield np.frombuffer(b"".join(waiting), np.uint8)
                waiting, size = [], 0
    except DamagedError as error:
        fault = error
    if size:
        yield np.frombuffer(b"".join(waiting), np.uint8)
    if fault:
        raise fault
