"""Which groups of a mixture are one species, judged by their genes' next best groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.species.mixture import NONE, Labels, Mixture
from geneloom.species.proportional import compare
from geneloom.species.selection import Uniforms
from geneloom.species.shared_genes import MOST_SHARED, NOISE, is_shared_with_another

# These were set on simulated pangenomes with close relatives, and on the MetaHIT and mouse tables.
GENES_SAMPLED = 32  # of each group
CONFUSION = 0.2  # the posterior that a group's genes give to another, if they cannot be told apart
FALLBACK = 0.4  # the posterior that they give to another without it, if they are part of that
# The most that a part's log ratio to the whole may vary. The smaller it is, the more likely a
# strain's island or a drifted gene than a relative of the same size.
VARIANCE_BY_SIZE = (0.15, 0.25, 0.4, 0.6), (1.5, 0.5, 0.12, 0.04)  # ratios of sizes; variances
# Likewise for accessory genes. They are missing even where the whole is plentiful, unlike a rarer
# relative: its share of reads in those samples is not far under the share of such samples.
WITHOUT, VARIANCE_OF_ACCESSORY = 0.55, 0.2
# With many samples to show it, an island may vary more, since strains mix in any proportion.
ISLAND_FALLBACK, ISLAND_SUPPORT, VARIANCE_OF_ISLAND = 0.9, 20, ((0.5, 1), (0.5, 0.25))
DEPTH_RATIO = 1.1  # the logarithm of the most that the depths of their genes may differ
# Of the whole's genes. A small part may be deeper, as repeats and shared genes are, or be made of
# the shortest accessory genes.
SMALL_PART, LARGE_PART = 0.2, 0.4
GENES_OF_RELATIVE, SUPPORT_OF_RELATIVE = 20, 10  # with fewer, a part cannot be shown to be one
FEW_GENES, LEAST_POSTERIOR = 30, 0.5  # a group of few genes goes if they give it a lower posterior


@dataclass(frozen=True)
class GeneSample:
    """Some core genes of each group, with what `Mixture.rivals` gives for them."""

    groups: Labels
    logs: Floats
    sizes: Integers  # by group

    @classmethod
    def of(cls, mixture: Mixture, uniforms: Uniforms) -> Self:
        groups, logs = mixture.rivals(mixture.sample_core_genes(GENES_SAMPLED, uniforms))
        return cls(groups, logs, np.bincount(groups[:, 1], minlength=mixture.count).clip(1))

    def mean(self, values: Floats) -> Floats:
        """By group, of values by gene."""
        return np.bincount(self.groups[:, 1], values, len(self.sizes)) / self.sizes


def posterior(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp2(-log_odds.clip(-60, 60)))


def merge(mixture: Mixture, uniforms: Uniforms, *, is_last: bool = False) -> None:
    """Join groups that are one species, and dissolve those that hold no genes.

    `is_last` says that the search is over.
    """
    sampled, sizes = GeneSample.of(mixture, uniforms), mixture.core_sizes
    alone, own, rival, _ = sampled.logs.T
    staying = sampled.mean(posterior(own - np.logaddexp2(alone, rival)))
    dissolved = (sizes < 2) | ((staying < LEAST_POSTERIOR) & (sizes < FEW_GENES))

    into, apart = np.arange(mixture.count), np.zeros(mixture.count, bool)
    for part, whole, alike in _proposals(mixture, sampled, is_last):
        if into[part] == part and not dissolved[whole] and _root(into, whole) != part:
            into[part], apart[part] = whole, not alike
    stays = (into == np.arange(mixture.count)) & ~dissolved
    places = np.where(stays, np.cumsum(stays) - 1, NONE)
    while (into[into] != into).any():
        into = into[into]
    mixture.renumber(places[into].astype(np.int32), ~apart)


def _root(into: Integers, group: int) -> int:
    while into[group] != group:
        group = into[group]
    return group


def _proposals(mixture: Mixture, sampled: GeneSample, is_last: bool) -> list[tuple[int, int, bool]]:
    """A part, its whole, and whether its genes belong in the whole's profile; smallest first."""
    sizes, voting = mixture.core_sizes.clip(1), sampled.groups[:, 2] != NONE
    alone, own, rival, _ = sampled.logs[voting].T
    keys = sampled.groups[voting, 1].astype(np.int64) * mixture.count + sampled.groups[voting, 2]
    keys, pair = np.unique(keys, return_inverse=True)
    part, whole = np.divmod(keys, mixture.count)
    confusion = np.bincount(pair, posterior(rival - own), len(keys)) / sampled.sizes[part]
    fallback = np.bincount(pair, posterior(rival - alone), len(keys)) / sampled.sizes[part]
    ratio = sizes[part] / sizes[whole]
    near = np.flatnonzero(
        (np.maximum(confusion / CONFUSION, fallback / FALLBACK) > 1) & (ratio < 1.5)
    )
    part, whole = part[near], whole[near]
    confusion, fallback, ratio = confusion[near], fallback[near], ratio[near]

    host, sums = mixture.device.host, mixture.sums
    fit = compare(host, sums, part, whole, sizes)
    support = fit.support.clip(1e-9)
    lacking = fit.absent > 0.1 * support
    limit = np.where(ratio <= 1, np.interp(ratio, *VARIANCE_BY_SIZE), -np.inf)
    island = (fallback > ISLAND_FALLBACK) & (support >= ISLAND_SUPPORT)
    accessory = np.where(island, np.interp(ratio, *VARIANCE_OF_ISLAND), VARIANCE_OF_ACCESSORY)
    anywhere = fit.without > WITHOUT * fit.absent / (fit.absent + support)
    limit = np.where(lacking & anywhere, np.maximum(limit, accessory), limit)
    # Where samples may be set aside as lacking the part, a few others agree by chance.
    variance = fit.variance + lacking / support
    deeper = fit.log_ratio - np.log(ratio)
    short = (deeper > -2 * DEPTH_RATIO) & lacking & anywhere & (variance < accessory)
    same_depth = (np.abs(deeper) < DEPTH_RATIO) | ((ratio < SMALL_PART) & ((deeper > 0) | short))
    proportional = (fallback > FALLBACK) & (variance < limit) & same_depth
    confused = (confusion > CONFUSION) & (ratio <= 1)
    alike = (confused & (ratio > 0.3)) | (~lacking & (variance < 0.1))
    # A large part may be one of two close relatives, and its whole the genes that they share. So it
    # waits for the other to be found, and stays apart if the two have more genes than the whole.
    large = proportional & lacking & (ratio >= LARGE_PART)
    large &= (sizes[part] >= GENES_OF_RELATIVE) & (support >= SUPPORT_OF_RELATIVE)
    weight = np.bincount(whole, np.minimum(ratio, 1) * large, mixture.count)[whole]
    proportional &= ~large | (is_last & (weight <= 1))
    # Beside a far rarer relative, a species is nearly proportional to the genes that they share.
    like_sized = (ratio * MOST_SHARED > 1) & (sizes[part] >= GENES_OF_RELATIVE)
    for at in np.flatnonzero(proportional & like_sized & ~confused & (fit.variance > NOISE)):
        proportional[at] = not is_shared_with_another(host, sums, whole[at], part[at])
    chosen = np.flatnonzero(proportional | confused)
    chosen = chosen[np.lexsort((-fallback[chosen], sizes[part[chosen]]))]
    return list(zip(*(column[chosen].tolist() for column in (part, whole, alike)), strict=True))
