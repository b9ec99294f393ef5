"""From a table to species: fit the mixture, keep what can be valid, and choose markers."""

import logging

import numpy as np

from geneloom.abundance.matrix import SampleSubset
from geneloom.exclusions import Exclusions
from geneloom.kernels import Device, Hardware, Integers
from geneloom.kernels.sort import sort_pairs
from geneloom.labels.membership import Roles
from geneloom.species.background import without_background
from geneloom.species.contigs import Contigs, contig_prior
from geneloom.species.counts import counts_of
from geneloom.species.mixture import NONE, Flags, Mixture
from geneloom.species.options import GroupOptions
from geneloom.species.search import Search
from geneloom.species.validation import ADVISED_SAMPLES, valid_species

log = logging.getLogger(__name__)

SWEEPS_WITH_CONTIGS = 3
# Of a species' core genes. Shallow species need many to be counted well, and the least sure are
# those that turn out accessory or shared.
MARKER_SHARE, LEAST_MARKERS = 0.7, 3


def find_species(
    hardware: Hardware,
    table: SampleSubset,
    options: GroupOptions,
    exclusions: Exclusions,
    contigs: Contigs | None = None,
) -> tuple[Integers, Roles]:
    """For each gene, the row of its species' most typical gene or -1; and what it is to it."""
    if table.width < ADVISED_SAMPLES:
        exclusions.warn(
            f"only {table.width} sample{'s' * (table.width != 1)}: under {ADVISED_SAMPLES}, "
            "co-abundance may join species that vary alike, split one by its strains, or find "
            "none. Prefer a binner's bins, given as groups."
        )
    counts = without_background(hardware.host, counts_of(hardware.host, table))
    if not counts.reads.any():
        nowhere = np.zeros(table.rows, bool)
        return np.full(table.rows, NONE), Roles(nowhere, np.zeros(table.rows), nowhere)
    mixture = Mixture(hardware.device, counts)
    search = Search(mixture)
    search.run()
    if contigs is not None:
        prior = contig_prior(hardware.host, contigs, mixture)
        for _ in range(SWEEPS_WITH_CONTIGS):
            mixture.sweep(contigs=prior, wide=True)

    certainty, odds = mixture.get("certainty").astype(np.float64), mixture.get("core_odds")
    group = np.where(certainty >= options.min_certainty, mixture.get("likeliest"), NONE)
    sizes, cores = (
        np.bincount(some + 1, minlength=mixture.count + 1)[1:] for some in (group, group[odds > 0])
    )
    valid = valid_species(mixture, search.uniforms(), sizes, cores, table.totals, options)
    group[~np.append(valid, False)[group]] = NONE
    core = (odds > 0) & (group != NONE)
    namesakes, marker = _markers(hardware.host, group, core, odds, mixture.count)
    log.info(
        "%s species hold %s of %s genes",
        *(f"{count:,}" for count in (valid.sum(), np.count_nonzero(group >= 0), table.rows)),
    )
    if not valid.any():
        exclusions.warn(
            "no species was found: no genes are proportional to each other beyond chance. If the "
            "rows are taxa, leave out --co-abundance (in a shotgun study, set --no-co-abundance)."
        )
    return namesakes[group], Roles(core, np.where(group == NONE, 0, certainty), marker)


def _markers(
    host: Device, group: Integers, core: Flags, odds: Integers, count: int
) -> tuple[Integers, Flags]:
    """By group, and then for NONE, its surest core gene; and by gene, whether it is among those."""
    genes = np.flatnonzero(core)
    keys = group[genes].astype(np.int64) << 31 | (2**31 - 1 - odds[genes])
    keys, genes = sort_pairs(host, keys, genes, 31 + count.bit_length())
    groups = keys >> 31
    sizes = np.bincount(groups, minlength=count)
    ranks = np.arange(len(genes)) - (np.cumsum(sizes) - sizes)[groups]
    namesakes, marker = np.full(count + 1, NONE), np.zeros(len(group), bool)
    namesakes[groups[ranks == 0]] = genes[ranks == 0]
    marker[genes] = ranks < np.maximum(MARKER_SHARE * sizes, LEAST_MARKERS)[groups]
    return namesakes, marker
