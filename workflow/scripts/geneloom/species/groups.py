"""From a gene table to species: fit the mixture, judge its groups, and choose markers."""

import logging

import numpy as np

from geneloom.abundance.matrix import SampleSubset
from geneloom.exclusions import Exclusions, texts
from geneloom.files import StrPath
from geneloom.kernels import Device, Floats, Hardware, Integers, Strings
from geneloom.kernels.sort import sort_pairs
from geneloom.labels.meaning import Meaning
from geneloom.labels.membership import Groups, Roles
from geneloom.species.background import without_background
from geneloom.species.contigs import contig_prior, read_contigs
from geneloom.species.counts import counts_of
from geneloom.species.mixture import NONE, Mixture
from geneloom.species.options import GroupOptions
from geneloom.species.search import Search
from geneloom.species.selection import Uniforms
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

    groups = _species(mixture, search.uniforms(), table.totals, ids, options)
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


def _species(
    mixture: Mixture, uniforms: Uniforms, totals: Floats, ids: Strings, options: GroupOptions
) -> Groups:
    """The groups of the fitted `mixture` that are species, with their certain genes."""
    host, size = mixture.device.host, len(mixture.counts)
    certainty, likeliest = mixture.get("certainty"), mixture.get("likeliest")
    genes = np.flatnonzero((certainty >= np.float64(options.min_certainty)) & (likeliest != NONE))
    group, odds = likeliest[genes], mixture.get("core_odds")[genes]
    sizes, cores = (np.bincount(some, minlength=mixture.count) for some in (group, group[odds > 0]))
    species = species_of_groups(mixture, uniforms, sizes, cores, totals, options)[group]

    is_core = (odds > 0) & (species == group)
    core_genes, placed = genes[is_core], genes[species != NONE]
    surest, markers = _markers(host, species[is_core], odds[is_core], mixture.count)
    place = np.full(mixture.count + 1, NONE)
    place[species[is_core][surest]] = np.arange(len(surest))

    of_gene, is_marker = np.full(size, NONE), np.zeros(size, bool)
    roles = Roles(np.zeros(size, bool), np.zeros(size))
    of_gene[genes], is_marker[core_genes[markers]] = place[species], True
    roles.core[core_genes], roles.certainty[placed] = True, certainty[placed]
    names = texts(ids.take(host, core_genes[surest]))
    return Groups(names, of_gene, roles, is_marker, Meaning.GENOME, has_roles=True)


def _markers(
    host: Device, species: Integers, odds: Integers, count: int
) -> tuple[Integers, Integers]:
    """Places among core genes: of each species' surest gene, rising; and of the markers."""
    keys = species.astype(np.int64) << 31 | (2**31 - 1 - odds)
    keys, places = sort_pairs(host, keys, np.arange(len(keys)), 31 + count.bit_length())
    sizes = np.bincount(species, minlength=count)
    starts = np.cumsum(sizes) - sizes
    ends = starts + np.ceil(np.maximum(MARKER_SHARE * sizes, LEAST_MARKERS))
    return np.sort(places[starts[sizes > 0]]), places[np.arange(len(keys)) < ends[keys >> 31]]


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
