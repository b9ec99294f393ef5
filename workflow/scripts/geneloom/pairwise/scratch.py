"""Working rows for the kernels that use band.cuh."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geneloom.kernels import Array, Device

SHARE_OF_BUDGET = 1 / 8
SPARE_CELLS = {True: 4, False: 12}  # on a GPU or not: for one sweep's rows, and three more


@dataclass(frozen=True)
class Scratch:
    """`rings` rings of `mask + 1` cells for each of `workers` threads or crews."""

    cells: Array
    mask: int
    rings: int
    workers: int

    @classmethod
    def of(cls, device: Device, columns: int, rings: int, most_workers: int) -> Self:
        """Rings for bands of up to `columns` diagonals, with a crew's further rows added."""
        cell_bytes = 12 if device.is_gpu else 24
        cells = 1 << (columns // word_bits(device) + SPARE_CELLS[device.is_gpu]).bit_length()
        each = rings * cells * cell_bytes
        device.require(each, "aligning the longest sequence")
        workers = max(1, min(most_workers, int(device.budget * SHARE_OF_BUDGET) // each))
        return cls(device.empty(workers * each, np.uint8), cells - 1, rings, workers)


def word_bits(device: Device) -> int:
    return 32 if device.is_gpu else 64
