"""A genome's depth from its markers, against a plain oracle and on planted cases."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.formats.sample_counts import ONE, SampleCounts
from geneloom.labels.membership import Groups
from geneloom.sums.genome_depths import GenomeDepths
from geneloom.sums.membership import Membership

FRAGMENT = 300


def sample_of(rng, lengths, depths, reach=1.0, distinct=1.0):
    """Reads fall on `reach` of each gene, and `distinct` of a fragment's bases differ in place."""
    counts = rng.poisson(depths * lengths / FRAGMENT)
    room = lengths * reach
    covered = room * (1 - (1 - np.minimum(FRAGMENT * distinct / room, 1)) ** counts)
    return SampleCounts.from_dense(
        counts * ONE, counts * FRAGMENT * ONE, np.rint(covered), sample="s", fate={}
    )


def depths_of(cpu, sample, lengths, of_gene, has_roles=False):
    genomes = Groups([*map(str, range(of_gene.max() + 1))], of_gene, has_roles=has_roles)
    return GenomeDepths(cpu, Membership(cpu, genomes, lengths)).of(sample)


def oracle(sample, lengths, genes, has_roles):
    counts, aligned, covered = np.zeros((3, len(lengths)))
    counts[sample.rows], aligned[sample.rows] = sample.counts / ONE, sample.aligned_bases / ONE
    covered[sample.rows], sparse = sample.covered_bases, np.isin(counts, (1, 2))
    size = (aligned.sum() + 1) / (counts.sum() + 1)
    distinct = min((covered[sparse].sum() + 1) / (aligned[sparse].sum() + 1), 1)
    aligned, covered, lengths = aligned[genes], covered[genes], lengths[genes].astype(float)
    if len(lengths) < 10 or not aligned.any():
        return aligned.sum() / max(lengths.sum(), 1)
    lengths[aligned == 0] = lengths[aligned == 0].sum() / max(np.sum(aligned == 0), 1)
    depth = np.sort(aligned / lengths)[len(lengths) // 2]
    for _ in range(8):
        root, expected = np.sqrt(aligned / size), depth * lengths / size
        kept = root <= np.sqrt(2 * expected) + 1.5
        typical = kept & (root >= np.sqrt(expected / 2) - 1.5)
        depth = aligned[typical].sum() / max(lengths[typical].sum(), 1)
    is_even = covered[kept].sum() >= 0.6 * lengths[kept].sum() * (1 - math.exp(-depth * distinct))
    is_seen = (has_roles and kept.all()) or np.mean(aligned[kept] > 0) >= 0.1
    return depth if is_even and is_seen else 0


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 150), st.booleans())
def test_depths_are_the_oracles(cpu, seed, genes, has_roles):
    rng = np.random.default_rng(seed)
    lengths, of_gene = rng.integers(300, 3000, genes), np.append(2, rng.integers(-1, 3, genes - 1))
    depths = rng.lognormal(-1, 2, 4)[of_gene] * rng.choice([0, 1, 9], genes, p=[0.2, 0.75, 0.05])
    sample = sample_of(rng, lengths, depths, rng.choice([0.4, 1]))
    expected = [oracle(sample, lengths, of_gene == at, has_roles) for at in range(3)]
    assert depths_of(cpu, sample, lengths, of_gene, has_roles) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("depths", "options", "expected"),
    [
        ({10: 1000}, {}, 10),
        ({0.2: 1000}, {}, 0.2),
        ({0.3: 1000}, {"distinct": 0.5}, 0.3),  # the mates overlap in full
        ({10: 750, 0: 250}, {}, 10),  # the strain lacks a quarter of the genes
        ({3: 850, 40: 150}, {}, 3),  # a deep relative adds reads to some
        ({0.3: 950, 50: 50}, {}, 0.3),
        ({0: 700, 10: 300}, {}, 0),  # only the relative, or a plasmid in another host
        ({0: 300, 3: 700}, {"reach": 0.5}, 0),  # only conserved stretches have reads
        ({0: 1000}, {}, 0),
    ],
)
def test_a_genome_has_its_own_depth_or_none(cpu, depths, options, expected):
    rng = np.random.default_rng(0)
    lengths, true = rng.integers(600, 1500, 1000), np.repeat([*depths], [*depths.values()])
    sample = sample_of(rng, lengths, true, **options)
    assert depths_of(cpu, sample, lengths, np.zeros(1000, int))[0] == pytest.approx(expected, 0.12)


def test_a_group_larger_than_any_genome_keeps_its_mean(cpu):
    lengths, rng = np.full(9000, 1000), np.random.default_rng(0)
    sample = sample_of(rng, lengths, np.repeat([10, 0], [3000, 6000]))
    assert depths_of(cpu, sample, lengths, np.zeros(9000, int))[0] == pytest.approx(10 / 3, 0.02)
