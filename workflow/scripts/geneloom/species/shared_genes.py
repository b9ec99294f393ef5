"""Recognises the genes that several species share: their profile is the sum of those species'."""

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.species.mixture import Flags
from geneloom.species.proportional import compare

MOST_VARIANCE, LEAST_SUPPORT = 0.1, 15  # of the log ratio to the sum; the samples that show it
MOST_SHARED = 1.5  # the genes that two relatives share, over those of the larger one alone
NOISE = 0.005  # the variance of the log ratio between two halves of one species' genes


def are_sums(host: Device, profiles: Integers, terms: Integers) -> Flags:
    """Whether each profile is a weighted sum of its rows in `terms`, and unlike any one of them.

    `profiles` are reads by candidate and sample, and `terms` by term, candidate and sample.
    """
    own, parts = profiles.astype(np.float64), terms.astype(np.float64)
    rows, places = np.concatenate([own, _best_sum(own, parts), *parts]), np.arange(len(own))
    summed, *each = (
        compare(host, rows, places, places + len(own) * side) for side in range(1, len(parts) + 2)
    )
    closest = np.min([one.variance for one in each], axis=0)
    everywhere = summed.support >= np.maximum(LEAST_SUPPORT, 10 * summed.absent)
    return (
        everywhere & (closest > NOISE) & (summed.variance < np.minimum(MOST_VARIANCE, closest / 3))
    )


def is_shared_with_another(host: Device, sums: Integers, whole: int, part: int) -> bool:
    """Whether the profile `whole` is the sum of `part` and some third row of `sums`.

    The third is the one that is most like what the whole has beyond the part.
    """
    seen = sums[part] >= np.median(sums[part])
    scale = np.quantile(sums[whole, seen] / sums[part, seen].clip(1), 0.25)
    weights = 1 / np.sqrt(sums[whole] + 1.0)  # the excess is noisy where the part is deep
    excess = (sums[whole] - scale * sums[part]).clip(0) * weights
    others = sums * weights
    cosines = (others * excess).sum(axis=1) / np.sqrt((others**2).sum(axis=1)).clip(1e-9)
    cosines[[whole, part]] = -1
    third = int(cosines.argmax())
    return cosines[third] > 0 and bool(are_sums(host, sums[[whole]], sums[[part, third], None])[0])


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
