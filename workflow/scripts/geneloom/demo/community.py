"""The demo's organisms: their genes, their strains and who depends on whom."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

STRAINS = 3
# A species' first genes are its core. The rest lie in islands that only one or two strains have.
CORE_GENES, ISLANDS, GENES_PER_ISLAND = 14, 2, 5
GENES_PER_SPECIES = CORE_GENES + ISLANDS * GENES_PER_ISLAND
STRAIN_DIVERGENCE = 0.008  # substitutions per base from the species' ancestor
GUILD_SIZE = 10  # species of one guild form a tree of direct associations

Bases = NDArray[np.uint8]  # A, C, G and T as 0 to 3
START, STOPS = np.array([0, 3, 2], np.uint8), np.array([[3, 0, 0], [3, 0, 2], [3, 2, 0]], np.uint8)


@dataclass(frozen=True)
class Community:
    """`variants[gene * STRAINS + strain]`; gene g belongs to species g // GENES_PER_SPECIES."""

    variants: list[Bases]
    carried: NDArray[np.bool_]  # by variant: whether the strain has the gene at all
    edges: list[tuple[int, int]]
    shares: NDArray[np.float64]  # species by samples; each column sums to 1


def species_name(species: int) -> str:
    return f"species{species + 1:02}"


def gene_name(gene: int) -> str:
    species, number = divmod(gene, GENES_PER_SPECIES)
    return f"{species_name(species)}_gene{number + 1:02}"


def make_community(species: int, samples: int, rng: Generator) -> Community:
    variants, carried = [], []
    for _ in range(species):
        carried += [True] * CORE_GENES * STRAINS
        for _ in range(ISLANDS):
            carried += (
                rng.permutation(STRAINS) < rng.integers(1, STRAINS)
            ).tolist() * GENES_PER_ISLAND
        gc = rng.uniform(0.35, 0.65)
        for codons in rng.integers(120, 600, GENES_PER_SPECIES):
            inner = rng.choice(4, 3 * codons, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2)
            variants += [_strain(inner.astype(np.uint8), rng) for _ in range(STRAINS)]
    return Community(variants, np.array(carried), *plant_network(species, samples, rng))


def plant_network(
    species: int, samples: int, rng: Generator
) -> tuple[list[tuple[int, int]], NDArray[np.float64]]:
    """Edges and shares. Each species follows, or avoids, one of the two before it in its guild."""
    edges, logs = [], rng.standard_normal((species, samples))
    for child in range(species):
        if place := child % GUILD_SIZE:
            parent = child - int(rng.integers(1, min(place, 2) + 1))
            weight = rng.uniform(0.5, 0.7) * rng.choice([-1, 1], p=[0.4, 0.6])
            logs[child] = weight * logs[parent] + np.sqrt(1 - weight**2) * logs[child]
            edges.append((parent, child))
    amounts = np.exp(logs + rng.normal(0, 0.8, (species, 1)))
    return edges, amounts / amounts.sum(axis=0)


def substitute(bases: Bases, rate: float, rng: Generator) -> None:
    """Change about `rate` of `bases`, in place."""
    flat = bases.reshape(-1)
    sites = rng.integers(0, flat.size, rng.binomial(flat.size, rate))
    flat[sites] = (flat[sites] + rng.integers(1, 4, len(sites))) % 4


def _strain(ancestor: Bases, rng: Generator) -> Bases:
    """An open reading frame around a changed copy of `ancestor`."""
    gene = ancestor.copy()
    substitute(gene, STRAIN_DIVERGENCE, rng)
    if rng.random() < 0.3:
        codon = 3 * int(rng.integers(len(gene) // 3))
        gene = np.concatenate([gene[:codon], gene[codon + 3 :]])
    codons = gene.reshape(-1, 3)
    codons[(codons[:, None] == STOPS).all(axis=2).any(axis=1), 0] = 1
    return np.concatenate([START, gene, STOPS[0]])
