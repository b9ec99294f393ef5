"""P-values of correlations that hold for sparse and skewed rows. See tails.cu."""

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.network.strata import listed_by_label

KERNELS = "network/tails.cu"
MOST_BYTES = 1 << 28  # of the rows and shapes that are on the device at once


def tail_p(device: Device, units: Floats, classes: Integers, ends: Integers, r: Floats) -> Floats:
    """For pairs of the host's unit rows, and the part `r` of their correlation that lies within
    `classes` of samples: twice the chance of one so far out, if samples are permuted in a class.
    """
    kernels, listed = device.load(KERNELS), listed_by_label(device, classes)
    row_bytes = 8 * units.shape[1] + kernels.sizeof("Shape") * listed.count
    most_rows = max(2, min(MOST_BYTES, device.budget // 2) // row_bytes)
    step = max(1, len(ends) if len(np.unique(ends)) <= most_rows else most_rows // 2)
    p = np.empty(len(ends))
    for top in range(0, len(ends), step):
        some = slice(top, top + step)
        nodes, pairs = np.unique(ends[some], return_inverse=True)
        rows, pairs = units[nodes], pairs.reshape(-1, 2)
        # Draws are closest to permutations when they are from the row with the lighter tails.
        kurtosis = np.square(np.square(rows)).sum(axis=1)[pairs]
        pairs = np.where(kurtosis[:, :1] < kurtosis[:, 1:], pairs[:, ::-1], pairs)
        cells = len(rows) * listed.count
        shapes, found = kernels.empty(cells, "Shape"), device.empty(len(pairs), np.float64)
        kernels.condense(cells, device.upload(rows), rows.shape[1], listed, shapes)
        tests = device.upload(np.ascontiguousarray(pairs)), device.upload(r[some])
        freedom = float(len(classes) - listed.count)
        kernels.tail_p(len(pairs), *tests, shapes, listed.count, freedom, found, block=64)
        p[some] = device.download(found)
    return p
