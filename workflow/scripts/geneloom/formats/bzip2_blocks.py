"""A bzip2 file's blocks, unpacked by indexed_bzip2, which outruns libbz2 even on one thread."""

import atexit
import os
from collections.abc import Iterator
from io import BufferedReader
from itertools import pairwise

import indexed_bzip2

# A stream is a header, blocks that start at any bit, and an end: a mark and a checksum.
HEADER_BITS, END_BITS = 32, 80
END_MARK = f"{0x177245385090:048b}"
PIECE_BYTES = 1 << 20


def pieces(file: BufferedReader, threads: int) -> Iterator[bytes]:
    """Raises ValueError unless the file is sound streams with nothing between or after them."""
    size = os.fstat(file.fileno()).st_size
    end_bytes = min(END_BITS // 8 + 1, size)
    end = os.pread(file.fileno(), end_bytes, size - end_bytes)
    if END_MARK not in "".join(f"{byte:08b}" for byte in end):
        raise ValueError("the file does not end with a stream")
    text = indexed_bzip2.open(file.name, parallelization=threads)
    atexit.register(text.close)  # or a read in a daemon thread aborts Python as it exits
    try:
        while piece := text.read(PIECE_BYTES):
            yield piece
        if text.tell_compressed() < 8 * size or _has_gaps(text.block_offsets()):
            raise ValueError("some of the file was passed over")
    except RuntimeError as error:
        raise ValueError(error) from error
    finally:
        text.close()
        atexit.unregister(text.close)


def _has_gaps(offsets: dict[int, int]) -> bool:
    """On several threads, indexed_bzip2 silently skips a stream whose first block has no mark.

    `offsets` gives the place in the text for the first bit of each block and each stream's end.
    """
    bits = sorted(offsets)
    between_streams = (b - a for a, b in pairwise(bits) if offsets[a] == offsets[b])
    return bits[0] != HEADER_BITS or max(between_streams, default=0) >= END_BITS + 8 + HEADER_BITS
