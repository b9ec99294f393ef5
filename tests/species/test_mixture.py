"""The kernels of the species' mixture model, against the same model in plain floating point."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from geneloom.species import models
from geneloom.species.counts import counts_of
from geneloom.species.mixture import NONE, ContigPrior, Mixture
from geneloom.species.proportional import compare
from geneloom.species.selection import Uniforms
from geneloom.species.validation import overdispersion
from pangenomes import pangenomes, subset_of

MEMBER = np.log2(np.stack([models.chances_of(model) for model in models.MEMBER], axis=-1))


def level(amounts):
    return np.rint(4 * np.log2(amounts)).astype(int)


def log2_sum(logs):
    return logsumexp(np.asarray(logs) * np.log(2)) / np.log(2)


def rounding(samples):
    """The most bits that a likelihood is off: the tables round each sample's share of it."""
    return 0.25 + samples * models.COARSE / models.BIT / 2


class Oracle:
    def __init__(self, counts, group, is_core, count, sample_sizes):
        self.counts, self.formed = counts, np.where(is_core, group, NONE)
        forming = [counts[self.formed == at] for at in range(count)]
        self.sums = np.array([rows.sum(axis=0) for rows in forming])
        self.profiles = self.sums + 0.25 * sample_sizes
        self.shares = level(self.profiles) - level(self.profiles.sum(axis=1))[:, None]
        self.centres = np.rint([level(rows.sum(axis=1)).mean() for rows in forming]).astype(int)
        self.sizes = np.bincount(group[group >= 0])

    def log_prior(self, group, totals):
        spread = models.log_spread()[models.TOTALS + totals - self.centres[group]]
        return np.log2(self.sizes[group]) + spread / models.BIT

    def screen(self, gene):
        row = self.counts[gene]
        power = 0.5 if row.sum() > 4 * np.count_nonzero(row) else 1
        shares = 2 ** (power * self.shares / 4)
        likelihoods = np.log2(shares / shares.sum(axis=1)[:, None]) @ np.rint(row**power)
        return likelihoods + self.log_prior(np.arange(len(shares)), level(row.sum()))

    def cells(self, gene, group):
        """By expected total and model."""
        row, profile = self.counts[gene], self.profiles[group]
        rest = profile - row * (self.formed[gene] == group)
        lost = level(profile.sum()) - level(rest.sum())
        plain = level(row[row >= 4]) - self.shares[group, row >= 4]
        middle = int((plain.sum() + 2 * (level(row.sum()) + lost)) / (len(plain) + 2))
        totals = middle + np.arange(-8, 8)
        means = totals[:, None] + level(rest) - level(profile.sum()) - models.LEAST_MEAN
        bins = np.searchsorted(models.BIN_EDGES, row, "right") - 1
        cells = MEMBER[bins, means.clip(0, models.MEANS - 1)].sum(axis=1)
        priors = np.log2([model.prior for model in models.MEMBER])
        return cells + priors + self.log_prior(group, totals - lost)[:, None]


def place(mixture, group, is_core, count):
    mixture.device.upload(group, mixture.genes.group)
    core = np.flatnonzero(is_core)
    mixture.add_groups(count, core, group[core])


def fitted(device, seed, species, genes, samples, reads):
    made = pangenomes(species, genes, samples, reads, seed)
    made.counts[:, 0] += 1
    made.counts[0] += 1
    mixture = Mixture(device, counts_of(device.host, subset_of(device.host, made.counts)))
    group, is_core = made.species.astype(np.int32), made.core.copy()
    group[1::7], is_core[1::7] = NONE, False
    group[::genes], is_core[::genes] = np.arange(species), True
    place(mixture, group, is_core, species)
    return mixture, Oracle(made.counts, group, is_core, species, mixture.sample_sizes), group


TABLES = {
    "seed": st.integers(0, 999),
    "samples": st.sampled_from([3, 33, 70]),
    "reads": st.sampled_from([0.3, 4, 200]),
}


