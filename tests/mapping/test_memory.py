"""The division of a GPU's memory, for indexes far too large to build in a test."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emulated_gpu import EmulatedGpu
from geneloom.abundance.count import counter_bytes
from geneloom.errors import DeviceMemoryError
from geneloom.index.compact import Index, StoredShard
from geneloom.index.resident import LAYOUTS, index_bytes
from geneloom.mapping.memory import READING_SHARE, MemoryPlan

GENE_BASES, SHARD_BASES = 850, 2 * 10**9


def sized_index(genes):
    def array(size):
        return np.broadcast_to(np.uint8(0), size)

    bases = genes * GENE_BASES
    lengths = [min(left, SHARD_BASES) for left in range(bases, 0, -SHARD_BASES)]
    shards = [
        StoredShard(0, n // GENE_BASES, n, 0, 0, *(array(n // part) for part in (4, 8, 4, 16)))
        for n in lengths
    ]
    return Index(range(genes), np.broadcast_to(bases, genes + 1), tuple(shards))


def plan_for(memory_mb, catalogue, contaminant=None, samples=32, sorts=False):
    gpu = EmulatedGpu(16, memory_mb * 10**6)
    hardware = SimpleNamespace(device=gpu, asked_budget=gpu.budget)
    plan = MemoryPlan(hardware, catalogue, contaminant, samples, sorts)
    return gpu, plan, plan.shares(gpu)


@pytest.mark.parametrize(
    ("genes", "memory_mb"),
    [(6_300_000, 15_000), (6_300_000, 7_500), (25_000_000, 22_000), (25_000_000, 13_600)],
)
def test_a_gut_catalogue_stays_on_an_ordinary_card(genes, memory_mb):
    index = sized_index(genes)
    gpu, _, shares = plan_for(memory_mb, index)
    assert index_bytes(gpu, index, LAYOUTS[-1]) <= shares.of_which_index


@pytest.mark.parametrize("sorts", [False, True])
@given(st.integers(1, 10**8), st.integers(0, 4 * 10**6), st.integers(1, 10**5), st.integers(1, 40))
def test_the_shares_add_up_within_the_budget(sorts, genes, contaminant_genes, memory_mb, samples):
    index, counter = sized_index(genes), counter_bytes(genes, genes * GENE_BASES)
    contaminant = sized_index(contaminant_genes) if contaminant_genes else None
    try:
        gpu, plan, shares = plan_for(memory_mb, index, contaminant, samples, sorts)
    except DeviceMemoryError:
        assert memory_mb * 10**6 < 2 * counter + 60 * 10**6
        return
    parts = (shares.ties, shares.contaminant, shares.aligner, READING_SHARE * shares.reading)
    assert sum(parts) + shares.sorting + plan.at_once * counter <= gpu.budget
    assert 0 < shares.of_which_index <= shares.aligner
    assert sorts == (shares.sorting > 0)
    assert bool(contaminant) == (shares.contaminant > 0)
