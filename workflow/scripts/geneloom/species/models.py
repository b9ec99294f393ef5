"""The distributions of a gene's count in one sample, given its expectation, as integer tables.

Each is a Poisson distribution whose mean is the expectation times a random ratio, with a small
chance of stray reads. counts.cuh defines levels, bins and the unit of a logarithm.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geneloom.kernels import Floats

BIT = 1024
MODELS = 8
LEAST_MEAN, MEANS = -64, 160
LEAST_TOTAL, TOTALS = -24, 160
LEAST_SHARE = -127
COARSE = 16
LEVEL = math.log(2) / 4  # as a natural logarithm
# The least count of each bin, and one past the last.
BIN_EDGES = np.array([*range(14), *np.ceil(2 ** (np.arange(15.5, 65) / 4))])
RATIOS = np.arange(-80, 49)  # as levels


@dataclass(frozen=True)
class Model:
    prior: float
    spread: float  # the standard deviation of the ratio's natural logarithm
    absent: float = 0.0  # the share of samples whose strain lacks the gene
    raised: float = 0.0  # the share of samples in which another organism adds reads
    strays: float = 0.004  # the share of samples whose count has nothing to do with the profile


# A gene of a species is core (the first three), accessory, or shared with another organism. The
# spreads span what core genes show in the MetaHIT counts and in windows of mouse gut genomes.
MEMBER = (
    Model(0.20, 0.15, absent=0.005),
    Model(0.22, 0.28, absent=0.005),
    Model(0.08, 0.5, absent=0.01, strays=0.01),
    Model(0.10, 0.33, absent=0.2, strays=0.01),
    Model(0.13, 0.33, absent=0.45, strays=0.01),
    Model(0.13, 0.33, absent=0.7, strays=0.01),
    Model(0.10, 0.33, absent=0.88),
    Model(0.04, 0.33, absent=0.1, raised=0.25, strays=0.1),
)
# A gene of no species varies around the samples' sizes by any amount.
# These come in sets of MODELS, and their priors are fitted to the table.
ALONE = tuple(
    tuple(Model(1, spread, absent) for spread in (0.1, 0.3, 0.55, 0.85, 1.2, 1.6, 2.1, 2.8))
    for absent in (0.0, 0.45, 0.88)
)


@dataclass(frozen=True)
class Tables:
    """`Models` in likelihood.cuh."""

    log_odds: NDArray[np.int16]
    log_zero: NDArray[np.int32]
    log_prior: NDArray[np.int32]


def logs_of(values: ArrayLike) -> NDArray[np.int32]:
    return np.rint(np.log2(values) * BIT).astype(np.int32)


@cache
def tables_of(models: tuple[Model, ...]) -> Tables:
    chances = np.stack([chances_of(model) for model in models], axis=-1)
    odds = np.concatenate([chances[:1], chances[1:] / chances[0]])
    means = np.arange(LEAST_TOTAL + LEAST_SHARE, LEAST_TOTAL + TOTALS) - LEAST_MEAN
    return Tables(
        np.rint(np.log2(odds) * (BIT / COARSE)).astype(np.int16),
        logs_of(chances[0, means.clip(0, MEANS - 1)]),
        logs_of([model.prior for model in models]),
    )


def chances_of(model: Model) -> Floats:
    """By the bin of a count and the level of its expectation."""
    minor_strain = 0.15  # of the samples that lack a gene, those where a minor strain has it
    ratios = (1 - model.absent - model.raised) * _normal(RATIOS, model.spread)
    ratios += model.absent * minor_strain * _flat(-28, -1) + model.raised * _flat(2, 24)
    poisson = _poisson()
    chances = np.zeros((len(poisson), MEANS))
    for at in np.flatnonzero(ratios > 1e-12).tolist():
        chances += ratios[at] * poisson[:, at : at + MEANS]
    chances[0] += model.absent * (1 - minor_strain)
    strays = -np.diff((BIN_EDGES + 1) ** -0.5)
    return (1 - model.strays) * chances + model.strays * strays[:, None]


def log_spread() -> NDArray[np.int32]:
    """The prior of a gene's total around its species' typical one, by levels from -TOTALS on.

    It is that of bacterial genes' lengths, with a tail for multiple copies and partial genes.
    """
    levels = np.arange(-TOTALS, TOTALS)
    return logs_of(0.95 * _normal(levels, 0.7) + 0.05 * _normal(levels, 2) + 1e-7)


def _normal(levels: NDArray[np.int64], spread: float) -> Floats:
    density = np.exp(-((levels * LEVEL) ** 2) / (2 * spread**2))
    return density / density.sum()


def _flat(least: int, most: int) -> Floats:
    return ((least <= RATIOS) & (most >= RATIOS)) / (most - least + 1)


@cache
def _poisson() -> Floats:
    """By bin, and by the level of the mean from LEAST_MEAN + RATIOS[0] on."""
    log_means = LEVEL * np.arange(LEAST_MEAN + RATIOS[0], LEAST_MEAN + MEANS + RATIOS[-1])
    middles = (BIN_EDGES[:-1] + BIN_EDGES[1:] - 1) / 2
    factors = np.log(np.diff(BIN_EDGES)) - [math.lgamma(count + 1) for count in middles]
    logs = middles[:, None] * log_means + factors[:, None]
    chances = np.exp(logs - logs.max(axis=0))
    return chances / chances.sum(axis=0)
