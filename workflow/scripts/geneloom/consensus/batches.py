"""Reads go to the device in batches that fit its budget."""

from collections.abc import Iterator

import numpy as np

from geneloom.kernels import Device, Integers
from geneloom.kernels.runs import runs_within
from geneloom.sequence.two_bit import TwoBit

SHARE_OF_BUDGET = 1 / 4
MOST_BYTES = 1 << 30


def batches(device: Device, sizes: Integers) -> Iterator[slice]:
    """Runs of items that need `sizes` bytes each."""
    room = min(int(device.budget * SHARE_OF_BUDGET), MOST_BYTES)
    for first, stop in runs_within(np.concatenate([[0], np.cumsum(sizes)]), room):
        yield slice(first, stop)


def on_device(device: Device, sequences: TwoBit, chosen: Integers) -> TwoBit:
    """Some of the host's sequences."""
    return sequences.take(device.host, chosen).upload(device)
