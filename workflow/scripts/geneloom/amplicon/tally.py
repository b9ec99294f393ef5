"""A batch's read fate, counted where its reads are."""

import numpy as np

from geneloom.amplicon.fate import STEPS
from geneloom.kernels import Array, Device

MOST_WORKERS = 1 << 13  # each ends with an atomic addition


class Tally:
    def __init__(self, device: Device) -> None:
        self._device, self._counts = device, device.zeros(len(STEPS), np.int64)

    def add(self, step: str, values: Array, *, pairs: bool = False) -> None:
        """Count the 32-bit `values` that are not 0, or of `pairs` the first ones."""
        self._device.load("amplicon/tally.cu").count_left(
            len(values) >> pairs,
            values,
            1 + pairs,
            STEPS.index(step),
            self._counts,
            workers=MOST_WORKERS,
        )

    def counts(self) -> dict[str, int]:
        return dict(zip(STEPS, self._device.download(self._counts).tolist(), strict=True))
