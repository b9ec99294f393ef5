"""Pairs of groups whose abundances are so nearly proportional that they may be one organism."""

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Device, Floats, Integers
from geneloom.species.proportional import compare

# These pass two strains of one MetaHIT species, and hardly a link of simulated pangenomes.
CORRELATION_EVERYWHERE, CORRELATION_WHERE_PRESENT = 0.9, 0.85  # of the logarithms
MOST_VARIANCE, LEAST_SUPPORT = 0.25, 5  # of the log ratio; the samples that show it
PRESENT = 0.05  # of a group's mean
EDGES_AT_ONCE = 4096


def same_organism(host: Device, sums: Floats, edges: Integers) -> NDArray[np.bool_]:
    """For each pair of rows of `sums`, whether they are nearly proportional: in all samples, or in
    those where one of them is present. It is not enough that both follow the samples' totals.
    """
    if not len(edges):
        return np.zeros(0, bool)
    rows = np.vstack([sums, sums.sum(axis=0)])
    if (least := rows[rows > 0].min()) < 1e-3:  # shares, not reads
        rows = rows / least
    totals, found = np.full(len(edges), len(sums)), np.zeros(len(edges), bool)
    logs = np.log1p(rows)
    scaled = np.log1p(rows * (rows[-1].mean() / rows[-1].clip(least)))
    for top in range(0, len(edges), EDGES_AT_ONCE):
        some = slice(top, top + EDGES_AT_ONCE)
        ends = edges[some].T
        everywhere = np.ones(logs[ends[0]].shape, bool)
        r = np.minimum(*(_correlations(side[ends], everywhere) for side in (logs, scaled)))
        found[some] = r >= CORRELATION_EVERYWHERE
        for part, whole in (ends, ends[::-1]):
            pair, alone = compare(host, rows, part, whole), compare(host, rows, part, totals[some])
            present = rows[part] > PRESENT * rows[part].mean(axis=1, keepdims=True)
            found[some] |= (
                (pair.variance < np.minimum(MOST_VARIANCE, alone.variance / 2))
                & (pair.support >= LEAST_SUPPORT)
                & (_correlations(logs[ends], present) >= CORRELATION_WHERE_PRESENT)
            )
    return found


def _correlations(pairs: Floats, used: NDArray[np.bool_]) -> Floats:
    """Pearson's r of each row of `pairs[0]` with that of `pairs[1]`, over the `used` samples."""
    means = (pairs * used).sum(axis=2, keepdims=True) / used.sum(axis=1, keepdims=True).clip(1)
    centred = (pairs - means) * used
    spreads = np.sqrt((centred**2).sum(axis=2).prod(axis=0))
    return centred.prod(axis=0).sum(axis=1) / spreads.clip(1e-300)
