"""Small gene tables whose species are known."""

from dataclasses import dataclass

import numpy as np

from geneloom.abundance.matrix import SampleSubset, packed
from geneloom.exclusions import Exclusions
from geneloom.kernels import Strings
from geneloom.species.groups import found_groups
from geneloom.species.options import GroupOptions


@dataclass
class Pangenomes:
    counts: np.ndarray
    species: np.ndarray
    core: np.ndarray
    lengths: np.ndarray
    amounts: np.ndarray


def pangenomes(species=8, genes=60, samples=60, reads=3.0, seed=0, amounts=None, accessory=0.4):
    """`reads` a gene and sample. An accessory gene is in 2 to 4 of its species' 6 strains."""
    rng = np.random.default_rng(seed)
    if amounts is None:
        amounts = rng.lognormal(0, 1.5, (species, samples)) * rng.lognormal(0, 0.5, (species, 1))
    species, samples = amounts.shape
    of_gene = np.repeat(np.arange(species), genes)
    core, lengths = rng.random(len(of_gene)) >= accessory, rng.lognormal(0, 0.5, len(of_gene))
    ranks = rng.random((len(of_gene), 6)).argsort(axis=1)
    in_strain = core[:, None] | (ranks < rng.integers(2, 5, (len(of_gene), 1)))
    carried = np.take_along_axis(in_strain, rng.integers(0, 6, amounts.shape)[of_gene], axis=1)
    rates = amounts[of_gene] * carried * lengths[:, None] * rng.gamma(16, 1 / 16, carried.shape)
    rates *= reads / rates.mean(axis=0) * rng.lognormal(0, 0.4, samples)
    return Pangenomes(rng.poisson(rates).astype(float), of_gene, core, lengths, amounts)


def subset_of(host, values):
    values = np.ascontiguousarray(values, float)
    totals = values.sum(axis=0)
    return SampleSubset(host, packed(host, values), totals, np.flatnonzero(totals))


def ids_of(values):
    return Strings.of(f"g{row}" for row in range(len(values)))


def species_of(hardware, values, genes=None, exclusions=None, **options):
    table, exclusions = subset_of(hardware.host, values), exclusions or Exclusions()
    return found_groups(hardware, table, ids_of(values), GroupOptions(**options), exclusions, genes)


def recovered(groups, species, core=None):
    """The species with half of their core genes in a group that is 90% theirs."""
    core = species >= 0 if core is None else core
    found = set()
    for group in range(len(groups.names)):
        inside = (groups.of_feature == group) & (species >= 0)
        if inside.any():
            own = species == np.bincount(species[inside]).argmax()
            if own[inside].mean() >= 0.9 and inside[own & core].mean() >= 0.5:
                found.add(species[own][0])
    return len(found)
