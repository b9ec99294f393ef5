"""Species from co-abundance, on tables whose species are known and on tables that have none."""

import gzip

import numpy as np
import pytest

from geneloom.errors import DeviceMemoryError, InputError
from geneloom.exclusions import Exclusions
from geneloom.formats.tables import read_table
from geneloom.kernels import Hardware, Strings
from geneloom.labels.writer import write_groups
from geneloom.species import background
from geneloom.species.counts import counts_of
from geneloom.species.same_organism import same_organism
from geneloom.sums.abundances import group_abundances, share_in_groups
from pangenomes import ids_of, pangenomes, recovered, species_of, subset_of


@pytest.fixture(scope="module")
def laptop():
    return Hardware("cpu", threads=1)


def facts(groups):
    roles = (array.tobytes() for array in vars(groups.roles).values())
    return groups.names, groups.of_feature.tobytes(), groups.markers.tobytes(), *roles


def test_species_hold_their_core_and_accessory_genes(laptop):
    made = pangenomes(reads=8)
    groups = species_of(laptop, made.counts)
    assert recovered(groups, made.species, made.core) == len(groups.names) == 8
    inside, roles = groups.of_feature >= 0, groups.roles
    assert inside[made.core].mean() > 0.97 and inside[~made.core].mean() > 0.9
    assert (roles.core == made.core)[inside].mean() > 0.93
    assert made.core[groups.markers].mean() > 0.98 and roles.core[groups.markers].all()
    assert roles.certainty[inside].min() >= 0.9 and not roles.certainty[~inside].any()
    for group, name in enumerate(groups.names):
        assert groups.markers[int(name[1:])] and groups.of_feature[int(name[1:])] == group


def test_species_whose_genes_are_all_shallow_are_found(laptop):
    made = pangenomes(10, 300, 100, reads=0.15)
    assert np.median(made.counts.sum(axis=1)) < 15
    groups = species_of(laptop, made.counts)
    assert len(groups.names) <= 10 and recovered(groups, made.species, made.core) >= 8