@pytest.mark.large
@settings(max_examples=15)
@given(species=st.sampled_from([1, 5, 140]), **TABLES)
def test_rivals_are_the_best_of_the_screen(device, seed, species, samples, reads):
    mixture, oracle, group = fitted(device, seed, species, 2 if species > 5 else 9, samples, reads)
    assert np.array_equal(mixture.sums, oracle.sums)
    listed = np.flatnonzero(group >= 0)[:: species // 10 + 1]
    for gene, groups, logs in zip(listed, *mixture.rivals(listed), strict=True):
        assert groups[:2].tolist() == [NONE, group[gene]]
        for other, found in zip(groups[1:], logs[1:], strict=True):
            if other != NONE:
                exact = log2_sum(oracle.cells(gene, other))
                assert found == pytest.approx(exact, abs=rounding(samples))
        screen = oracle.screen(gene)
        last = np.sort(screen)[::-1][:8][-1]
        assert (groups[2:] != NONE).sum() == min(2, species - 1)
        assert all(screen[other] > last - 0.6 for other in groups[2:] if other != NONE)
        for other in set(np.flatnonzero(screen > last + 0.6)) - set(groups):
            assert log2_sum(oracle.cells(gene, other)) < logs[3] + rounding(samples)


@pytest.mark.large
@settings(max_examples=15)
@given(hinted=st.booleans(), **TABLES)
def test_a_sweep_gives_the_posterior(device, seed, samples, reads, hinted):
    mixture, oracle, group = fitted(device, seed, 3, 8, samples, reads)
    genes = np.arange(len(group))
    alone = mixture.rivals(genes)[1][:, 0]
    prior = ContigPrior((genes % 4 - 1).astype(np.int32), np.full(len(genes), 0.8, np.float32))
    mixture.sweep(contigs=prior if hinted else None, wide=True)
    likeliest, certainty, odds = map(mixture.get, ("likeliest", "certainty", "core_odds"))
    for gene in genes:
        cells = [oracle.cells(gene, other) for other in range(3)]
        logs = np.array([*map(log2_sum, cells), alone[gene]])
        if hinted and (hint := prior.group[gene]) != NONE:
            logs[hint] += np.log2(1 + 0.8 / 0.2 * len(genes) / oracle.sizes[hint])
        posterior = 2 ** (logs - log2_sum(logs))
        assert certainty[gene] == pytest.approx(posterior.max(), abs=0.04)
        assert posterior[likeliest[gene]] > posterior.max() - 0.08
        if likeliest[gene] != NONE:
            core, other = np.split(cells[likeliest[gene]], [3], axis=1)
            assert odds[gene] / models.BIT == pytest.approx(
                log2_sum(core) - log2_sum(other), abs=2 * rounding(samples)
            )


def test_every_kernel_gives_the_cpus_bytes(device, cpu):
    """Small enough for the emulated GPU, with groups in two tiles and rows longer than a warp."""
    counts = pangenomes(3, 2, 36, 30, accessory=0.2).counts
    counts[0], counts[3] = counts[0] // 20, counts[3] + 1

    def outcome(device):
        mixture = Mixture(device, counts_of(cpu, subset_of(cpu, counts)))
        group = np.array([0, 0, 70, 70, 130, 130], np.int32)
        place(mixture, group.copy(), np.ones(6, bool), 131)
        rivals = mixture.rivals(np.array([0, 3, 5]))
        mixture.sweep(contigs=ContigPrior(group[::-1].copy(), np.full(6, 0.7, np.float32)))
        mixture.sweep(
            device.upload(np.arange(6) > 1), siblings=np.arange(131, dtype=np.int32)[::-1].copy()
        )
        return [
            a.tobytes() for a in (*rivals, mixture.sums, *map(mixture.get, vars(mixture.genes)))
        ]

    assert outcome(device) == outcome(cpu)


@pytest.mark.parametrize(("samples", "reads"), [(12, 0.3), (70, 200)])
def test_a_full_beam_gives_the_cpus_bytes(device, cpu, samples, reads):
    """Shallow genes tie, and deep ones fill the sums of 16 bits several times."""

    def outcome(device):
        mixture = fitted(device, 0, 140, 1, samples, reads)[0]
        mixture.sweep(device.upload(np.arange(140) % 20 == 0), wide=True)
        return [mixture.get(field).tobytes() for field in vars(mixture.genes)]

    assert outcome(device) == outcome(cpu)


@pytest.mark.large
def test_groups_are_drawn_by_their_posterior(device):
    mixture, _, _ = fitted(device, 0, 4, 1000, 20, 0.1)
    mixture.sweep()
    certainty = mixture.get("certainty")
    assert 0.4 < certainty.mean() < 0.9
    agreeing = mixture.get("group") == mixture.get("likeliest")
    assert agreeing.mean() == pytest.approx(certainty.mean(), abs=0.02)


@pytest.mark.large
def test_a_gene_alone_is_weighed_against_the_samples_sizes(device):
    rng = np.random.default_rng(0)
    counts = rng.poisson(3 * rng.lognormal(0, 1.2, (40, 50)) * rng.lognormal(0, 1, 50))
    mixture = Mixture(device, counts_of(device.host, subset_of(device.host, counts)))
    shares = level(mixture.sample_sizes) - level(50)
    every = np.log2([models.chances_of(model) for some in models.ALONE for model in some])
    for row, found in zip(counts, mixture.get("log_alone") / models.BIT, strict=True):
        means = level(row.sum()) + np.arange(-12, 20)[:, None] + shares - models.LEAST_MEAN
        cells = every[:, np.searchsorted(models.BIN_EDGES, row, "right") - 1, means].sum(axis=2)
        by_model = np.array([log2_sum(some) for some in cells])
        # No model's prior is under a tenth of an even share, and that of the true one is learnt.
        assert max(log2_sum(by_model) - np.log2(240), by_model[4] - 1.5) < found + 0.3
        assert found < by_model.max() + 0.3


@pytest.mark.parametrize("mean_level", [-12, 0, 13, 36])
def test_a_model_is_a_poisson_lognormal_distribution(mean_level):
    chances = models.chances_of(models.Model(1, 0.5, strays=0))[:, mean_level - models.LEAST_MEAN]
    means = 2 ** (mean_level / 4) * stats.lognorm(0.5).ppf((np.arange(2000) + 0.5) / 2000)
    under = stats.poisson.cdf(models.BIN_EDGES[1:, None] - 1, means).mean(axis=1)
    assert np.cumsum(chances) == pytest.approx(under, abs=0.01)


def test_every_model_sums_to_one_and_fits_the_kernels_sums():
    for some in (models.MEMBER, *models.ALONE):
        assert all(models.chances_of(m).sum(axis=0) == pytest.approx(1, abs=1e-3) for m in some)
        odds = models.tables_of(some).log_odds.astype(int)
        # likelihood.cuh adds up to 20 entries' terms in 16 bits.
        assert 20 * (np.abs(odds[1:] + odds[0]).max() + 64) < 2**15 > 20 * np.abs(odds).max()


@given(seed=st.integers(0, 999), spread=st.sampled_from([0, 0.2, 0.4]), lacking=st.booleans())
def test_likeness_is_the_variance_of_the_log_ratio(cpu, seed, spread, lacking):
    rng = np.random.default_rng(seed)
    whole, ratios = rng.lognormal(6, 1, 300), rng.normal(-1, spread, 300)
    present = rng.random(300) > 0.4 * lacking
    sums = rng.poisson([whole * np.exp(ratios) * present, whole])
    found = compare(cpu, sums, [0], [1])
    assert found.variance[0] == pytest.approx(ratios[present].var(), abs=0.025)
    assert found.without[0] == pytest.approx(whole[~present].sum() / whole.sum(), abs=0.02)
    assert found.log_ratio[0] == pytest.approx(ratios[present].mean(), abs=0.05)
    assert found.absent[0] / (found.absent + found.support)[0] == pytest.approx(
        1 - present.mean(), abs=0.04
    )


@pytest.mark.parametrize("reads", [0.3, 50])
def test_planted_overdispersion_is_found(cpu, reads):
    rng, planted = np.random.default_rng(0), np.array([0.01, 0.15, 0.4])
    group = np.repeat(np.arange(3, dtype=np.int32), 200)
    noise = rng.gamma(1 / planted[group, None], planted[group, None], (600, 300))
    counts = rng.poisson(reads * rng.lognormal(0, 1, (3, 300))[group] * noise)
    mixture = Mixture(cpu, counts_of(cpu, subset_of(cpu, counts)))
    place(mixture, group, np.ones(600, bool), 3)
    assert overdispersion(mixture, Uniforms()) == pytest.approx(planted, abs=0.03, rel=0.25)


def test_counts_keep_their_reads_and_very_deep_genes_their_proportions(cpu):
    values = np.array([[0, 3, 1, 0], [0, 0, 0, 0], [4e9, 2e9, 0, 1e9], [1, 0, 70, 2]])
    counts = counts_of(cpu, subset_of(cpu, values))
    dense = np.zeros((4, 4))
    dense[np.repeat(np.arange(4), np.diff(counts.starts)), counts.entries >> 16] = (
        counts.entries & 0xFFFF
    )
    values[2] *= 65535 / 4e9
    assert dense == pytest.approx(values, abs=0.99)
    assert counts.reads.tolist() == dense.sum(axis=1).tolist()
