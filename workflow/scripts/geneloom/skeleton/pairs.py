"""Level 0: the pairs of features that are correlated at all, and their false discovery rates."""

from dataclasses import dataclass
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from geneloom.errors import InputError
from geneloom.kernels import Array, Device, Floats
from geneloom.kernels.sort import sort_pairs
from geneloom.skeleton.correlations import Correlations
from geneloom.skeleton.options import SkeletonOptions
from geneloom.skeleton.strata import Moments

KERNELS = "skeleton/pairs.cu"
LAST_BIN = 1 << 14
RUN = 32
MOST_PAIRS = 2**30
BYTES_PER_PAIR = 180  # with the graph that is built from them
# The histogram only bounds the cut. It meets a twentieth of all pairs or more, so past this many
# classes their own tests would cost more than the correlations did.
MOST_CLASSES_OF_A_HISTOGRAM = 64


@dataclass(frozen=True)
class Pairs:
    """Pairs on the device in the order of their keys (see pairs.cuh), then of their features.

    The q of pair i is the lesser of `q_in_run[i]` and `q_after_run[i // RUN]`.
    """

    pairs: Array  # uint64
    keys: Array  # uint64
    q_in_run: Array  # float64
    q_after_run: Floats
    r: Array = None  # float64, within strata, where a key holds the equivalent correlation
    freedom: Array = None  # float64, within strata

    def __len__(self) -> int:
        return len(self.pairs)


class Critical(NamedTuple):
    """Below these, Fisher's z test does not reject."""

    z: float
    r: float


@lru_cache(16)
def critical(device: Device, alpha: float, freedom: int) -> Critical:
    out = device.empty(2, np.float64)
    device.load(KERNELS).critical(1, alpha, freedom, out)
    return Critical(*device.download(out).tolist())


def p_values(device: Device, r: Floats, freedom: int) -> Floats:
    out = device.empty(len(r), np.float64)
    device.load(KERNELS).p_values(len(r), device.upload(r), freedom, out)
    return device.download(out)


def correlated_pairs(
    correlations: Correlations, freedom: int, options: SkeletonOptions, null: Moments
) -> Pairs:
    device = correlations.device
    if options.fdr:
        least = _below_the_cut(correlations, null, freedom, options.fdr)
    else:
        least = critical(device, options.alpha, freedom).r
    keys, pairs = _select(correlations, null, least)
    one, smallest = np.array([1.0, min(least, 1.0)]).view(np.uint64).tolist()
    keys, pairs = sort_pairs(device, keys, pairs, (one - smallest).bit_length() + 1)

    count, runs = len(keys), -(-len(keys) // RUN)
    q, lowest = device.empty(count, np.float64), device.empty(runs, np.float64)
    all_pairs = comb(correlations.features, 2)
    device.load(KERNELS).step_up(runs, keys, count, RUN, freedom, all_pairs, q, lowest, block=64)
    from_run = np.minimum.accumulate(np.append(device.download(lowest), 1.0)[::-1])[::-1]
    if options.fdr:
        last = max(0, int(np.count_nonzero(from_run[:-1] <= options.fdr)) - 1) * RUN
        count = last + int(np.count_nonzero(device.download(q[last : last + RUN]) <= options.fdr))
    r = own = None
    if null.classes:
        r, own = device.empty(count, np.float64), device.empty(count, np.float64)
        source = correlations.matrix, correlations.rows, correlations.width
        device.load(KERNELS).describe(count, pairs, *source, null, r, own)
    return Pairs(pairs[:count], keys[:count], q[:count], from_run[1:], r, own)


def _below_the_cut(correlations: Correlations, null: Moments, freedom: int, rate: float) -> float:
    """An |r| a little below that of every pair that Benjamini and Hochberg accept."""
    device = correlations.device
    least = critical(device, rate, freedom).r * (1 - 1e-9)
    counts = device.zeros(LAST_BIN + 1, np.uint64)
    null = null if null.classes <= MOST_CLASSES_OF_A_HISTOGRAM else Moments()
    for strip in correlations.strips(upper=True):
        device.load(KERNELS).histogram(
            strip.rows * device.lanes, strip, null, least, LAST_BIN, counts
        )
    # No pair of a bin has a lower p than its upper edge, or a higher rank than its lower edge.
    ranks = np.cumsum(device.download(counts)[::-1])[::-1]
    p = p_values(device, np.arange(1, LAST_BIN + 2) / LAST_BIN, freedom)
    possible = p * comb(correlations.features, 2) <= rate * ranks * (1 + 1e-9)
    return max(least, int(possible.argmax()) / LAST_BIN) if possible.any() else 1.0


def _select(correlations: Correlations, null: Moments, least: float) -> tuple[Array, Array]:
    """The keys of the pairs whose |r| is `least` or more, and those pairs, row by row."""
    device = correlations.device
    select = device.load(KERNELS).select
    parts, total = [], 0
    for strip in correlations.strips(upper=True):
        items, counts = strip.rows * device.lanes, device.empty(strip.rows, np.int32)
        select(items, strip, null, least, counts, None, None, None)
        offsets = device.offsets(counts)
        size = int(offsets[-1])
        total += size
        if total > MOST_PAIRS:
            raise InputError(
                f"more than {MOST_PAIRS:,} pairs of features are correlated, which is the limit. "
                "Sum the features into groups, or lower fdr or alpha."
            )
        device.require(total * BYTES_PER_PAIR, f"a graph of at least {total:,} correlated pairs")
        parts.append((device.empty(size, np.uint64), device.empty(size, np.uint64)))
        select(items, strip, null, least, counts, offsets, *parts[-1])
    if len(parts) == 1:
        return parts[0]
    keys, pairs = device.empty(total, np.uint64), device.empty(total, np.uint64)
    while parts:
        size = len(parts[-1][0])
        keys[total - size : total], pairs[total - size : total] = parts.pop()
        total -= size
    return keys, pairs
