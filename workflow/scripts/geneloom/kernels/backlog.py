"""Arrays that wait for a later pass."""

import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np

from geneloom.kernels.device import Array, Device


class Backlog:
    """Arrays of bytes: up to `room` bytes on the device, and the rest in a temporary file."""

    def __init__(self, device: Device, room: int) -> None:
        self._device, self._room = device, room
        self._held: list[Array] = []
        self._spilled_sizes: list[int] = []
        self._spill: IO[bytes] | None = None

    def add(self, array: Array) -> None:
        if len(array) > self._room:
            self._spill = self._spill or tempfile.TemporaryFile()  # noqa: SIM115 - see `clear`
            self._spill.write(self._device.download(array).data)
            self._spilled_sizes.append(len(array))
        elif len(array):
            self._room -= len(array)
            self._held.append(array)

    def __iter__(self) -> Iterator[Array]:
        """Each array, on the device, in no stated order."""
        yield from self._held
        if self._spill:
            self._spill.seek(0)
            for size in self._spilled_sizes:
                yield self._device.upload(np.frombuffer(self._spill.read(size), np.uint8))

    def clear(self) -> None:
        self._device.synchronize()  # another thread may have allocated them
        if self._spill:
            self._spill.close()
        self._held, self._spilled_sizes, self._spill = [], [], None
