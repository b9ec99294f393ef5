"""The search for a mixture's groups: rounds of seeding, splitting and merging."""

import logging

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.progress import progress
from geneloom.species.merging import merge, sample_core_genes
from geneloom.species.mixture import NONE, Flags, Labels, Mixture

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
        self.mixture, counts = mixture, mixture.counts
        self._seen = np.diff(counts.starts).astype(np.int32)
        self._usable = self._seen >= min(LEAST_SEEN, counts.samples)
        self._untried = np.ones(len(counts), bool)
        rows = np.arange(1, len(counts) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        rows = (rows ^ (rows >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        self._hashes = (rows >> np.uint64(32)).astype(np.uint32)

    def uniforms(self) -> Floats:
        """A new random number from 0 to 1 for each gene, the same with any version of NumPy."""
        self._hashes *= np.uint32(0x2C9277B5)
        self._hashes += np.uint32(1)
        return np.multiply(self._hashes, 2.0**-32, dtype=np.float32)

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
        mixture, known = self.mixture, self.mixture.count
        group, is_core = mixture.get("group"), mixture.get("is_core")
        pool = self._usable & (~is_core | (mixture.get("certainty") < SURE))
        if not (pool & self._untried).any():
            self._untried[:] = True
        seeds = np.flatnonzero(pool & self._untried)
        most = min(most, -(-int(pool.sum()) // LEAST_GENES_PER_SEED))
        if len(seeds) > most:  # a gene that is seen more often has the clearer profile
            keys = self.uniforms()[seeds] / np.minimum(self._seen[seeds], CLEARLY_SEEN) ** 2
            seeds = seeds[keys <= np.partition(keys, most - 1)[most - 1]][:most]
        if len(seeds):
            self._untried[seeds], is_core[seeds] = False, True
            group[seeds] = known + np.arange(len(seeds))
            mixture.regroup(group, is_core, known + len(seeds))
            share = 2 * np.count_nonzero(pool) / len(seeds)
            sizes = np.append(np.zeros(known), np.full(len(seeds), share))
            self._grow(pool, seeds, sizes, sizes)
            merge(mixture, self.uniforms())
        mixture.sweep(self._usable)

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
        group, is_core, uniforms = mixture.get("group"), mixture.get("is_core"), self.uniforms()
        some = sample_core_genes(mixture, group, is_core, uniforms, 8 * wanted)
        some = some[np.lexsort((uniforms[some], group[some]))]
        ranks = np.arange(len(some)) - np.searchsorted(group[some], group[some])
        seeds = some[ranks < wanted[group[some]]]
        sizes = np.append(mixture.members, mixture.members[large]) / 2
        group[seeds] = siblings[group[seeds]]
        mixture.regroup(group, is_core, len(siblings))
        self._grow(is_core, seeds, sizes, 0, siblings)
        merge(mixture, self.uniforms())
        mixture.sweep(self._usable)

    def _grow(
        self,
        genes: Flags,
        seeds: Integers,
        first_sizes: Floats,
        sizes: Floats | int,
        siblings: Labels | None = None,
    ) -> None:
        """Seeds sit out the first sweep, since without them their groups have no profile."""
        others = genes.copy()
        others[seeds] = False
        self.mixture.sweep(others, least_sizes=first_sizes, siblings=siblings)
        for sweep in range(SWEEPS_TO_GROW):
            self.mixture.sweep(
                genes, least_sizes=sizes if sweep else first_sizes, siblings=siblings
            )


def typical_size(sizes: Integers) -> int:
    """That of the median gene's group."""
    rising = np.sort(np.append(sizes, 0))
    return int(rising[np.searchsorted(np.cumsum(rising), rising.sum() / 2)])
