"""Recognises the genes that several species share: their profile is the sum of those species'."""

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.species.mixture import Flags
from geneloom.species.proportional import compare

MOST_VARIANCE, LEAST_SUPPORT = 0.1, 15  # of the log ratio to the sum; the samples that show it


def are_sums(host: Device, profiles: Integers, terms: Integers) -> Flags:
    """Whether each profile is a weighted sum of its rows in `terms`, and unlike any one of them.

    `profiles` are reads by candidate and sample, and `terms` by term, candidate and sample.
    """
    own, parts = profiles.astype(np.float64), terms.astype(np.float64)
    rows, places = np.concatenate([own, _best_sum(own, parts), *parts]), np.arange(len(own))
    summed, *each = (
        compare(host, rows, places, places + len(own) * side) for side in range(1, len(parts) + 2)
    )
    limit = np.minimum(MOST_VARIANCE, np.min([one.variance for one in each], axis=0) / 3)
    everywhere = summed.support >= np.maximum(LEAST_SUPPORT, 10 * summed.absent)
    return (summed.variance < limit) & everywhere


def _best_sum(reads: Floats, parts: Floats) -> Floats:
    """For each row of `reads`, its negative binomial regression on that row of all `parts`."""
    scale = reads.sum(axis=1, keepdims=True) / parts.sum(axis=2, keepdims=True) / len(parts)
    parts = parts * scale
    for _ in range(20):  # multiplicative updates
        expected = parts.sum(axis=0) + 0.5
        weights = parts / (1 + 0.1 * expected)
        surplus = (weights * (reads + 0.5) / expected).sum(axis=2, keepdims=True)
        parts *= surplus / weights.sum(axis=2, keepdims=True).clip(1e-300)
    return parts.sum(axis=0)