@pytest.mark.large
def test_the_same_bytes_on_any_device_threads_and_budget(hardware, laptop, tmp_path):
    made = pangenomes(10, 1500, 100, reads=3)
    genes = contig_table(tmp_path, np.arange(15_000) // 7)
    expected = facts(species_of(laptop, made.counts, genes))
    hardware.device.budget = 5_500_000  # the counts alone take 3.4 MB
    assert facts(species_of(hardware, made.counts, genes)) == expected
    hardware.device.budget = 1_000_000
    with pytest.raises(DeviceMemoryError, match="finding species among 15,000 genes needs"):
        species_of(hardware, made.counts)


@pytest.mark.parametrize("measure", ["depth", "tpm", "rounded tpm", "shares", "shared reads"])
def test_other_measures_do_as_well_as_counts(laptop, measure):
    made = pangenomes(8, 150, 80, reads=0.6)
    depth = made.counts / made.lengths[:, None] * 0.15
    values = {
        "depth": depth,
        "tpm": 1e6 * depth / depth.sum(axis=0),
        "rounded tpm": np.rint(1e6 * depth / depth.sum(axis=0)),
        "shares": made.counts / made.counts.sum(axis=0),
        "shared reads": made.counts + 0.01 * (np.arange(made.counts.size) % 9 == 0).reshape(-1, 80),
    }[measure]
    groups, counted = species_of(laptop, values), species_of(laptop, made.counts)
    assert recovered(groups, made.species, made.core) == len(groups.names) == 8
    assert groups.sizes.sum() == pytest.approx(counted.sizes.sum(), rel=0.05)


def deep_pangenomes():
    """Species from plentiful to hardly above the strays, each in 60% of the samples."""
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(0, 1.5, (10, 60)) * np.geomspace(1, 0.002, 10)[:, None]
    amounts[1:] *= rng.random((9, 60)) < 0.6
    made = pangenomes(genes=150, reads=1000, amounts=amounts)
    strays = 0.002 * made.counts.mean(axis=0)
    return made, strays, made.counts + rng.poisson(strays, made.counts.shape)


def test_stray_reads_in_every_gene_split_no_species(laptop):
    made, _, counts = deep_pangenomes()
    groups = species_of(laptop, counts)
    assert recovered(groups, made.species, made.core) == len(groups.names) == 10


def test_a_background_is_measured_and_taken_off_only_where_there_is_one(cpu, monkeypatch):
    made, strays, values = deep_pangenomes()
    for clean in (
        made.counts,
        pangenomes(reads=3).counts,
        pangenomes(reads=900, accessory=0).counts,
    ):
        counts = counts_of(cpu, subset_of(cpu, clean))
        assert background.without_background(cpu, counts) is counts
    counts = counts_of(cpu, subset_of(cpu, values))
    assert np.median(background.background(counts) / strays) == pytest.approx(1, abs=0.15)

    values = values.clip(max=60_000)
    monkeypatch.setattr(background, "background", lambda _: np.tile([0.0, 1, 4], 20))
    monkeypatch.setattr(background, "ENTRIES_AT_ONCE", 1000)
    found = background.without_background(cpu, counts_of(cpu, subset_of(cpu, values)))
    expected = counts_of(cpu, subset_of(cpu, (values - np.tile([0, 3, 8], 20)).clip(0)))
    np.testing.assert_equal(vars(found), vars(expected))


def test_close_relatives_stay_apart(laptop):
    rng = np.random.default_rng(1)
    amounts = np.repeat(rng.lognormal(0, 1.5, (4, 80)), 2, axis=0) * rng.lognormal(0, 0.35, (8, 80))
    made = pangenomes(genes=100, reads=15, amounts=amounts)
    groups = species_of(laptop, made.counts)
    assert recovered(groups, made.species, made.core) == len(groups.names) == 8


def test_genes_that_two_species_share_make_no_third(laptop):
    made = pangenomes(6, 100, 80, reads=20)
    first, second = (made.counts[made.core & (made.species == at)][:40] for at in (0, 1))
    ratio = (first.sum(axis=1) / second.sum(axis=1))[:, None]
    shared = np.random.default_rng(0).poisson(first + ratio * second)
    groups = species_of(laptop, np.vstack([made.counts, shared]))
    assert len(groups.names) == 6 and not groups.markers[600:].any()


def test_a_strains_island_is_accessory_to_its_species(laptop):
    made = pangenomes(6, 100, 80, reads=20, accessory=0)
    made.counts[:35, ::2] = 0
    groups = species_of(laptop, made.counts)
    assert len(groups.names) == 6 and len(set(groups.of_feature[:100])) == 1
    assert not groups.roles.core[:35].any() and groups.roles.core[35:100].all()


@pytest.mark.parametrize(
    ("samples", "spread", "reads"), [(10, 1.5, 20), (60, 1.5, 0.3), (60, 0, 3), (30, 3, 3)]
)
def test_independent_genes_make_no_species(laptop, samples, spread, reads):
    rng = np.random.default_rng(0)
    rates = rng.lognormal(0, spread, (3000, samples)) * rng.lognormal(0, 1, (3000, 1))
    rates *= rng.lognormal(0, 0.5, samples)
    counts, exclusions = rng.poisson(rates * reads / rates.mean()), Exclusions()
    groups = species_of(laptop, counts, exclusions=exclusions)
    assert "no species was found" in exclusions.warnings[-1]
    assert not groups.names and (groups.of_feature == -1).all()


@pytest.mark.parametrize(("spread", "reads"), [(1, 0.3), (0.55, 10)])
def test_genes_that_share_only_a_habitat_are_no_species(laptop, spread, reads):
    rng = np.random.default_rng(0)
    at_home = np.arange(2000)[:, None] % 2 == np.arange(80) % 2
    rates = at_home * rng.lognormal(0, spread, at_home.shape) * rng.lognormal(0, 0.7, (2000, 1))
    assert not species_of(laptop, rng.poisson(rates * reads)).names


def test_genes_of_one_sample_are_no_species(laptop):
    made, rng = pangenomes(6, 100), np.random.default_rng(0)
    private = rng.poisson(0.05, (300, 60))
    private[:, 7] = rng.lognormal(4, 0.7, 300)
    groups = species_of(laptop, np.vstack([made.counts, private]))
    assert len(groups.names) == 6 and (groups.of_feature[600:] >= 0).mean() < 0.02


@pytest.mark.parametrize(("samples", "least"), [(1, 0), (2, 0), (8, 7), (14, 8)])
def test_few_samples_give_groups_and_a_warning(laptop, samples, least):
    made, exclusions = pangenomes(samples=samples, reads=50), Exclusions()
    groups = species_of(laptop, made.counts, exclusions=exclusions)
    assert recovered(groups, made.species, made.core) >= least and len(groups.names) <= 9
    assert f"only {samples} sample" in exclusions.warnings[0]


@pytest.mark.parametrize("values", [np.zeros((4, 30)), np.eye(30), np.ones((1, 30))])
def test_tables_with_nothing_to_group(laptop, values):
    assert (species_of(laptop, values).of_feature == -1).all()


def contig_table(folder, contigs, order=None):
    rows = [f"g{gene}\tc{contig}\t{1 + 950 * gene}\n" for gene, contig in enumerate(contigs)]
    path = folder / "genes.tsv"
    order = range(len(rows)) if order is None else order
    path.write_text("gene\tcontig\tstart\n" + "".join(rows[at] for at in order))
    return path


def test_contigs_help_and_chimeras_do_no_harm(laptop, tmp_path):
    made, rng = pangenomes(10, 300, 100, reads=0.1), np.random.default_rng(0)

    def outcome(genes):
        of_feature = species_of(laptop, made.counts, genes).of_feature
        members = (made.species[of_feature == at] for at in range(of_feature.max() + 1))
        right = sum(np.bincount(species).max() for species in members)
        return right, right / np.count_nonzero(of_feature >= 0)

    plain, purity = outcome(None)
    stretches = np.arange(3000) // 10
    for contigs, gain in (
        (stretches, 1.4),
        (stretches % 150, 1.3),  # every contig joins two species
        (rng.permutation(stretches), 0.95),
    ):
        right, pure = outcome(contig_table(tmp_path, contigs, rng.permutation(3000)))
        assert right > gain * plain and pure > purity - 0.01


def test_a_table_of_other_genes_is_refused(laptop, tmp_path):
    (tmp_path / "genes.tsv").write_text("gene\tcontig\nx\tc1\n")
    with pytest.raises(InputError, match="lists no gene of the table"):
        species_of(laptop, pangenomes().counts, tmp_path / "genes.tsv")


def test_the_table_and_the_abundances_follow_the_roles(laptop, tmp_path):
    counts = pangenomes(4, 30).counts
    groups, table = species_of(laptop, counts), subset_of(laptop.host, counts)
    ids = Strings.of([b"=first", *ids_of(counts).tolist()[1:]])
    write_groups(laptop.host, tmp_path / "groups.tsv", ids, groups)
    header, *rows = (
        line.split("\t") for line in (tmp_path / "groups.tsv").read_text().splitlines()
    )
    assert header == ["feature", "group", "role", "certainty", "marker"]
    roles, inside = groups.roles, np.flatnonzero(groups.of_feature >= 0)
    assert rows == [
        [
            f"g{at}" if at else "%3Dfirst",
            groups.names[groups.of_feature[at]],
            "core" if roles.core[at] else "accessory",
            f"{roles.certainty[at]:.3f}",
            "yes" if groups.markers[at] else "no",
        ]
        for at in inside
    ]
    sums = [counts[groups.markers & (groups.of_feature == at)].sum(axis=0) for at in (1, 3)]
    assert np.array_equal(group_abundances(table, groups, np.array([1, 3])), sums)
    shares = counts[inside].sum(axis=0) / counts.sum(axis=0)
    assert share_in_groups(table, groups) == pytest.approx(shares.mean())


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_only_nearly_proportional_groups_are_the_same_organism(cpu, scale):
    rng = np.random.default_rng(0)
    logs = rng.normal(5, 1.5, (12, 100))
    logs[1] = logs[0] + rng.normal(-1, 0.3, 100)
    logs[2] = logs[0] - 20 * (rng.random(100) < 0.5)
    logs[3] = 0.8 * logs[0] + rng.normal(1, 0.9, 100)  # a strong association
    logs[4:6] = np.log(np.exp(logs[6:]).sum(axis=0)) + rng.normal(0, 0.2, (2, 100))  # only depth
    edges = np.array([[0, 1], [0, 2], [2, 0], [0, 3], [4, 5], [6, 7]])
    found = same_organism(cpu, rng.poisson(np.exp(logs)) * scale, edges)
    assert found.tolist() == [True, True, True, False, False, False]


@pytest.mark.parametrize(
    ("name", "least_recovered", "most_groups"), [("metahit", 5, 8), ("mouse", 25, 45)]
)
def test_real_tables(laptop, shared, name, least_recovered, most_groups):
    table = read_table(shared / f"data/species/{name}.tsv.gz", laptop.host)
    with gzip.open(shared / f"data/species/{name}.species.tsv.gz") as file:
        known = dict(line.split() for line in file)
    labels = [known.get(gene, b"") for gene in table.features.tolist()]
    names, species, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    species = np.where(((sizes >= 20) & (names != b""))[species], species, -1)
    groups = species_of(laptop, table.values)
    assert recovered(groups, species) >= least_recovered
    assert len(set(groups.of_feature[species >= 0]) - {-1}) <= most_groups
