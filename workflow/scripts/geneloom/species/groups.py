"""A gene table's species, as named groups of its rows."""

import numpy as np

from geneloom.abundance.matrix import SampleSubset
from geneloom.exclusions import Exclusions, texts
from geneloom.files import StrPath
from geneloom.kernels import Hardware, Strings
from geneloom.labels.membership import Groups
from geneloom.species.contigs import read_contigs
from geneloom.species.finding import find_species
from geneloom.species.options import GroupOptions


def found_groups(
    hardware: Hardware,
    table: SampleSubset,
    ids: Strings,
    options: GroupOptions,
    exclusions: Exclusions,
    genes: StrPath | None = None,
) -> Groups:
    """The species. `genes` is a table of genes' contigs.

    Each group is called after one of its genes, and they are in the order of those.
    """
    host = hardware.host
    contigs = None if genes is None else read_contigs(host, genes, ids)
    namesakes, roles = find_species(hardware, table, options, exclusions, contigs)
    is_namesake = namesakes == np.arange(len(ids))
    of_feature = np.append(np.cumsum(is_namesake) - 1, -1)[namesakes]
    return Groups(texts(ids.take(host, np.flatnonzero(is_namesake))), of_feature, roles)


def methods(options: GroupOptions) -> str:
    """What `found_groups` does, for a paper."""
    return (
        "Genes were grouped into species by co-abundance, with a mixture model of their read "
        "counts that allows for accessory genes, and joined a species at a posterior "
        f"probability of {options.min_certainty:g} or more. A species' abundance was the sum "
        "of its most typical core genes."
    )
