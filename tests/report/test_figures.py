import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.formats.tables.table import SparseRows, SparseTable
from geneloom.kernels import Strings
from geneloom.report import abundance
from geneloom.report.abundance import Greatest, abundance_of
from geneloom.report.catalogue import read_clusters
from geneloom.report.labels import labels_of
from geneloom.report.layout import lay_out
from geneloom.report.metadata import metadata_columns
from geneloom.report.ordination import bray_curtis, principal_coordinates


def blocks_of(values, rows):
    samples = tuple(map(str, range(values.shape[1])))
    for first in range(0, len(values), rows):
        block = values[first : first + rows]
        names = Strings.of(f"g{first + n}" for n in range(len(block)))
        yield SparseTable(names, samples, SparseRows.of(block).where(block.ravel() != 0))


def distances_of(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


@given(st.integers(1, 200), st.integers(1, 9))
def test_bray_curtis_follows_its_definition(cpu, features, samples):
    shares = np.random.default_rng(features).random((features, samples))
    expected = [[abs(a - b).sum() / (a + b).sum() for a in shares.T] for b in shares.T]
    assert np.allclose(bray_curtis(cpu, shares), expected, atol=1e-6)


def test_principal_coordinates_recover_points_from_their_distances():
    distances = distances_of(np.random.default_rng(1).normal(size=(20, 2)) * [3, 1])
    axes, explained = principal_coordinates(distances)
    assert np.allclose(distances_of(axes.T), distances)
    assert explained.sum() == pytest.approx(100) and explained[0] > explained[1]


@pytest.mark.parametrize("samples", [3, 4, 49, 300])
def test_the_axes_are_those_of_a_full_decomposition_even_without_structure(cpu, samples):
    distances = bray_curtis(cpu, np.random.default_rng(1).lognormal(size=(100, samples)))
    centring = np.eye(samples) - 1 / samples
    values, vectors = np.linalg.eigh(centring @ distances**2 @ centring / -2)
    axes, explained = principal_coordinates(distances)
    assert np.allclose(explained, 100 * values[:-3:-1] / values.sum())
    assert np.allclose(abs(axes), abs(vectors[:, :-3:-1] * values[:-3:-1] ** 0.5).T, atol=1e-4)


def test_samples_equally_far_apart_still_get_two_axes():
    assert principal_coordinates(1 - np.eye(3))[1].tolist() == pytest.approx([50, 50])


@given(st.lists(st.integers(0, 5), min_size=1), st.integers(1, 5), st.integers(1, 6))
def test_the_greatest_rows_are_kept_and_the_earliest_of_equals(cpu, keys, step, size):
    blocks = list(blocks_of(np.array(keys, float)[:, None], step))
    greatest = Greatest(cpu, size, blocks[0])
    for block in blocks:
        greatest.offer(block.dense(cpu).values[:, 0], block)
    best = sorted((n for n, key in enumerate(keys) if key), key=lambda n: -keys[n])[:size]
    assert greatest.table.features.tolist() == [b"g%d" % n for n in sorted(best)]
    assert greatest.table.rows.values.tolist() == [keys[n] for n in sorted(best)]


@given(st.integers(1, 40), st.integers(1, 6), st.integers(1, 9))
def test_each_sample_keeps_its_own_commonest_rows(cpu, features, samples, step):
    values = np.random.default_rng(features).integers(0, 6, (features, samples)).astype(float)
    found = abundance_of(blocks_of(values, step), cpu).commonest
    for column, parts, percents in zip(values.T, found.parts, found.percents, strict=True):
        best = sorted(np.flatnonzero(column), key=lambda row: -column[row])[:15]
        assert [found.names[at] for at in parts] == [f"g{row}" for row in best]
        assert percents == pytest.approx([100 * column[n] / column.sum() for n in best], abs=1e-3)


def test_a_sample_of_the_features_gives_nearly_the_same_ordination(cpu, monkeypatch):
    random = np.random.default_rng(1)
    means = random.normal(size=(5000, 1)) + random.normal(size=(5000, 1)) * np.linspace(0, 2, 12)
    values = random.poisson(np.exp(means)) * (np.arange(12) != 4.0).astype(float)
    whole = abundance_of(blocks_of(values, 5000), cpu)
    monkeypatch.setattr(abundance, "MOST_CELLS_HELD", 12 * 800)
    sampled = abundance_of(blocks_of(values, 300), cpu)
    assert (whole.compared, sampled.compared) == (5000, 801)
    assert np.allclose(sampled.axes[0], whole.axes[0], atol=0.03)
    assert sampled.drawn == [0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11]
    top = np.argsort(-values.sum(axis=1), kind="stable")[:50]
    assert sampled.names == [f"g{n}" for n in top]
    assert np.allclose(
        np.array(sampled.percents)[:, 0], 100 * values[top, 0] / values[:, 0].sum(), atol=1e-6
    )


def test_the_layout_untangles_a_grid_and_keeps_components_apart(cpu):
    grid = np.arange(64).reshape(8, 8)
    across, down = np.stack([grid[:, :-1], grid[:, 1:]], 2), np.stack([grid[:-1], grid[1:]], 2)
    edges = np.concatenate([across.reshape(-1, 2), down.reshape(-1, 2), [[64, 65], [66, 67]]])
    distances = distances_of(lay_out(cpu, 68, edges)) + np.eye(68) * 99
    nearest = np.sort(np.stack([np.arange(68), distances.argmin(axis=1)], 1)).tolist()
    assert all(pair in edges.tolist() for pair in nearest)
    assert distances.min() > 0.5


def test_cluster_sizes(tmp_path, cpu):
    sizes = [1, 1, 2, 5, 9, 10]
    lines = ["S\t0\t900\t*", *(f"C\t{number}\t{size}\t*" for number, size in enumerate(sizes))]
    (tmp_path / "x.uc").write_text("\n".join(lines))
    clusters = read_clusters(tmp_path / "x.uc", cpu)
    assert (clusters.count, clusters.members, clusters.largest) == (6, 28, 10)
    assert clusters.counts == [2, 1, 0, 0, 2, 1]
    assert clusters.labels[4] == "5\N{EN DASH}9"


def test_metadata_joins_in_any_letter_case(tmp_path):
    (tmp_path / "metadata.tsv").write_text("sample\tsite\ns1\tgut\ns2\tskin\n")
    [column] = metadata_columns([tmp_path / "metadata.tsv"], ["S1", "S2"], {})
    assert column.values == ["gut", "skin"]


@pytest.mark.parametrize(
    ("title", "first", "kinds", "is_quantity"),
    [
        ("year", 2011, 9, True),
        ("age", 20, 40, True),
        ("batch", 101, 9, False),
        ("SubjectID", 501, 14, False),
        ("extraction", 1, 9, False),
        ("dose", 10, 3, False),
        ("declared", 2011, 9, False),
    ],
)
def test_numbers_that_name_things_are_categories(tmp_path, title, first, kinds, is_quantity):
    rows = "".join(f"s{n}\t{first + n % kinds}\n" for n in range(40))
    (tmp_path / "metadata.tsv").write_text(f"sample\t{title}\n{rows}")
    network = {"options": {"categorical": ["Declared"]}}
    [column] = metadata_columns([tmp_path / "metadata.tsv"], [f"s{n}" for n in range(40)], network)
    assert (column.is_quantity, column.numbers[0]) == (is_quantity, first)


@pytest.mark.parametrize(
    ("name", "lineage", "label"),
    [
        ("k__Bacteria|p__Firmicutes|g__Blautia|s__Blautia_obeum", "", "Blautia obeum"),
        ("k__Bacteria; p__Bacteroidetes; g__Prevotella; s__copri", "", "Prevotella copri"),
        ("k__Bacteria;p__Firmicutes;f__Lachnospiraceae;g__;s__", "", "Lachnospiraceae"),
        ("d__Bacteria; f__Rikenellaceae; g__unclassified", "", "unclassified Rikenellaceae"),
        ("Bacteria;Bacillota;Clostridia;", "", "Clostridia"),
        ("ASV7", "d__Bacteria; p__Bacillota; g__Blautia", "Blautia (ASV7)"),
        ("ASV7", "Unassigned", "ASV7"),
        ("gi|123|ref|NC_1", "", "gi|123|ref|NC_1"),
        ("PWY-1: glycolysis|g__Blautia.s__obeum", "", "PWY-1: glycolysis|g__Blautia.s__obeum"),
    ],
)
def test_a_label_is_the_informative_end(name, lineage, label):
    assert labels_of([name], [lineage]) == [label]


def test_strains_of_one_species_get_different_labels():
    names = [f"k__Bacteria|g__Blautia|s__Blautia_obeum|t__SGB{n}" for n in (1, 2)]
    assert labels_of(names) == ["Blautia obeum (t__SGB1)", "Blautia obeum (t__SGB2)"]
