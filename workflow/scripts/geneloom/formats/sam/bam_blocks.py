"""BGZF, the blocked gzip that holds a BAM file, made on the device: the same bytes on any."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Array, Device, Strings

BLOCK_BYTES = 60 << 10
CRC_POLYNOMIAL = 0xEDB88320
END_OF_FILE = bytes.fromhex("1f8b0804 00000000 00ff0600 42430200 1b00 0300 00000000 00000000")


def compress(device: Device, text: Array) -> Strings:
    """Blocks of BLOCK_BYTES and a last, shorter one. `text` must start where an array does."""
    kernels = device.load("formats/sam/bam_blocks.cu")
    blocks = -(-len(text) // BLOCK_BYTES)
    plans, sizes = kernels.empty(blocks, "Plan"), device.empty(blocks, np.uint32)
    kernels.plan(blocks, text, len(text), device.upload(_crc_table()), plans, sizes, block=1)
    starts = device.offsets(sizes)
    packed = device.empty(int(starts[-1]), np.uint8)
    kernels.write(blocks, text, plans, starts, packed, block=1)
    return Strings(packed, starts)


@cache
def _crc_table() -> NDArray[np.uint32]:
    table, crc = np.empty((8, 256), np.uint32), np.arange(256, dtype=np.uint32)
    for row in table:
        for _ in range(8):
            crc = crc >> 1 ^ (crc & 1) * np.uint32(CRC_POLYNOMIAL)
        row[:] = crc
    return table
