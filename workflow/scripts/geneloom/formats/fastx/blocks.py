"""A file's text in blocks, whether it is plain, compressed or a pipe."""

import logging
import mmap
import os
import re
import stat
from collections.abc import Generator, Iterable, Iterator
from io import BufferedReader
from pathlib import Path
from typing import cast

import numpy as np
from isal import igzip_lib

from geneloom.files import StrPath
from geneloom.formats.fastx.ahead import Block, Buffers
from geneloom.formats.fastx.faults import DamagedError

log = logging.getLogger(__name__)

GZIP = b"\x1f\x8b"
BGZF = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
OTHER_COMPRESSIONS = {b"BZh": "bz2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zst"}
BLOCK_BYTES = 8 << 20
MAPPED_BYTES = 256 << 20
GZIP_INPUT_BYTES = 256 << 10
TRUNCATED = "the compressed data ends early, so the file is truncated. Copy or download it again."


def text_blocks(path: StrPath, mapped: bool = False) -> Generator[Block, None, None]:
    """Blocks of any size but 0, which are the caller's to keep. Content tells the compression.

    With `mapped`, a plain file comes as large views of its pages, for many threads to share.
    """
    with Path(path).open("rb") as file:
        head = file.peek(16)
        facts = os.fstat(file.fileno())
        size = facts.st_size if stat.S_ISREG(facts.st_mode) else 0
        other = [name for magic, name in OTHER_COMPRESSIONS.items() if head.startswith(magic)]
        if size and _lacks_bgzf_end(file, size):
            log.warning("%s lacks BGZF's end marker, so it may be truncated", path)
        if head.startswith(GZIP):
            yield from _joined(_gzip_pieces(file))
        elif other:
            yield from _joined(_unpacked_pieces(file, other[0]))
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
        return file.peek(16).startswith(GZIP) and not _lacks_bgzf_end(file, size)


def gzip_head(path: Path) -> Block:
    """The start of a gzip file's text."""
    with path.open("rb") as file:
        return np.frombuffer(next(_gzip_pieces(file), b""), np.uint8)


def _lacks_bgzf_end(file: BufferedReader, size: int) -> bool:
    """A bgzip that was killed leaves whole members; only the empty last one shows the end."""
    return bool(BGZF.match(file.peek(16))) and os.pread(file.fileno(), 8, size - 8) != bytes(8)


def _mapped(file: BufferedReader, start: int, size: int) -> Block:
    pages = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ, offset=start)
    return np.frombuffer(pages, np.uint8)


def _gzip_pieces(file: BufferedReader) -> Iterator[bytes]:
    """Unlike gzip.open, this hands over all the text before a cut, so the record can be named."""
    packed = file.read(GZIP_INPUT_BYTES)
    while packed:
        member = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP)
        while not member.eof:
            if member.needs_input and not packed and not (packed := file.read(GZIP_INPUT_BYTES)):
                raise DamagedError(TRUNCATED)
            try:
                yield member.decompress(packed, BLOCK_BYTES)
            except igzip_lib.IsalError as error:  # type: ignore[misc]  # its stub is wrong
                raise _damaged("gzip", error) from error
            packed = b""
        packed = member.unused_data.lstrip(b"\0")  # tapes and some tools pad with zeros
        while not packed and (packed := file.read(GZIP_INPUT_BYTES)):
            packed = packed.lstrip(b"\0")
        if 0 < len(packed) < GZIP_INPUT_BYTES // 4:
            packed += file.read(GZIP_INPUT_BYTES)


def _unpacked_pieces(file: BufferedReader, compression: str) -> Iterator[bytes]:
    from xopen import xopen

    try:
        with xopen(file, "rb", threads=0, format=compression) as text:
            yield from iter(lambda: cast(BufferedReader, text).read1(BLOCK_BYTES), b"")
    except EOFError as error:
        raise DamagedError(TRUNCATED) from error
    except Exception as error:  # each library has its own class
        raise _damaged(compression, error) from error


def _damaged(compression: str, cause: object) -> DamagedError:
    return DamagedError(
        f"the {compression} data is damaged ({cause}), as shows near this record. Copy or "
        "download the file again."
    )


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
