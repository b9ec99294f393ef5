"""Samples that repeat each other, as those of one subject do, found without metadata.

Between independent samples, correlations are as often negative as positive. So a sample's nearest
others are measured against its farthest.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.network.algebra import (
    centred_ranks,
    orthonormal_rows,
    principal_components,
    scattered,
    without,
)
from geneloom.network.strata import label_means, numbered
from geneloom.skeleton.correlations import multiply, unit_rows

KERNELS = "network/repeats.cpp"
MOST_FEATURES, LEAST_FEATURES, PROBES = 300, 20, 200
TRENDS = 3  # principal components, which make samples alike that repeat nothing
# Of the nearest to the farthest, and of the third nearest to the third farthest. In cohorts of
# single visits both are 1.0 to 1.15, and with ten visits 1.4 to 2.
LEAST_RATIO, LEAST_THIRD_RATIO = 1.3, 1.35
RESOLUTION, SWEEPS = 0.5, 10  # the first is a share of the likeness to the third nearest
RELATED = 0.7  # pairs of samples count from this share of the likeness to the farthest
LEAST_AUTOCORRELATION, MOST_LAGS = 0.15, 100  # the first widens a variance by 5%
STRIP = 768  # samples


@dataclass(frozen=True)
class Likeness:
    """Correlations between samples. The arrays of three are medians over the samples."""

    profiles: Floats  # a unit row for each sample
    nearest: Floats  # a sample's three highest
    farthest: Floats  # the sizes of its three lowest

    @classmethod
    def of(cls, host: Device, rows: Floats) -> Self | None:
        """From the ranks in each of the `rows`; None if they are too few to tell."""
        if len(rows) < LEAST_FEATURES:
            return None
        ranks = np.array([_ranks(x) for x in rows[scattered(len(rows), MOST_FEATURES)]])
        trends = orthonormal_rows(host, principal_components(host, ranks, TRENDS).scores)
        profiles = unit_rows(host, without(host, ranks, trends).T.copy())[0]
        probes = scattered(len(profiles), PROBES)
        r = multiply(host, profiles[probes], profiles, np.empty(len(probes) * len(profiles)))
        r[np.arange(len(probes)), probes] = 0
        r.sort(axis=1)
        return cls(profiles, np.median(r[:, :-4:-1], axis=0), -np.median(r[:, :3], axis=0))


def _ranks(row: Floats) -> Floats:
    """A residual of exactly 0 is of a stratum that lacks the feature, and stays 0."""
    ranks, used = np.zeros(len(row)), row != 0
    ranks[used] = centred_ranks(row[used])
    return ranks


def likely_subjects(host: Device, rows: Floats) -> Integers | None:
    """A label for each sample, if most have three others or more that repeat them.

    Samples that are like no other share a label.
    """
    likeness = Likeness.of(host, rows)
    if not likeness or likeness.nearest[2] <= LEAST_THIRD_RATIO * likeness.farthest[2]:
        return None
    profiles = likeness.profiles
    labels, sizes = np.full(len(profiles), -1), np.zeros(len(profiles), np.int64)
    resolution, sums = RESOLUTION * likeness.nearest[2], np.zeros_like(profiles)
    communities = host.load(KERNELS).communities
    communities(1, profiles, *profiles.shape, resolution, SWEEPS, sums, sizes, labels)
    return numbered(np.where(sizes[labels] > 1, labels, -1))


def dependence_by_likeness(host: Device, reference: Floats, units: Floats) -> Floats | None:
    """For each of the unit rows, a number d: a pair's null variance is 1 + d * d' times the usual.

    That is Bartlett's formula, with each row's covariance between two samples taken to be in
    proportion to their likeness in the `reference` rows. None if no samples repeat each other.
    """
    likeness = Likeness.of(host, reference)
    if not likeness or likeness.nearest[0] <= LEAST_RATIO * likeness.farthest[0]:
        return None
    profiles, parts = likeness.profiles, []
    space = np.empty(STRIP * len(profiles))
    for top in range(0, len(profiles), STRIP):
        r = np.triu(multiply(host, profiles[top : top + STRIP], profiles[top:], space), 1)
        first, second = np.nonzero(abs(r) > RELATED * likeness.farthest[0])
        parts.append((first + top, second + top, r[first, second]))
    return _dependence(host, units, len(profiles), *map(np.concatenate, zip(*parts, strict=True)))


def dependence_by_names(
    host: Device, reference: Floats, units: Floats, names: Sequence[str]
) -> Floats | None:
    """Likewise, where samples are alike if their `names` are near in order, as day1 and day2 are.

    That shows a time series or repeated visits even among too few features for their likeness.
    """
    order = np.array(sorted(range(len(names)), key=lambda at: _natural(names[at])))
    rows = reference[scattered(len(reference), PROBES // 2)].take(order, axis=1)
    least = max(LEAST_AUTOCORRELATION, 5 / np.sqrt(rows.size))  # 5 standard errors
    parts: list[tuple[Integers, Integers, Floats]] = []
    for lag in range(1, min(MOST_LAGS, len(names) // 4)):
        autocorrelation = (rows[:, lag:] * rows[:, :-lag]).sum() / len(rows)
        if autocorrelation < (least / 2 if parts else least):
            break
        parts.append((order[lag:], order[:-lag], np.full(len(names) - lag, autocorrelation)))
    if not parts:
        return None
    return _dependence(host, units, len(names), *map(np.concatenate, zip(*parts, strict=True)))


def _natural(name: str) -> list[tuple[int, str]]:
    """Sorts runs of digits as numbers."""
    return [(len(x) * (at % 2), x) for at, x in enumerate(re.split(r"0*([0-9]+)", name))]


def _dependence(
    host: Device, units: Floats, samples: int, first: Integers, second: Integers, alike: Floats
) -> Floats | None:
    """From some pairs of samples, and how `alike` each is."""
    # Chance gives as many pairs below 0 as above, so those below are taken off.
    if (excess := (alike * abs(alike)).sum()) <= 0:
        return None
    sums = np.empty(len(units))
    host.load(KERNELS).autocovariances(
        len(units), units, units.shape[1], first, second, abs(alike), len(alike), sums
    )
    scaled: Floats = np.maximum(sums, 0) * np.sqrt(2 * samples / excess)
    return scaled


def dependence_by_labels(labels: Integers, units: Floats) -> Floats:
    """Likewise, where any two samples of a label are equally alike."""
    sizes = np.bincount(labels)
    sums = np.square(label_means(units[:, : len(labels)], labels) * sizes).sum(axis=1) - 1
    scaled: Floats = np.maximum(sums, 0) * np.sqrt(len(labels) / (sizes * (sizes - 1)).sum())
    return scaled
