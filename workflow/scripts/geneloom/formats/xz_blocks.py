"""An xz file's blocks, unpacked on several threads. `xz -T` and pixz write many to a file.

A stream is a header, blocks, an index of their sizes and a footer, each padded to 4 bytes:
https://tukaani.org/xz/xz-file-format.txt
"""

import io
import lzma
import re
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from geneloom.formats.pools import bounded_map

HEADER_BYTES = FOOTER_BYTES = 12
TEXT_BYTES_PER_THREAD = 64 << 20  # `xz -6` writes blocks of 24 MiB, and `xz -9` of 192
NUMBER = re.compile(rb"[\x80-\xff]{0,8}[\0-\x7f]")  # 7 bits to a byte, the lowest first


class Block(NamedTuple):
    start: int
    packed_bytes: int
    text_bytes: int
    flags: bytes  # its stream's, which name the kind of checksum
    record: bytes  # its entry in the index


def pieces(file: io.BufferedReader, threads: int) -> Iterator[bytes]:
    """Raises ValueError if the file is damaged, or its blocks are too few or large to share out."""
    blocks = _blocks(file) if threads > 1 else []
    largest = max((max(block.text_bytes, block.packed_bytes) for block in blocks), default=1)
    threads = min(threads, len(blocks), threads * TEXT_BYTES_PER_THREAD // largest)
    if threads < 2:
        raise ValueError("the blocks cannot be shared out")
    packed = ((block, _read(file, block.start, block.packed_bytes)) for block in blocks)
    with ThreadPoolExecutor(threads) as pool:
        yield from bounded_map(pool, lambda pair: _text(*pair), packed, threads + 1)


def _blocks(file: io.BufferedReader) -> list[Block]:
    """Those of every stream. Only a stream's end tells where it starts, so this goes backwards."""
    blocks: list[Block] = []
    at = file.seek(0, io.SEEK_END)
    while at:
        while _read(file, at - 4, 4) == bytes(4):  # padding after a stream
            at -= 4
        footer = _read(file, at - FOOTER_BYTES, FOOTER_BYTES)
        index_bytes, flags = 4 * (int.from_bytes(footer[4:8], "little") + 1), footer[8:10]
        if footer != _footer(index_bytes, flags):
            raise ValueError("a stream has no footer")
        at -= FOOTER_BYTES + index_bytes
        index = _read(file, at, index_bytes)
        if index[-4:] != _checksum(index[:-4]):
            raise ValueError("an index is damaged")
        _, count, *sizes = NUMBER.findall(index)
        records = list(zip(sizes[::2], sizes[1::2], strict=False))[: _number(count)]
        for packed, text in reversed(records):
            packed_bytes = _number(packed) + -_number(packed) % 4
            at -= packed_bytes
            blocks.append(Block(at, packed_bytes, _number(text), flags, packed + text))
        at -= HEADER_BYTES
        if _read(file, at, HEADER_BYTES) != _header(flags):
            raise ValueError("a stream has no header")
    return blocks[::-1]


def _text(block: Block, packed: bytes) -> bytes:
    """The block is made a stream of its own, so that liblzma checks its sizes and checksum."""
    index = b"\0\1" + block.record  # the index's mark, and its number of records
    index += bytes(-len(index) % 4)
    index += _checksum(index)
    stream = b"".join((_header(block.flags), packed, index, _footer(len(index), block.flags)))
    decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ)
    try:
        text = decompressor.decompress(stream, block.text_bytes + 1)
    except lzma.LZMAError as error:
        raise ValueError(error) from error
    if not decompressor.eof:
        raise ValueError("a block has another size than the index says")
    return text


def _header(flags: bytes) -> bytes:
    return b"\xfd7zXZ\0" + flags + _checksum(flags)


def _footer(index_bytes: int, flags: bytes) -> bytes:
    fields = (index_bytes // 4 - 1).to_bytes(4, "little") + flags
    return _checksum(fields) + fields + b"YZ"


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


def _number(encoded: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(encoded))


def _read(file: io.BufferedReader, start: int, size: int) -> bytes:
    if start < 0:
        raise ValueError("a stream starts before the file")
    file.seek(start)
    return file.read(size)
