"""The search for a mixture's groups: rounds of seeding, splitting and merging."""

import logging

import numpy as np

from geneloom.kernels import Array, Floats, Integers
from geneloom.progress import progress
from geneloom.species import selection
from geneloom.species.merging import merge
from geneloom.species.mixture import NONE, Labels, Mixture
from geneloom.species.selection import Uniforms, copy_of, count_of, rows_of, sample, set_flags

log = logging.getLogger(__name__)

LEAST_ROUNDS, MOST_ROUNDS = 4, 12
SPLITTING_ROUNDS = (1, 3)
# A round has a seed for each small genome's worth of genes. A small table can afford many more.
LEAST_SEEDS, MOST_SEEDS, GENES_PER_SEED, CHEAP_PAIRS = 128, 8192, 2000, 2_000_000
LEAST_GENES_PER_SEED = 3  # or seeds would have no genes to gather
SWEEPS_TO_GROW = 3
SURE = 0.9  # a gene that is less certain may seed a group
LEAST_SEEN = 3  # samples; any two genes that are seen in fewer look proportional
CLEARLY_SEEN = 12
LEAST_TO_SPLIT = 20  # core genes
READS_TO_SPLIT = 100  # in the genes that start a group's other half


class Search:
    def __init__(self, mixture: Mixture) -> None:
        self.mixture, self._device, counts = mixture, mixture.device, mixture.counts
        self._seen = np.subtract(counts.starts[1:], counts.starts[:-1], dtype=np.int32)
        # By gene, on the device:
        self._seen_on_device = self._device.upload(self._seen)
        self._usable = self._device.upload(self._seen >= min(LEAST_SEEN, counts.samples))
        self._tried = self._device.zeros(len(counts), bool)  # as a seed
        self._uniforms = Uniforms()

    def uniforms(self) -> Uniforms:
        """New random numbers."""
        self._uniforms = self._uniforms.following()
        return self._uniforms

    def run(self) -> None:
        """Go on while rounds find new groups, with more seeds while many of them do."""
        mixture = self.mixture
        genes = len(mixture.counts)
        seeds = max(genes // GENES_PER_SEED, min(CHEAP_PAIRS // genes, 512), LEAST_SEEDS)
        with progress("finding species", None, "rounds") as advance:
            for number in range(MOST_ROUNDS):
                before = self._established()
                self._seed(min(seeds, MOST_SEEDS))
                if number in SPLITTING_ROUNDS:
                    self._split()
                merge(mixture, self.uniforms())
                advance(1)
                gained = self._established() - before
                log.debug("round %d: %d groups, %d gained", number, mixture.count, gained)
                if number + 1 >= LEAST_ROUNDS and gained <= 0.02 * before:
                    break
                if gained > seeds / 2:
                    seeds *= 2
        mixture.sweep(self._usable)
        merge(mixture, self.uniforms(), is_last=True)
        mixture.sweep(self._usable)
        mixture.sweep(wide=True)

    def _established(self) -> int:
        """The groups that are not far smaller than that of the typical gene."""
        sizes = self.mixture.core_sizes
        return int(np.count_nonzero(sizes >= max(3, 0.05 * typical_size(sizes))))

    def _seed(self, most: int) -> None:
        """Some genes that no group explains become groups, and gather the others."""
        mixture, device, known = self.mixture, self._device, self.mixture.count
        pool, untried = device.empty((2, len(mixture.counts)), bool)
        device.load(selection.KERNELS).unexplained(
            len(pool), mixture.genes, self._usable, self._tried, SURE, pool, untried
        )
        if not count_of(device, untried):
            self._tried, untried = device.zeros(len(pool), bool), pool
        if unexplained := count_of(device, pool):
            seeds = self._choose_seeds(untried, min(most, -(-unexplained // LEAST_GENES_PER_SEED)))
            set_flags(device, self._tried, seeds, True)
            mixture.add_groups(len(seeds), seeds, known + np.arange(len(seeds)))
            sizes = np.append(np.zeros(known), np.full(len(seeds), 2 * unexplained / len(seeds)))
            self._grow(pool, seeds, sizes, sizes)
            merge(mixture, self.uniforms())
        mixture.sweep(self._usable)

    def _choose_seeds(self, candidates: Array, most: int) -> Integers:
        """Those with the lowest random keys.

        A gene that is seen more often has the clearer profile, so its key has a larger divisor.
        """
        device = self._device
        if count_of(device, candidates) <= most:
            return device.download(rows_of(device, candidates))
        uniforms, seeds = self.uniforms(), np.empty(0, np.int64)
        weights = np.minimum(np.arange(self.mixture.counts.samples + 1), CLEARLY_SEEN) ** 2
        # Only keys under a limit are fetched. It is a power of two, so that no rounding enters.
        limit = 2.0**-16
        while len(seeds) < most:
            seeds = sample(device, candidates, self._seen_on_device, limit * weights, uniforms)
            limit *= 8
        keys = uniforms.of(device.host, seeds) / weights[self._seen[seeds]]
        return seeds[keys <= np.partition(keys, most - 1)[most - 1]][:most]

    def _split(self) -> None:
        """A few genes of each group start a sibling, and the two divide the rest."""
        mixture, known = self.mixture, self.mixture.count
        large = np.flatnonzero(mixture.core_sizes >= LEAST_TO_SPLIT)
        if not len(large):
            return
        siblings = np.append(np.full(known, NONE), large).astype(np.int32)
        siblings[large] = known + np.arange(len(large))
        wanted = np.zeros(known)
        wanted[large] = np.minimum(
            np.ceil(READS_TO_SPLIT / np.exp2(mixture.centres[large] / 4)),
            mixture.core_sizes[large] / 2,
        )
        uniforms = self.uniforms()
        some = mixture.sample_core_genes(8 * wanted, uniforms)
        groups = mixture.groups_of(some)
        order = np.lexsort((uniforms.of(self._device.host, some), groups))
        some, groups = some[order], groups[order]
        is_seed = np.arange(len(some)) - np.searchsorted(groups, groups) < wanted[groups]
        sizes = np.append(mixture.members, mixture.members[large]) / 2
        mixture.add_groups(len(large), some[is_seed], siblings[groups[is_seed]])
        self._grow(copy_of(self._device, mixture.genes.is_core), some[is_seed], sizes, 0, siblings)
        merge(mixture, self.uniforms())
        mixture.sweep(self._usable)

    def _grow(
        self,
        genes: Array,
        seeds: Integers,
        first_sizes: Floats,
        sizes: Floats | int,
        siblings: Labels | None = None,
    ) -> None:
        """Seeds sit out the first sweep, since without them their groups have no profile."""
        others = copy_of(self._device, genes)
        set_flags(self._device, others, seeds, False)
        self.mixture.sweep(others, least_sizes=first_sizes, siblings=siblings)
        for sweep in range(SWEEPS_TO_GROW):
            self.mixture.sweep(
                genes, least_sizes=sizes if sweep else first_sizes, siblings=siblings
            )


def typical_size(sizes: Integers) -> int:
    """That of the median gene's group."""
    rising = np.sort(np.append(sizes, 0))
    return int(rising[np.searchsorted(np.cumsum(rising), rising.sum() / 2)])
