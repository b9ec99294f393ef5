"""Joins the groups that are strains of one species, and drops those that relatives share.

Strains that recur across samples give a species several groups: one of core genes, and one for each
set of strains that have genes of their own. Each of those lies under the core's depth, and reaches
it where its strains are alone (ceiling.cpp). Two close species lie under the genes that they share
in just the same way, and differ only in having more genes of their own.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.species.mixture import NONE
from geneloom.species.search import typical_size
from geneloom.species.shared_genes import MOST_SHARED, are_sums, is_shared_with_another

# These were set on real strains of six species, on StrainMock and on the MetaHIT tables.
# The evidence that a ceiling needs, beyond the logarithm of the number of candidates for it.
EVIDENCE_OF_PART = 1.5
EVIDENCE_BY_SIZE = (0.15, 0.55), (EVIDENCE_OF_PART, 5)  # a larger part is likelier to be a species
LEAST_EVIDENCE = 3
DIVERSE = 3  # a species of so many groups is likely to have more
# Shares of the typical species' core genes: enough to be a genome, and to be a close relative's
# own part of one.
GENOME_SIZE, RELATIVE_SIZE = 0.55, 0.25
LEAST_MISSING = 0.2  # of the samples; a relative that only follows a species closely is in all
PAIRS_AT_ONCE = 1 << 20


class Ceiling(NamedTuple):
    """The depth of the group `part` lies under that of `whole`."""

    part: int
    whole: int
    evidence: float  # minus the logarithm of the chance that two species show it
    missing: float  # the share of the samples that lack the part


def join_strains(host: Device, sums: Integers, genes: Integers) -> Integers:
    """For each group, the one that holds its species' core genes, or NONE if relatives share it.

    `sums` are the reads of the groups' core genes by sample, and `genes` counts those.
    """
    sizes = genes / max(typical_size(genes), 1)
    ceilings = find_ceilings(host, sums, genes)
    least = math.log(max(len(genes), 1)) + EVIDENCE_OF_PART
    shared = _shared_groups(host, sums, sizes, [one for one in ceilings if one.evidence >= least])
    ceilings = [one for one in ceilings if one.whole not in shared and one.part not in shared]
    trees = _Trees(sizes)
    trees.link([one for one in ceilings if one.evidence >= least])
    trees.link_to_diverse(ceilings)
    cores = trees.cores()
    cores[list(shared)] = NONE
    return cores


def find_ceilings(host: Device, sums: Integers, genes: Integers) -> list[Ceiling]:
    """Among all pairs of groups, by falling evidence."""
    (groups, samples), kernels = sums.shape, host.load("species/ceiling.cpp")
    depths, scratch = (sums / genes[:, None]).astype(np.float32), np.empty((host.threads, samples))
    step, ceilings = PAIRS_AT_ONCE // max(groups, 1), []
    for first in range(0, groups, step):
        found = np.empty((min(step, groups - first), groups, 2), np.float32)
        kernels.ceilings(found.size // 2, depths, genes, groups, samples, first, scratch, found)
        for part, whole in np.argwhere(found[..., 0] >= LEAST_EVIDENCE).tolist():
            ceilings.append(Ceiling(first + part, whole, *found[part, whole].tolist()))
    return sorted(ceilings, key=lambda ceiling: -ceiling.evidence)


def _shared_groups(
    host: Device, sums: Integers, sizes: Floats, ceilings: list[Ceiling]
) -> set[int]:
    """Those that are the sum of large groups under them, which together have more genes."""
    under: dict[int, list[int]] = {}
    for part, whole, *_ in ceilings:
        if sizes[part] >= RELATIVE_SIZE:
            under.setdefault(whole, []).append(part)
    shared = set()
    for whole, parts in under.items():
        parts.sort(key=lambda part: -sizes[part])
        # Three such groups or more are as likely a diverse species' strains, unless each is large.
        genomes = [part for part in parts if sizes[part] >= GENOME_SIZE]
        terms = genomes if len(genomes) > 2 else parts[:2]
        is_outweighed = len(terms) > 1 and sizes[terms].sum() > sizes[whole]
        if is_outweighed and are_sums(host, sums[[whole]], sums[terms, None])[0]:
            shared.add(whole)
        elif sizes[whole] < MOST_SHARED * sizes[parts[0]]:  # the other may never be alone
            candidates = np.where((sizes >= GENOME_SIZE)[:, None], sums, 0)
            candidates[[whole, parts[0]]] = sums[[whole, parts[0]]]
            if is_shared_with_another(host, candidates, whole, parts[0]):
                shared.add(whole)
    return shared


class _Trees:
    """A tree for each species, in which a group's parent is its surest ceiling."""

    def __init__(self, sizes: Floats) -> None:
        self._sizes, self._is_genome = sizes, sizes >= GENOME_SIZE
        self._parent = np.full(len(sizes), NONE)
        # Of each group together with all that lie under it:
        self._total, self._genomes = sizes.copy(), self._is_genome.astype(np.int64)

    def link(self, ceilings: list[Ceiling]) -> None:
        """Two parts that could each be a genome stay apart."""
        genomes_under = Counter(one.whole for one in ceilings if self._is_genome[one.part])
        for part, whole, evidence, missing in ceilings:
            size = self._sizes[part] if self._is_small(part) else GENOME_SIZE
            if evidence < math.log(len(self._sizes)) + np.interp(size, *EVIDENCE_BY_SIZE):
                continue
            if self._is_genome[part] and (missing < LEAST_MISSING or genomes_under[whole] > 1):
                continue
            if self._genomes[part] and self._genomes[self._root(whole)] > self._is_genome[whole]:
                continue
            self._attach(part, whole)

    def link_to_diverse(self, ceilings: list[Ceiling]) -> None:
        """Few species have many strains, so less evidence serves to give them one more."""
        groups = Counter(map(self._root, range(len(self._sizes))))
        diverse = {root for root, count in groups.items() if count >= DIVERSE}
        least = math.log(max(len(diverse), 1)) + EVIDENCE_OF_PART
        for part, whole, evidence, _ in ceilings:
            is_candidate = self._is_small(part) and not self._genomes[part]
            if is_candidate and evidence >= least and self._root(whole) in diverse:
                self._attach(part, whole)

    def cores(self) -> Integers:
        """For each group, its tree's root, or the genome under that which has most of the genes.

        Such a root has extra reads, as from a relative that the catalogue lacks.
        """
        roots = np.array([self._root(group) for group in range(len(self._sizes))], np.int64)
        outweighing = np.flatnonzero(self._is_genome & (2 * self._total > self._total[roots]))
        core = np.arange(len(roots))
        for group in outweighing[outweighing != roots[outweighing]].tolist():
            core[roots[group]] = group
        return core[roots]

    def _is_small(self, group: int) -> bool:
        return bool(self._sizes[group] < RELATIVE_SIZE or self._total[group] < GENOME_SIZE)

    def _attach(self, part: int, whole: int) -> None:
        ancestors = self._ancestors(whole)
        if self._parent[part] == NONE and part not in ancestors:
            self._parent[part] = whole
            self._total[ancestors] += self._total[part]
            self._genomes[ancestors] += self._genomes[part]

    def _root(self, group: int) -> int:
        return self._ancestors(group)[-1]

    def _ancestors(self, group: int) -> list[int]:
        """From the group itself to its root."""
        line = [group]
        while self._parent[line[-1]] != NONE:
            line.append(int(self._parent[line[-1]]))
        return line
