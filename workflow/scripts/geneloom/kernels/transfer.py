"""Large arrays between the host and a GPU.

The driver copies ordinary host memory through a pinned buffer on one thread, at a tenth of the
bus's speed. Here several threads do that, each with a buffer and a stream of its own.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels.device import Array, Device

PIECE_BYTES = 4 << 20
LEAST_PIECES = 16  # fewer do not repay the pinning of the buffers
MOST_THREADS = 8


def upload_large(device: Device, array: NDArray[Any], out: Array = None) -> Array:
    """As `Device.upload`, of a flat, contiguous array."""
    if not _is_large(device, array):
        return device.upload(array, out)
    out = device.empty(len(array), array.dtype) if out is None else out
    source, target = array.view(np.uint8), out.view(np.uint8)

    def copy(piece: slice, buffer: NDArray[np.uint8]) -> None:
        buffer[:] = source[piece]
        device.upload(buffer, target[piece])

    _for_each_piece(device, len(source), copy)
    return out


def download_large(device: Device, array: Array) -> NDArray[Any]:
    """A flat, contiguous array on the host, in memory of its own even on the CPU."""
    out = np.empty(len(array), array.dtype)
    if not _is_large(device, out):
        return device.download(array, out)
    source, target = array.view(np.uint8), out.view(np.uint8)

    def copy(piece: slice, buffer: NDArray[np.uint8]) -> None:
        target[piece] = device.download(source[piece], buffer)

    _for_each_piece(device, len(target), copy)
    return out


def _is_large(device: Device, array: NDArray[Any]) -> bool:
    return device.is_gpu and array.nbytes >= LEAST_PIECES * PIECE_BYTES


def _for_each_piece(
    device: Device, size: int, copy: Callable[[slice, NDArray[np.uint8]], None]
) -> None:
    threads = min(device.threads, MOST_THREADS)

    def work(thread: int) -> None:
        buffer = device.pinned(PIECE_BYTES)
        with device.stream():
            for start in range(thread * PIECE_BYTES, size, threads * PIECE_BYTES):
                copy(slice(start, start + PIECE_BYTES), buffer[: size - start])

    device.synchronize()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))
