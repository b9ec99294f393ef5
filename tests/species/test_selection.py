"""Choosing and moving genes on the device, against the same steps in NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.species import selection
from geneloom.species.counts import counts_of
from geneloom.species.mixture import NONE, Mixture
from geneloom.species.search import CLEARLY_SEEN, Search
from geneloom.species.selection import Uniforms
from pangenomes import pangenomes, subset_of


def uniforms_after(steps, genes):
    """The generator's state after so many steps, and its numbers in Python's integers."""
    uniforms, states = Uniforms(), []
    for _ in range(steps):
        uniforms = uniforms.following()
    for gene in range(genes):
        state = (gene + 1) * 0x9E3779B97F4A7C15 % 2**64
        state = (state ^ state >> 31) * 0xBF58476D1CE4E5B9 % 2**64 >> 32
        for _ in range(steps):
            state = (state * 0x2C9277B5 + 1) % 2**32
        states.append(state)
    return uniforms, np.array(states).astype(np.float32) / 2**32


@settings(max_examples=10)
@given(seed=st.integers(0, 999), steps=st.integers(0, 30), genes=st.integers(1, 1100))
def test_a_sample_takes_each_class_by_its_chance(device, seed, steps, genes):
    rng, (uniforms, numbers) = np.random.default_rng(seed), uniforms_after(steps, genes)
    among, classes = rng.random(genes) < 0.7, rng.integers(0, 4, genes, np.int32)
    chances = np.array([0, 0.25, 0.75, 2])
    found = selection.sample(device, *map(device.upload, (among, classes)), chances, uniforms)
    assert found.tolist() == np.flatnonzero(among & (numbers < chances[classes])).tolist()
    assert uniforms.of(device.host, found).tolist() == numbers[found].tolist()


def test_a_copy_of_flags_changes_alone(device):
    flags = device.upload(np.arange(10) % 3 == 0)
    copy = selection.copy_of(device, flags)
    selection.set_flags(device, copy, np.array([1, 9]), False)
    selection.set_flags(device, copy, np.array([4]), True)
    assert device.download(selection.rows_of(device, copy)).tolist() == [0, 3, 4, 6]
    assert device.download(selection.rows_of(device, flags)).tolist() == [0, 3, 6, 9]
    assert selection.count_of(device, flags) == 4


def test_genes_follow_their_groups(device, cpu):
    counts = np.arange(1, 13).reshape(6, 2)
    mixture = Mixture(device, counts_of(cpu, subset_of(cpu, counts)))
    mixture.add_groups(4, np.array([0, 1, 2, 3, 5]), [0, 0, 1, 2, 3])
    mixture.renumber(np.array([1, NONE, 1, 0], np.int32), np.array([True, True, False, True]))
    assert mixture.groups_of(np.arange(6)).tolist() == [1, 1, NONE, 1, NONE, 0]
    assert mixture.sample_core_genes(9, Uniforms()).tolist() == [0, 1, 5]
    assert mixture.members.tolist() == [1, 3] and mixture.sums.tolist() == [[11, 12], [4, 6]]

    flags = np.array([[1, 1, 1, 1, 0, 1], [0, 0, 1, 0, 0, 0]], bool)
    device.upload(np.array([0.95, 0.5, 1, 1, 1, 1], np.float32), mixture.genes.certainty)
    found = device.empty((2, 6), bool)
    unexplained = device.load(selection.KERNELS).unexplained
    unexplained(6, mixture.genes, *device.upload(flags), 0.9, *found)
    assert [np.flatnonzero(row).tolist() for row in device.download(found)] == [[1, 2, 3], [1, 3]]


@pytest.mark.parametrize("most", [1, 40, 399, 400])
def test_seeds_are_the_candidates_with_the_lowest_keys(cpu, most):
    counts = pangenomes(8, 100, 30, reads=0.5).counts
    counts[:, 0] += 1
    search = Search(Mixture(cpu, counts_of(cpu, subset_of(cpu, counts))))
    seen, candidates = np.count_nonzero(counts, axis=1), np.arange(800) % 2 == 0
    keys = np.where(candidates, uniforms_after(1, 800)[1] / seen.clip(0, CLEARLY_SEEN) ** 2, np.inf)
    assert search._choose_seeds(candidates, most).tolist() == sorted(np.argsort(keys)[:most])
