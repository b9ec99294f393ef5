"""The demo's organisms: their genes, their strains and who depends on whom."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

SPECIES = 40
GENES_PER_SPECIES = 6
STRAINS = 3
STRAIN_DIVERGENCE = 0.008  # substitutions per base from the species' ancestor
GUILD_SIZE = 10  # species of one guild form a tree of direct associations

Bases = NDArray[np.uint8]  # A, C, G and T as 0 to 3


@dataclass(frozen=True)
class Community:
    """`variants[gene * STRAINS + strain]`; gene g belongs to species g // GENES_PER_SPECIES."""

    variants: list[Bases]
    edges: list[tuple[int, int]]
    shares: NDArray[np.float64]  # species by samples; each column sums to 1


def species_name(species: int) -> str:
    return f"species{species + 1:02}"


def gene_name(gene: int) -> str:
    species, number = divmod(gene, GENES_PER_SPECIES)
    return f"{species_name(species)}_gene{number + 1}"


def make_community(samples: int, rng: Generator) -> Community:
    variants = []
    for _ in range(SPECIES):
        gc = rng.uniform(0.35, 0.65)
        for length in 3 * rng.integers(200, 500, GENES_PER_SPECIES):
            ancestor = rng.choice(4, length, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2)
            variants += [_strain(ancestor.astype(np.uint8), rng) for _ in range(STRAINS)]

    # Each species follows, or avoids, one of the two before it in its guild.
    edges, logs = [], rng.standard_normal((SPECIES, samples))
    for child in range(SPECIES):
        if place := child % GUILD_SIZE:
            parent = child - int(rng.integers(1, min(place, 2) + 1))
            weight = rng.uniform(0.5, 0.7) * rng.choice([-1, 1], p=[0.4, 0.6])
            logs[child] = weight * logs[parent] + np.sqrt(1 - weight**2) * logs[child]
            edges.append((parent, child))
    amounts = np.exp(logs + rng.normal(0, 0.4, (SPECIES, 1)))
    return Community(variants, edges, amounts / amounts.sum(axis=0))


def substitute(bases: Bases, rate: float, rng: Generator) -> None:
    """Change about `rate` of `bases`, in place."""
    flat = bases.reshape(-1)
    sites = rng.integers(0, flat.size, rng.binomial(flat.size, rate))
    flat[sites] = (flat[sites] + rng.integers(1, 4, len(sites))) % 4


def _strain(ancestor: Bases, rng: Generator) -> Bases:
    gene = ancestor.copy()
    substitute(gene, STRAIN_DIVERGENCE, rng)
    if rng.random() < 0.3:
        codon = 3 * int(rng.integers(len(gene) // 3))
        gene = np.concatenate([gene[:codon], gene[codon + 3 :]])
    return gene
