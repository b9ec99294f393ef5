"""The checksum of a container's arrays. container.py is imported where ISA-L may be absent."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from isal.isal_zlib import crc32
from numpy.typing import NDArray


def array_checksum(arrays: Iterable[NDArray[Any]]) -> int:
    """The CRC-32 of their bytes, end to end."""
    return reduce(lambda so_far, array: crc32(array.data, so_far), arrays, 0)
