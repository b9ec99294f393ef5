"""K-mer sketches, which pick the few targets that a read is worth aligning to. See sketch.cu."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geneloom.kernels import Array, Device, Integers
from geneloom.sequence.two_bit import TwoBit

CANDIDATES = 4  # as in sketch.cu
SKETCH_BYTES = 520  # with its size and weight


@dataclass(frozen=True)
class Sketches:
    """On the device."""

    sketches: Array
    sizes: Array
    weights: Array

    @classmethod
    def of(cls, device: Device, sequences: TwoBit) -> Self:
        """Of sequences on the device."""
        kernels, count = device.load("consensus/sketch.cu"), len(sequences)
        sizes, weights = device.empty(count, np.int32), device.empty(count, np.int32)
        made = cls(kernels.empty(count, "Sketch"), sizes, weights)
        kernels.make(count, sequences, made, block=64)
        return made

    def candidates(
        self, device: Device, numbers: Array, targets: "Sketches", limits: Integers
    ) -> Array:
        """On the device, a row of CANDIDATES for each of these sketches that `numbers` lists there:
        the best of its first `limits` targets, or -1."""
        found = device.empty((len(numbers), CANDIDATES), np.int32)
        arguments = numbers, targets, device.upload(limits.astype(np.int32)), found
        device.load("consensus/sketch.cu").find_candidates(len(numbers), self, *arguments, block=64)
        return found
