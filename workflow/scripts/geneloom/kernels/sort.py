"""Stable sorting of unsigned integers on the device."""

from geneloom.kernels.device import Array, Device


def sort_keys(device: Device, keys: Array, bits: int | None = None) -> Array:
    """`keys` (uint32 or uint64, all below 2**bits) in rising order. `keys` may be overwritten."""
    return device.xp.sort(keys)


def sort_pairs(
    device: Device, keys: Array, values: Array, bits: int | None = None
) -> tuple[Array, Array]:
    """As `sort_keys`, carrying 4- or 8-byte `values` along; equal keys keep their order."""
    order = device.xp.argsort(keys, kind="stable")
    return keys[order], values[order]
