"""Which groups of a fitted mixture are species.

The others stay in the mixture, so that their genes go to no species.
"""

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.species.merging import GeneSample
from geneloom.species.mixture import NONE, Flags, Mixture
from geneloom.species.options import GroupOptions
from geneloom.species.search import typical_size
from geneloom.species.selection import Uniforms
from geneloom.species.shared_genes import MOST_SHARED, are_sums
from geneloom.species.strains import join_strains

ADVISED_SAMPLES = 20
# These pass the species of simulated pangenomes and of the MetaHIT and mouse tables, and refuse
# what independent genes form in 8 to 200 samples, of one habitat or several.
LEAST_SURE_SHARE = 0.2  # of a group's core genes, those that are certain
# The bits by which a group's genes are likelier with it than with no group, in a table of up to so
# many genes. In larger ones more genes agree by chance, and it grows with the cube root.
LEAST_EVIDENCE, GENES_FOR_EVIDENCE = 100, 10_000
LEAST_DEVIANCE = 1  # nats a gene, by which a profile differs from the samples' sizes
MOST_DISPERSION, GENES_FOR_DISPERSION = 0.5, 200  # the overdispersion of core genes
FLAT, MOST_DISPERSION_IF_FLAT = 0.05, 0.15  # the variance of a log profile where it is present


def species_of_groups(
    mixture: Mixture,
    uniforms: Uniforms,
    sizes: Integers,
    cores: Integers,
    totals: Floats,
    options: GroupOptions,
) -> Integers:
    """For each group, the one that holds its species' core genes, or NONE if it is of no species.

    `sizes` counts each group's certain genes, and `cores` the core genes among those. `totals` are
    the samples' reads.
    """
    sampled = GeneSample.of(mixture, uniforms)
    alone, own = sampled.logs.T[:2]
    evidence = LEAST_EVIDENCE * max(len(mixture.counts) / GENES_FOR_EVIDENCE, 1) ** (1 / 3)
    flat = _variance_where_present(mixture) < FLAT
    valid = (
        (cores >= np.maximum(2, LEAST_SURE_SHARE * mixture.core_sizes))
        & ((mixture.core_sizes - 1) * sampled.mean(np.logaddexp2(0, own - alone)) >= evidence)
        & (_deviance(mixture, mixture.sample_sizes) >= LEAST_DEVIANCE)
        & (_deviance(mixture, totals) >= LEAST_DEVIANCE)  # or its genes have only stray reads
        & (
            overdispersion(mixture, uniforms)
            < np.where(flat, MOST_DISPERSION_IF_FLAT, MOST_DISPERSION)
        )
    )
    groups, species = np.flatnonzero(valid), np.full(mixture.count, NONE)
    joined = join_strains(mixture.device.host, mixture.sums[groups], mixture.core_sizes[groups])
    species[groups] = np.append(groups, NONE)[joined]

    sizes = np.bincount(species + 1, sizes, mixture.count + 1)[1:].astype(np.int64)
    kept = sizes >= max(options.min_group_size, options.min_species_size * typical_size(sizes))
    kept[_sums_of_two(mixture, sampled, kept)] = False
    return np.where(np.append(kept, False)[species], species, NONE)


def _deviance(mixture: Mixture, sample_sizes: Floats) -> Floats:
    """Each profile's Poisson deviance from the samples' sizes, less its noise, in nats a gene.

    With enough samples the deepest is left out, since all genes of one sample look proportional.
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


def overdispersion(mixture: Mixture, uniforms: Uniforms) -> Floats:
    """The overdispersion of each group's core genes around its profile."""
    counts, sums = mixture.counts, mixture.sums
    listed = mixture.sample_core_genes(GENES_FOR_DISPERSION, uniforms)
    groups = mixture.groups_of(listed)
    shares, found = sums / sums.sum(axis=1, keepdims=True).clip(1), np.empty((len(listed), 2))
    mixture.device.host.load("species/overdispersion.cpp").overdispersion(
        len(listed), counts, counts.reads, listed, groups, shares, counts.samples, found
    )
    errors, squares = (np.bincount(groups, column, mixture.count) for column in found.T)
    return errors / np.maximum(squares, 1e-9)


def _sums_of_two(mixture: Mixture, sampled: GeneSample, valid: Flags) -> Integers:
    """The groups whose profile is the sum of two others': genes that two species share.

    Here the two are those that its genes fit next best, so neither need ever be alone in a sample.
    """
    trios = np.column_stack([sampled.groups[:, 1], np.sort(sampled.groups[:, 2:], axis=1)])
    trios = trios[np.append(valid, False)[trios].all(axis=1)]
    trios, votes = np.unique(trios, axis=0, return_counts=True)
    sizes = mixture.core_sizes[trios]
    likely = (votes >= sampled.sizes[trios[:, 0]] / 4) & (
        sizes[:, 0] < MOST_SHARED * sizes[:, 1:].max(axis=1)
    )
    trios = trios[likely]
    sums = mixture.sums
    return trios[are_sums(mixture.device.host, sums[trios[:, 0]], sums[trios.T[1:]]), 0]
