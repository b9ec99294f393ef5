"""Compressed files, which may be many streams joined end to end, as `cat` and parallel tools make.

The libraries' own file objects take whatever they cannot read after a stream for the file's end,
and so lose the later streams without a word.
"""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

SIGNS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # pzstd starts with a skippable frame
}
INPUT_BYTES = 256 << 10
PIECE_BYTES = 8 << 20
TRUNCATED = "the compressed data ends early, so the file is truncated. Copy or download it again."


class DamagedError(Exception):
    """Packed data cannot be read any further. The reader adds the file and the record."""


def compression_of(file: io.BufferedReader) -> str | None:
    head = file.peek(16)
    return next((name for name, sign in SIGNS.items() if re.match(sign, head)), None)


def unpacked_pieces(file: io.BufferedReader, compression: str, threads: int = 1) -> Iterator[bytes]:
    """All the text before a fault is handed over, so that the record can be named.

    bzip2 and xz files go block by block on `threads`. If that stops at something unusual, the
    file is read again stream by stream, which either gets past it or says what is wrong.
    """
    given = 0
    if compression in ("bz2", "xz") and Path(getattr(file, "name", "")).is_file():
        with suppress(ValueError):
            for piece in _by_blocks(file, compression, threads):
                given += len(piece)
                yield piece
            return
        file.seek(0)
    for piece in _by_streams(file, compression):
        yield piece[given:]
        given = max(given - len(piece), 0)


def _by_blocks(file: io.BufferedReader, compression: str, threads: int) -> Iterator[bytes]:
    if compression == "bz2":
        from geneloom.formats.bzip2_blocks import pieces
    else:
        from geneloom.formats.xz_blocks import pieces
    return pieces(file, threads)


def _by_streams(file: io.BufferedReader, compression: str) -> Iterator[bytes]:
    new_stream, failure = _decompressor(compression)
    packed = file.read(INPUT_BYTES)
    while packed:
        stream = new_stream()
        while not stream.eof:
            if stream.needs_input and not packed and not (packed := file.read(INPUT_BYTES)):
                raise DamagedError(TRUNCATED)
            try:
                piece = stream.decompress(packed, PIECE_BYTES)
            except failure as error:
                raise DamagedError(
                    f"the {compression} data is damaged ({error}), as shows near this place. Copy "
                    "or download the file again."
                ) from error
            packed = b""
            yield piece
        packed = stream.unused_data.lstrip(b"\0")  # xz, tapes and some tools pad with zeros
        while not packed and (packed := file.read(INPUT_BYTES)):
            packed = packed.lstrip(b"\0")
        if 0 < len(packed) < INPUT_BYTES // 4:
            packed += file.read(INPUT_BYTES)


def unpacked(file: io.BufferedReader, threads: int = 1) -> io.BufferedReader:
    """`file` itself if it is not compressed. Reading may raise DamagedError."""
    if compression := compression_of(file):
        return io.BufferedReader(_Pieces(unpacked_pieces(file, compression, threads)))
    return file


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._left = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size


def _decompressor(compression: str) -> tuple[Callable[[], Any], Any]:
    """What makes a decompressor of one stream, and the class of its errors."""
    if compression == "gzip":
        from isal import igzip_lib

        return lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP), igzip_lib.IsalError
    if compression == "bz2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if compression == "xz":
        import lzma

        return lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ), lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    window = zstd.DecompressionParameter.window_log_max  # `zstd --long` passes the default
    return lambda: zstd.ZstdDecompressor(options={window: window.bounds()[1]}), zstd.ZstdError
