"""Which groups of a fitted mixture are species.

The others stay in the mixture, so that their genes go to no species.
"""

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.species.merging import GeneSample, sample_core_genes
from geneloom.species.mixture import Flags, Mixture
from geneloom.species.options import GroupOptions
from geneloom.species.proportional import compare
from geneloom.species.search import typical_size

ADVISED_SAMPLES = 20
# These pass the species of simulated pangenomes and of the MetaHIT and mouse tables, and refuse
# what independent genes form in 8 to 200 samples, of one habitat or several.
LEAST_SURE_SHARE = 0.2  # of the genes that form a profile, those that are certain
# The bits by which a group's genes are likelier with it than with no group, in a table of up to so
# many genes. In larger ones more genes agree by chance, and it grows with the cube root.
LEAST_WORTH, GENES_FOR_WORTH = 100, 10_000
LEAST_PATTERN = 1  # nats a gene, by which a profile differs from the samples' sizes
MOST_SCATTER, GENES_FOR_SCATTER = 0.5, 200  # the overdispersion of core genes
FLAT, MOST_SCATTER_IF_FLAT = 0.05, 0.15  # the variance of a log profile where it is present
MIXED_VARIANCE, MIXED_SUPPORT = 0.1, 15  # of a log ratio to the sum of two other profiles


def valid_species(
    mixture: Mixture,
    uniforms: Floats,
    sizes: Integers,
    cores: Integers,
    totals: Floats,
    options: GroupOptions,
) -> Flags:
    """By group. `sizes` and `cores` count its certain genes; `totals` are the samples'."""
    sampled = GeneSample.of(mixture, mixture.get("group"), mixture.get("is_core"), uniforms)
    alone, own = sampled.logs.T[:2]
    worth = LEAST_WORTH * max(len(mixture.counts) / GENES_FOR_WORTH, 1) ** (1 / 3)
    flat = _variance_where_present(mixture) < FLAT
    valid = (
        (cores >= np.maximum(2, LEAST_SURE_SHARE * mixture.core_sizes))
        & ((mixture.core_sizes - 1) * sampled.mean(np.logaddexp2(0, own - alone)) >= worth)
        & (_pattern(mixture, mixture.sample_sizes) >= LEAST_PATTERN)
        & (_pattern(mixture, totals) >= LEAST_PATTERN)  # or its genes have only stray reads
        & (overdispersion(mixture, uniforms) < np.where(flat, MOST_SCATTER_IF_FLAT, MOST_SCATTER))
    )
    least = max(options.min_group_size, options.min_species_size * typical_size(sizes[valid]))
    valid &= sizes >= least
    valid[_sums_of_two(mixture, sampled, valid)] = False
    return valid


def _pattern(mixture: Mixture, sample_sizes: Floats) -> Floats:
    """What a typical gene of each group says against the samples' sizes, beyond counting noise.

    Of many samples the strongest is left out: all that is found in just one looks alike.
    """
    sums = mixture.sums.astype(np.float64)
    sizes = np.tile(sample_sizes, (len(sums), 1))
    if sums.shape[1] >= ADVISED_SAMPLES:
        strongest = np.arange(len(sums)), sums.argmax(axis=1)
        sums[strongest] = sizes[strongest] = 0
    expected = sizes * (sums.sum(axis=1) / sizes.sum(axis=1))[:, None]
    ratios = np.divide(sums, expected, out=np.ones_like(sums), where=sums > 0)
    return ((sums * np.log(ratios)).sum(axis=1) - sums.shape[1] / 2) / mixture.core_sizes.clip(1)


def _variance_where_present(mixture: Mixture) -> Floats:
    """Genes that share only a habitat add up to a profile that is flat within it."""
    relative = (mixture.sums + 0.5) / mixture.sample_sizes
    present = relative > 0.1 * relative.mean(axis=1, keepdims=True)
    return np.log(relative).var(axis=1, where=present)


def overdispersion(mixture: Mixture, uniforms: Floats) -> Floats:
    """The overdispersion of each group's core genes around its profile."""
    counts, group, sums = mixture.counts, mixture.get("group"), mixture.sums
    listed = sample_core_genes(mixture, group, mixture.get("is_core"), uniforms, GENES_FOR_SCATTER)
    shares, found = sums / sums.sum(axis=1, keepdims=True).clip(1), np.empty((len(listed), 2))
    mixture.device.host.load("species/overdispersion.cpp").overdispersion(
        len(listed), counts, counts.reads, listed, group[listed], shares, counts.samples, found
    )
    errors, squares = (np.bincount(group[listed], column, mixture.count) for column in found.T)
    return errors / np.maximum(squares, 1e-9)


def _sums_of_two(mixture: Mixture, sampled: GeneSample, valid: Flags) -> Integers:
    """The groups whose profile is the sum of two others': genes that two species share."""
    trios = np.column_stack([sampled.groups[:, 1], np.sort(sampled.groups[:, 2:], axis=1)])
    trios = trios[np.append(valid, False)[trios].all(axis=1)]
    trios, votes = np.unique(trios, axis=0, return_counts=True)
    sizes = mixture.core_sizes[trios]
    likely = (votes >= sampled.sizes[trios[:, 0]] / 4) & (
        sizes[:, 0] < 1.5 * sizes[:, 1:].max(axis=1)
    )
    trios = trios[likely]
    own, first, second = mixture.sums[trios.T].astype(np.float64)
    rows = np.concatenate([own, _best_sum(own, np.stack([first, second])), first, second])
    places = np.arange(len(own))
    both, *each = (
        compare(mixture.device.host, rows, places, places + len(own) * side) for side in (1, 2, 3)
    )
    limit = np.minimum(MIXED_VARIANCE, np.minimum(*(one.variance for one in each)) / 3)
    everywhere = both.support >= np.maximum(MIXED_SUPPORT, 10 * both.absent)
    return trios[(both.variance < limit) & everywhere, 0]


def _best_sum(reads: Floats, parts: Floats) -> Floats:
    """For each row of `reads`, its negative binomial regression on that row of both `parts`."""
    parts = parts * (reads.sum(axis=1, keepdims=True) / parts.sum(axis=2, keepdims=True) / 2)
    for _ in range(20):  # multiplicative updates
        expected = parts.sum(axis=0) + 0.5
        weights = parts / (1 + 0.1 * expected)
        surplus = (weights * (reads + 0.5) / expected).sum(axis=2, keepdims=True)
        parts *= surplus / weights.sum(axis=2, keepdims=True).clip(1e-300)
    return parts.sum(axis=0)
