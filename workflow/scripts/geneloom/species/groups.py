"""From a gene table to species: fit the mixture, judge its groups, and choose markers."""

import logging

import numpy as np

from geneloom.abundance.matrix import SampleSubset
from geneloom.exclusions import Exclusions, texts
from geneloom.files import StrPath
from geneloom.kernels import Device, Hardware, Integers, Strings
from geneloom.kernels.sort import sort_pairs
from geneloom.labels.meaning import Meaning
from geneloom.labels.membership import Groups, Roles
from geneloom.species.background import without_background
from geneloom.species.contigs import contig_prior, read_contigs
from geneloom.species.counts import counts_of
from geneloom.species.mixture import NONE, Flags, Mixture
from geneloom.species.options import GroupOptions
from geneloom.species.search import Search
from geneloom.species.validation import ADVISED_SAMPLES, species_of_groups

log = logging.getLogger(__name__)

SWEEPS_WITH_CONTIGS = 3
# Of a species' core genes. Shallow species need many to be counted well, and the least sure are
# those that turn out accessory or shared.
MARKER_SHARE, LEAST_MARKERS = 0.7, 3


def found_groups(
    hardware: Hardware,
    table: SampleSubset,
    ids: Strings,
    options: GroupOptions,
    exclusions: Exclusions,
    genes: StrPath | None = None,
) -> Groups:
    """The species. `genes` is a table of genes' contigs.

    Each is named after its most typical gene, and they are in the order of those.
    """
    host = hardware.host
    contigs = None if genes is None else read_contigs(host, genes, ids)
    if table.width < ADVISED_SAMPLES:
        exclusions.warn(
            f"only {table.width} sample{'s' * (table.width != 1)}: under {ADVISED_SAMPLES}, "
            "co-abundance may join species that vary alike, split one by its strains, or find "
            "none. Prefer a binner's bins, with --genomes FOLDER."
        )
    counts = without_background(host, counts_of(host, table))
    if not counts.reads.any():
        nowhere = np.zeros(table.rows, bool)
        return Groups([], np.full(table.rows, NONE), Roles(nowhere, np.zeros(table.rows)), nowhere)
    mixture = Mixture(hardware.device, counts)
    search = Search(mixture)
    search.run()
    if contigs is not None:
        prior = contig_prior(host, contigs, mixture)
        for _ in range(SWEEPS_WITH_CONTIGS):
            mixture.sweep(contigs=prior, wide=True)

    certainty, odds = mixture.get("certainty").astype(np.float64), mixture.get("core_odds")
    group = np.where(certainty >= options.min_certainty, mixture.get("likeliest"), NONE)
    sizes, cores = (
        np.bincount(some + 1, minlength=mixture.count + 1)[1:] for some in (group, group[odds > 0])
    )
    of_group = species_of_groups(mixture, search.uniforms(), sizes, cores, table.totals, options)
    species = np.append(of_group, NONE)[group]
    core = (odds > 0) & (species != NONE) & (species == group)
    representatives, markers = _markers(host, species, core, odds, mixture.count)
    place = np.full(mixture.count + 1, NONE)
    place[species[representatives]] = np.arange(len(representatives))
    roles = Roles(core, np.where(species == NONE, 0, certainty))
    names = texts(ids.take(host, representatives))
    groups = Groups(names, place[species], roles, markers, Meaning.GENOME, has_roles=True)

    log.info(
        "%s species hold %s of %s genes",
        *(f"{count:,}" for count in (len(groups.names), groups.sizes.sum(), table.rows)),
    )
    if not groups.names:
        exclusions.warn(
            "no species was found: no genes are proportional to each other beyond chance. If the "
            "rows are taxa, leave out --co-abundance (in a shotgun study, set --no-co-abundance)."
        )
    return groups


def _markers(
    host: Device, species: Integers, core: Flags, odds: Integers, count: int
) -> tuple[Integers, Flags]:
    """The rising rows of each species' surest core gene; and by gene, whether it is a marker."""
    genes = np.flatnonzero(core)
    keys = species[genes].astype(np.int64) << 31 | (2**31 - 1 - odds[genes])
    keys, genes = sort_pairs(host, keys, genes, 31 + count.bit_length())
    groups = keys >> 31
    sizes = np.bincount(groups, minlength=count)
    ranks = np.arange(len(genes)) - (np.cumsum(sizes) - sizes)[groups]
    markers = np.zeros(len(species), bool)
    markers[genes] = ranks < np.maximum(MARKER_SHARE * sizes, LEAST_MARKERS)[groups]
    return np.sort(genes[ranks == 0]), markers


def methods(options: GroupOptions) -> str:
    """What `found_groups` does, for a paper."""
    return (
        "Genes were grouped into species by co-abundance, with a mixture model of their read "
        "counts that allows for accessory genes, and joined a species at a posterior "
        f"probability of {options.min_certainty:g} or more. Groups of strain-specific genes were "
        "joined to the species whose depth bounded theirs, and groups of genes that several "
        "species shared were left out. A species' abundance was the sum of its most typical core "
        "genes."
    )
