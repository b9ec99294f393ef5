"""Strains join their species; relatives stay apart, and the genes that they share are dropped."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.kernels import Hardware
from geneloom.species.strains import LEAST_EVIDENCE, find_ceilings, join_strains
from pangenomes import recovered, species_of

SAMPLES = 80


def oracle(part, whole, genes):
    """The evidence of the best window, for two groups' mean reads a gene."""
    used, half = np.maximum(part, whole) >= np.float32(20 / min(genes)), 0.5 / genes[0]
    part, whole = part[used], whole[used]
    over = part > 2.5 * whole
    if np.sum(~over & (2.5 * part >= whole)) < max(4, 8 * over.sum()):
        return 0
    ratios, best = np.sort(np.log((part + half) / (whole + half)))[::-1], 0
    for width in (0.1, 0.2, 0.35, 0.5):
        chance = 1 - math.exp(-width / 0.7)
        for above, top in enumerate(ratios):
            pile = ratios[above:][ratios[above:] >= top - width]
            below = np.sum((ratios < top - width) & (ratios >= top - 2 * width))
            if len(pile) >= max(4, 8 * above, below) and abs(pile.mean()) <= 0.6:
                ways = math.comb(len(pile) + above, above)
                best = max(
                    best, -math.log(ways * chance ** (len(pile) - 1) * (1 - chance) ** above)
                )
    return best


def species(rng, count):
    return rng.lognormal(1, 1.5, (count, SAMPLES)) * (rng.random((count, SAMPLES)) < 0.8)


def strains(rng, depth, count):
    """Each one's depth. A quarter of the samples have two."""
    first, second = np.eye(count)[:, rng.integers(0, count, (2, SAMPLES))].swapaxes(0, 1)
    minor = rng.uniform(0.05, 0.5, SAMPLES) * (rng.random(SAMPLES) < 0.25)
    return depth * (first * (1 - minor) + second * minor)


def joined(cpu, rng, depths, genes):
    """Beside ten unrelated species of 1,000 genes, which must stay as they are."""
    depths, genes = np.vstack([depths, species(rng, 10)]), np.array([*genes, *[1000] * 10])
    found = join_strains(cpu, rng.poisson(depths * genes[:, None]), genes).tolist()
    assert found[-10:] == [*range(len(genes))][-10:]
    return found[:-10]


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_ceilings_are_the_oracles(cpu, seed):
    rng = np.random.default_rng(seed)
    whole, other = species(rng, 2)
    depths = np.vstack(
        [whole, other, strains(rng, whole, 3), whole * rng.lognormal(0, 0.2, SAMPLES)]
    )
    genes = rng.integers(3, 300, len(depths))
    sums = rng.poisson(depths * genes[:, None])
    means = (sums / genes[:, None]).astype(np.float32).astype(float)
    pairs = ((a, b) for a in range(len(genes)) for b in range(len(genes)) if a != b)
    every = {(a, b): oracle(means[a], means[b], genes[[a, b]]) for a, b in pairs}
    found = {
        (part, whole): evidence for part, whole, evidence, _ in find_ceilings(cpu, sums, genes)
    }
    assert found == pytest.approx({k: x for k, x in every.items() if x >= LEAST_EVIDENCE}, 1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("genes", [(900, 100, 150), (400, 450, 300, 200, 150, 100)])
def test_strains_join_their_core(cpu, seed, genes):
    rng = np.random.default_rng(seed)
    core = species(rng, 1)
    found = joined(cpu, rng, np.vstack([core, strains(rng, core, len(genes) - 1)]), genes)
    assert found == [0] * len(genes)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("genes", [(500, 400, 350), (300, 800, 700), (400, 600, 700, 600)])
def test_relatives_stay_apart_and_their_shared_genes_go(cpu, seed, genes):
    rng = np.random.default_rng(seed)
    relatives = species(rng, len(genes) - 1)
    found = joined(cpu, rng, np.vstack([relatives.sum(axis=0), relatives]), genes)
    assert found == [-1, *range(1, len(genes))]


def test_a_species_is_not_measured_on_genes_that_an_unknown_relative_shares(cpu):
    rng = np.random.default_rng(0)
    known, unknown = species(rng, 2)
    assert joined(cpu, rng, np.vstack([known + unknown, known]), (200, 800)) == [1, 1]


@pytest.mark.parametrize("spread", [0.3, 0.6, 1.2])
def test_correlated_species_stay_apart(cpu, spread):
    rng = np.random.default_rng(0)
    depths = np.repeat(species(rng, 20), 2, axis=0)
    depths[::2] *= rng.lognormal(-spread, spread, (20, SAMPLES))
    assert joined(cpu, rng, depths, [1000] * 40) == [*range(40)]


def test_a_diverse_species_is_one_group_with_only_its_core_as_markers():
    rng = np.random.default_rng(0)
    amounts = species(rng, 6)
    rows = [*amounts, *strains(rng, amounts[0], 4)]
    of_row = np.repeat(np.arange(len(rows)), [50, *[100] * 5, *[40] * 4])
    counts = rng.poisson(np.array(rows)[of_row] * rng.lognormal(0, 0.4, (len(of_row), 1)))
    groups = species_of(Hardware("cpu", threads=1), counts)
    assert recovered(groups, np.where(of_row < 6, of_row, 0)) == len(groups.names) == 6
    assert not groups.roles.core[of_row >= 6].any() and groups.markers[:50].sum() >= 30


def test_a_species_is_not_merged_with_the_genes_that_it_shares_with_a_rare_relative():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(2, 1.2, (5, SAMPLES))
    amounts[1] /= 15
    of_row = np.repeat(np.arange(6), [100, 150, 200, 200, 200, 110])
    rates = np.vstack([amounts, amounts[:2].sum(axis=0)])[of_row]
    counts = rng.poisson(4 * rates * rng.lognormal(0, 0.4, (len(of_row), 1)))
    groups = species_of(Hardware("cpu", threads=1), counts)
    assert recovered(groups, np.where(of_row < 5, of_row, -1)) == len(groups.names) == 5
    assert groups.markers[of_row == 5].sum() <= 3
