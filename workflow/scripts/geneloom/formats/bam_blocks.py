"""BGZF, the blocked gzip that holds a BAM file."""

import struct

from isal import igzip_lib

BLOCK_BYTES = 0xFF00  # of text; even stored as it is, a block then stays within 64 KiB
LEVEL = 1
# A gzip header whose one extra field, BC, ends with the block's size less one.
HEADER = bytes.fromhex("1f8b 08 04 00000000 00 ff 0600 4243 0200")
END_OF_FILE = HEADER + bytes.fromhex("1b00 0300 00000000 00000000")


def compress(text: memoryview) -> bytes:
    """`text` as blocks of BLOCK_BYTES and a last, shorter one. Other threads run meanwhile."""
    parts = []
    for start in range(0, len(text), BLOCK_BYTES):
        block = text[start : start + BLOCK_BYTES]
        body = igzip_lib.compress(block, LEVEL, igzip_lib.COMP_GZIP_NO_HDR)
        parts += [HEADER, struct.pack("<H", len(HEADER) + 1 + len(body)), body]
    return b"".join(parts)
