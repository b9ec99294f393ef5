"""Takes off the background of stray reads that every gene has in a very deep table.

The models expect an absent gene to have no reads. On a background, accessory genes fit their
species no longer, and a rare species' short genes have another profile than its long ones.
"""

import logging

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.kernels.runs import runs_within
from geneloom.species.counts import Counts

log = logging.getLogger(__name__)

GENES_TO_JUDGE, ENTRIES_AT_ONCE = 8192, 1 << 22
BINS = 64  # the counts that are told apart, from 0 on
SAMPLE_SHIFT, COUNT_MASK = 16, 0xFFFF  # of an entry, as in counts.cuh
# These were set on simulated pangenomes of 20 to 2,000 reads a cell.
LOWEST = 0.15  # the share of a sample's genes that is taken to be absent
MOST_VARIANCE = 0.3  # of those genes' rates, as a share of their mean and of its square
MOST_SHARE = 0.02  # of a sample's reads; more than that are no strays
CLEARED = 0.95  # the share of absent genes that is left with no reads


def without_background(host: Device, counts: Counts) -> Counts:
    """`counts` itself if it has no background. Otherwise its entries are overwritten."""
    levels = _poisson_quantiles(background(counts)).astype(np.uint32)
    if not levels.any():
        return counts
    log.info("up to %d stray reads a gene and sample are ignored in finding species", levels.max())
    (sizes, reads), filled = np.empty((2, len(counts)), np.int64), 0
    for first, stop in runs_within(counts.starts, ENTRIES_AT_ONCE):
        entries = counts.entries[counts.starts[first] : counts.starts[stop]]
        entries = entries - np.minimum(levels[entries >> SAMPLE_SHIFT], entries & COUNT_MASK)
        left, bounds = entries & COUNT_MASK, counts.starts[first : stop + 1] - counts.starts[first]
        for sums, values in ((sizes, left > 0), (reads, left)):
            sums[first:stop] = np.diff(np.append(0, values.cumsum(dtype=np.int64))[bounds])
        kept = entries[left > 0]
        counts.entries[filled : filled + len(kept)] = kept
        filled += len(kept)
    return Counts(host.offsets(sizes), counts.entries[:filled], reads, counts.samples)


def background(counts: Counts) -> Floats:
    """By sample, the mean reads of an absent gene; 0 unless the lowest counts are of one Poisson.

    Their rates' mean and variance come from the histogram, by Robbins' empirical Bayes formula.
    """
    none = np.zeros(counts.samples)
    if not len(counts.entries):
        return none
    step = max(len(counts) // GENES_TO_JUDGE, len(counts.entries) // ENTRIES_AT_ONCE) + 1
    rows = range(0, len(counts), step)
    entries = np.concatenate([counts.entries[slice(*counts.starts[at : at + 2])] for at in rows])
    samples, reads = entries >> SAMPLE_SHIFT, entries & COUNT_MASK
    depths = np.bincount(samples, reads, counts.samples).clip(1) / len(rows)
    cells = samples * BINS + np.minimum(reads, BINS - 1)
    genes = np.bincount(cells, minlength=counts.samples * BINS).reshape(-1, BINS)
    genes[:, 0] = len(rows) - genes.sum(axis=1)

    low, k = genes.cumsum(axis=1) - genes < LOWEST * len(rows), np.arange(BINS)
    number, first, second = (
        ((genes * weights)[:, power:] * low[:, : BINS - power]).sum(axis=1)
        for power, weights in enumerate((k**0, k, k * (k - 1)))
    )
    rates = first / number
    usable = (first > 0) & ~low[:, -3]
    if usable.mean() < 0.5:
        return none
    rate = rates[usable]
    variance = second[usable] / number[usable] - rate**2
    share = np.median(rate / depths[usable])
    if np.median(variance / np.minimum(rate, rate**2)) > MOST_VARIANCE or share > MOST_SHARE:
        return none
    return np.minimum(rates, share * depths)  # a rare species can raise one sample's estimate


def _poisson_quantiles(means: Floats) -> Integers:
    ratios = np.column_stack([np.exp(-means), means[:, None] / np.arange(1, 2 * BINS)])
    return (ratios.cumprod(axis=1).cumsum(axis=1) < CLEARED).sum(axis=1)
