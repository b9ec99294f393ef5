"""Categorical covariates as strata: features are compared only between samples of one stratum."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Device, Floats, Integers
from geneloom.skeleton.correlations import row_width
from geneloom.skeleton.strata import Moments

KERNELS = "network/strata.cpp"
SCRATCH_ROWS = 6
# These four were chosen on the nulls and the habitats of benchmarks/network_accuracy.py.
LEAST_BLOCK = 30  # samples, to fit a stratum's own variances, size factors and slopes
LEAST_SEEN = 3  # of a block's samples; with fewer, a feature's values there are mostly depth
DEPTH_CLASSES, LEAST_OF_A_DEPTH_CLASS = 10, 10


def numbered(labels: Sequence[str] | Integers) -> Integers:
    """Classes from 0, in the order of their first samples, so that their names do not matter."""
    places: dict[object, int] = {}
    return np.array([places.setdefault(label, len(places)) for label in labels], np.int64)


def crossed(a: Integers, b: Integers) -> Integers:
    return numbered(a * _count(b) + b)


def _count(classes: Integers) -> int:
    return int(classes.max()) + 1


@dataclass(frozen=True)
class Strata:
    """Partitions of the samples.

    A stratum is a combination of labels. A block is a large stratum, such as a habitat, or the
    small ones, such as cages, that are left over.
    """

    stratum: Integers
    block: Integers
    factors: list[Integers]  # each of whose levels has its own mean

    @classmethod
    def of(cls, columns: Sequence[Sequence[str]]) -> Self:
        """From each covariate's labels. The order of the covariates does not matter."""
        given = sorted(map(numbered, columns), key=lambda x: (_count(x), x.tolist()))
        samples = len(given[0])
        stratum = block = np.zeros(samples, np.int64)
        for labels in given:
            stratum, split = crossed(stratum, labels), crossed(block, labels)
            large = np.bincount(split)[split] >= LEAST_BLOCK
            block = crossed(block, np.where(large, labels + 1, 0))
        factors: list[Integers] = []
        for labels in reversed(given):
            # A subject with one sample in each habitat can only have one mean for them all.
            own = crossed(block, labels)
            factor = own if 2 * (samples - _count(own)) >= samples - _count(labels) else labels
            if not any(_is_within(finer, factor) for finer in factors):
                factors.append(factor)
        return cls(stratum, block, factors)

    @property
    def blocks(self) -> list[Integers]:
        """The samples of each."""
        return [np.flatnonzero(self.block == at) for at in range(_count(self.block))]

    def centred(self, values: Floats) -> Floats:
        """Less their block's mean."""
        return values - (np.bincount(self.block, values) / np.bincount(self.block))[self.block]


def _is_within(finer: Integers, coarser: Integers) -> bool:
    return _count(crossed(finer, coarser)) == _count(finer)


@dataclass(frozen=True)
class Within:
    """Rows from which the strata and the quantities have been taken out."""

    units: Floats
    freedom: Floats  # of each row; 0 if nothing is left of it
    fine: Moments
    coarse: Moments


def within_strata(
    host: Device,
    values: Floats,
    seen: NDArray[np.bool_],
    strata: Strata,
    quantities: Sequence[Floats],
    depths: Floats,
) -> tuple[Within, list[bool]]:
    """Also says which of the `quantities` add to the strata and to those before them.

    `seen` is for the first rows, which are features. `depths` only put the samples in order.
    """
    samples = values.shape[1]
    # At right angles to each other and to the blocks' own factors, they settle in one sweep.
    own = [factor for factor in strata.factors if _is_within(factor, strata.block)]
    basis, added = np.empty((0, samples)), []
    for quantity in quantities:
        left = _residuals(host, quantity[None], seen[:0], strata, own, basis, strata.block)
        added.append(bool(left.freedom[0]))
        basis = np.concatenate([basis, left.units[: added[-1], :samples]])
    fine = _by_depth(strata.stratum, depths)
    return _residuals(host, values, seen, strata, strata.factors, basis, fine), added


def _by_depth(stratum: Integers, depths: Floats) -> Integers:
    """Rare features all vary most in the deepest samples, which widens a pair's null."""
    sizes = np.bincount(stratum)
    place = np.empty_like(stratum)
    place[np.lexsort((depths, stratum))] = np.arange(len(stratum))
    place -= (np.cumsum(sizes) - sizes)[stratum]
    classes = np.clip(sizes // LEAST_OF_A_DEPTH_CLASS, 1, DEPTH_CLASSES)
    return crossed(stratum, place * classes[stratum] // sizes[stratum])


def _residuals(
    host: Device,
    values: Floats,
    seen: NDArray[np.bool_],
    strata: Strata,
    factors: list[Integers],
    quantities: Floats,
    fine: Integers,
) -> Within:
    rows, samples = values.shape
    design = SimpleNamespace(
        samples=samples,
        block=strata.block,
        level=np.array(factors, np.int64),
        factors=len(factors),
        quantities=quantities,
        slopes=len(quantities),
        least_seen=LEAST_SEEN,
    )
    classes = []
    for of_sample in (fine, strata.stratum):
        count = _count(of_sample)
        second, third = np.empty((2, count, rows), np.float32)
        classes.append(
            SimpleNamespace(of_sample=of_sample, count=count, rows=rows, second=second, third=third)
        )
    table = SimpleNamespace(values=values, seen=seen, features=len(seen))
    units, freedom = np.zeros((rows, row_width(samples))), np.empty(rows)
    scratch = np.empty((host.threads, SCRATCH_ROWS, samples))
    host.load(KERNELS).unit_rows(
        rows, table, design, scratch, units.shape[1], units, freedom, *classes
    )
    return Within(units, freedom, *(Moments(x.second, x.third) for x in classes))
