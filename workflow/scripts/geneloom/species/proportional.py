"""How nearly one profile is proportional to another, where it is present."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geneloom.kernels import Device, Floats, Integers

# Of the log ratio of a core gene to its species, beyond counting noise: the middle model's.
GENE_VARIANCE = 0.08


class Proportionality(NamedTuple):
    """The struct in proportional.cpp, by pair."""

    variance: Floats
    log_ratio: Floats
    support: Floats
    absent: Floats
    without: Floats


def compare(
    host: Device, sums: ArrayLike, parts: Integers, wholes: Integers, genes: Integers | None = None
) -> Proportionality:
    """Pairs of rows of `sums`, which are reads by sample, each row of that many `genes`."""
    rows = np.ascontiguousarray(sums, np.float64)
    parts, wholes = (np.ascontiguousarray(side, np.int64) for side in (parts, wholes))
    noise = np.zeros(len(rows)) if genes is None else GENE_VARIANCE / np.maximum(genes, 1)
    found, scratch = np.empty((len(parts), 5)), np.empty((host.threads, rows.shape[1]))
    host.load("species/proportional.cpp").compare(
        len(parts), rows, rows.shape[1], parts, wholes, noise[parts] + noise[wholes], scratch, found
    )
    return Proportionality(*found.T)
