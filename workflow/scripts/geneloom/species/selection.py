"""Sets of genes on the device, as a flag for each gene, and random samples of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geneloom.kernels import Array, Device, Integers

KERNELS = "species/selection.cu"
MULTIPLIER, MODULUS = 0x2C9277B5, 1 << 32


@dataclass(frozen=True)
class Uniforms:
    """A random number from 0 to 1 for each gene, as in selection.cu. None of them is stored."""

    multiplier: int = 1
    increment: int = 0

    def following(self) -> "Uniforms":
        return Uniforms(
            self.multiplier * MULTIPLIER % MODULUS, (self.increment * MULTIPLIER + 1) % MODULUS
        )

    def of(self, host: Device, genes: Integers) -> NDArray[np.float32]:
        found = np.empty(len(genes), np.float32)
        host.load(KERNELS).uniforms(len(genes), self, genes, found)
        return found


def count_of(device: Device, flags: Array) -> int:
    return int(device.offsets(flags)[-1])


def rows_of(device: Device, flags: Array) -> Array:
    """The places of the flags that are set, in rising order and on the device."""
    places = device.offsets(flags)
    rows = device.empty(int(places[-1]), np.int64)
    device.load(KERNELS).list(len(flags), flags, places, rows)
    return rows


def copy_of(device: Device, flags: Array) -> Array:
    copy = device.empty(len(flags), bool)
    device.load(KERNELS).copy_flags(len(flags), flags, copy)
    return copy


def set_flags(device: Device, flags: Array, rows: Integers, value: bool) -> None:
    device.load(KERNELS).set_flags(len(rows), device.upload(rows), value, flags)


def sample(
    device: Device, among: Array, classes: Array, chances: ArrayLike, uniforms: Uniforms
) -> Integers:
    """The rows, on the host, of some genes `among` those flagged. Each has its class's chance."""
    chosen, by_class = device.empty(len(among), bool), np.asarray(chances, np.float32)
    device.load(KERNELS).sample(
        len(among), among, classes, device.upload(by_class), uniforms, chosen
    )
    return device.download(rows_of(device, chosen))
