"""Categorical covariates as strata: features are compared only between samples of one stratum."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from types import SimpleNamespace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Device, Floats, Integers
from geneloom.skeleton.correlations import row_width

KERNELS = "network/strata.cpp"
SCRATCH_ROWS = 6
# These four were chosen on the nulls and the habitats of benchmarks/network_accuracy.py.
LEAST_BLOCK = 30  # samples, to fit a stratum's own variances, size factors and slopes
LEAST_SEEN = 3  # of a block's samples; with fewer, a feature's values there are mostly depth
DEPTH_CLASSES, LEAST_OF_A_DEPTH_CLASS = 10, 15


def numbered(labels: Sequence[str] | Integers) -> Integers:
    """Classes from 0, in the order of their first samples, so that their names do not matter."""
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    numbers: Integers = firsts.argsort().argsort()[places]
    return numbers


def label_means(rows: Floats, labels: Integers) -> Floats:
    """Rows by labels, which have no gaps."""
    sizes = np.bincount(labels)
    in_order = rows.take(np.argsort(labels, kind="stable"), axis=1)
    means: Floats = np.add.reduceat(in_order, sizes.cumsum() - sizes, axis=1) / sizes
    return means


def listed_by_label(device: Device, labels: Integers) -> SimpleNamespace:
    """For a kernel: the samples label by label, and where each label's start."""
    sizes, samples = np.bincount(labels), np.argsort(labels, kind="stable")
    starts = device.upload(np.append(0, sizes.cumsum()))
    return SimpleNamespace(samples=device.upload(samples), starts=starts, count=len(sizes))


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
    def of(
        cls, columns: Sequence[Sequence[str] | Integers], ranges: Sequence[Integers] = ()
    ) -> Self:
        """From each covariate's labels, in any order. The labels of `ranges` make no blocks."""
        blocking, others = (
            sorted(map(numbered, some), key=lambda x: (_count(x), x.tolist()))
            for some in (columns, ranges)
        )
        given = sorted(blocking + others, key=_count)
        samples = len(given[0])
        stratum, block = reduce(crossed, given), np.zeros(samples, np.int64)
        for labels in blocking:
            split = crossed(block, labels)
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
    moments: NDArray[np.float32]  # strata by rows; see skeleton/strata.cuh


def within_strata(
    host: Device,
    values: Floats,
    seen: NDArray[np.bool_],
    strata: Strata,
    quantities: Sequence[Floats],
) -> tuple[Within, list[bool]]:
    """Also says which of the `quantities` add to the strata and to those before them.

    `seen` is for the first rows, which are features.
    """
    samples = values.shape[1]
    # At right angles to each other and to the blocks' own factors, they settle in one sweep.
    own = [factor for factor in strata.factors if _is_within(factor, strata.block)]
    basis, added = np.empty((0, samples)), []
    for quantity in quantities:
        left = _residuals(host, quantity[None], seen[:0], strata, own, basis)
        added.append(bool(left.freedom[0]))
        basis = np.concatenate([basis, left.units[: added[-1], :samples]])
    return _residuals(host, values, seen, strata, strata.factors, basis), added


def by_depth(stratum: Integers, depths: Floats) -> Integers:
    """Cuts each stratum into classes of depth.

    Rare features all vary most in the deepest samples, which widens a pair's null.
    """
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
    count = _count(strata.stratum)
    moments = np.empty((count, rows), np.float32)
    classes = SimpleNamespace(of_sample=strata.stratum, count=count, rows=rows, second=moments)
    table = SimpleNamespace(values=values, seen=seen, features=len(seen))
    units, freedom = np.zeros((rows, row_width(samples))), np.empty(rows)
    scratch = np.empty((host.threads, SCRATCH_ROWS, samples))
    host.load(KERNELS).unit_rows(
        rows, table, design, scratch, units.shape[1], units, freedom, classes
    )
    return Within(units, freedom, moments)
