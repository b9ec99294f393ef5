import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.cluster import greedy as engine
from geneloom.cluster import pairing, searching
from geneloom.cluster.options import ClusterOptions
from geneloom.cluster.searching import search
from geneloom.errors import DeviceMemoryError
from geneloom.formats.clusters import sizes_of
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.kernels import Strings
from sequence_oracle import best_match, families, flipped, greedy, mutated, random_letters


def rows(matches):
    columns = matches.target, matches.edits, matches.aligned, matches.reverse
    return list(zip(*(column.tolist() for column in columns), strict=True))


def clustered(device, sequences, options, sizes=None, fixed=0):
    sizes = None if sizes is None else np.array(sizes)
    return rows(engine.cluster(device, Strings.of(sequences), options, sizes, fixed).matches)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(engine, "FIRST_BATCH", {"cpu": 5, "gpu": 20})


@pytest.mark.parametrize(
    "options",
    [
        ClusterOptions(identity=0.95),
        ClusterOptions(identity=0.95, coverage=0.9),
        ClusterOptions(identity=0.97, order="abundance"),
        ClusterOptions(identity=0.9, coverage=0.6, order="abundance"),
        ClusterOptions(identity=0.8, strand="forward"),
        ClusterOptions(identity=1, coverage=0.8),
    ],
    ids=str,
)
def test_families_equal_brute_force(device, small_batches, options):
    rng = random.Random(str(options))
    sequences = families(rng, 60, 400, 1.005 - options.identity)
    sizes = [rng.randint(1, 4) + (len(letters) > 30) * 4 for letters in sequences]
    expected = greedy(sequences, options, sizes)
    assert 5 < sum(row[0] >= 0 for row in expected) < 58
    assert clustered(device, sequences, options, sizes) == expected


@given(
    st.lists(st.text("ACGTN", max_size=24), max_size=10),
    st.sampled_from([0.8, 0.9, 1]),
    st.sampled_from([0.3, 0.9, 1]),
    st.sampled_from(["length", "abundance"]),
)
def test_any_short_sequences_equal_brute_force(device, sequences, identity, coverage, order):
    options, sizes = (
        ClusterOptions(identity=identity, coverage=coverage, order=order),
        [1] * len(sequences),
    )
    assert clustered(device, sequences, options, sizes) == greedy(sequences, options, sizes)


def spoiled(letters, edits):
    """With evenly spread N, each of which is an edit and breaks a segment of its own."""
    letters = list(letters)
    for number in range(edits):
        letters[(2 * number + 1) * len(letters) // (2 * edits)] = "N"
    return "".join(letters)


@pytest.mark.parametrize("percent", [80, 90, 93, 95, 97, 99])
def test_the_threshold_is_exact(device, percent):
    rng = random.Random(percent)
    targets = [random_letters(rng, 1100).replace("A", "C", 1) for _ in range(7)]
    queries, expected = [], []
    for number, length in enumerate([60, 99, 100, 101, 300, 700, 1000]):
        allowed, piece = length * (100 - percent) // 100, targets[number][50 : 50 + length]
        queries += [
            spoiled(piece, allowed),
            flipped(spoiled(piece, allowed)),
            spoiled(piece, allowed + 1),
        ]
        expected += [
            (number, allowed, length, False),
            (number, allowed, length, True),
            (-1, 0, 0, False),
        ]
    options = ClusterOptions(identity=percent / 100)
    assert rows(search(device, Strings.of(queries), Strings.of(targets), options)) == expected


@pytest.mark.parametrize("most_edits", [3, 14])
def test_a_stricter_rule_first_changes_no_match(device, monkeypatch, most_edits):
    """With few edits the trial of that rule succeeds, and with many it fails."""
    monkeypatch.setattr(searching, "TRIAL_QUERIES", 8)
    rng, options = random.Random(most_edits), ClusterOptions(identity=0.96)
    ancestor = random_letters(rng, 250)
    targets = [mutated(rng, ancestor, rng.randrange(12)) for _ in range(30)]
    queries = [mutated(rng, rng.choice(targets), rng.randrange(most_edits)) for _ in range(40)]
    device.budget = 300_000  # two pages of targets
    found = search(device, Strings.of(queries), Strings.of(targets), options)
    assert rows(found) == [
        best_match(query, list(enumerate(targets)), options) for query in queries
    ]


def test_the_coverage_is_exact_at_both_ends(device):
    target = random_letters(random.Random(1), 300)
    queries = [target[:70] + "N" * 30, "N" * 30 + target[-70:], target[:69] + "N" * 31]
    found = search(
        device, Strings.of(queries), Strings.of([target]), ClusterOptions(identity=1, coverage=0.7)
    )
    assert rows(found) == [(0, 0, 70, False), (0, 0, 70, False), (-1, 0, 0, False)]
    assert found.clipped.tolist() == [1, -1, 0]


def test_only_the_longest_clipped_match_in_a_text_counts(device):
    rng = random.Random(2)
    gene = random_letters(rng, 400)
    contig = (
        gene[:250] + random_letters(rng, 5000) + spoiled(gene[:330], 12) + random_letters(rng, 300)
    )
    options = ClusterOptions(coverage=0.5)
    expected = greedy([contig, gene], options)
    assert expected[1][2] >= 330
    assert clustered(device, [contig, gene], options) == expected


def test_pages_and_tiny_buffers_change_nothing(device, small_batches, monkeypatch):
    rng = random.Random(3)
    sequences = families(rng, 60, 200, 0.05)
    sizes = [min(len(letters), rng.randint(30, 33)) for letters in sequences]
    options = ClusterOptions(coverage=0.9, order="abundance")
    monkeypatch.setattr(pairing, "MOST_CANDIDATES", {"cpu": 6, "gpu": 24})
    device.budget = 150_000
    assert clustered(device, sequences, options, sizes, 9) == greedy(sequences, options, sizes, 9)


def test_search_finds_longer_and_shorter_targets(device):
    sequences = [s for s in families(random.Random(4), 70, 300, 0.04) if len(s) > 20]
    catalogue, queries, options = sequences[:30], sequences[30:], ClusterOptions(coverage=0.9)
    expected = [best_match(query, list(enumerate(catalogue)), options) for query in queries]
    assert rows(search(device, Strings.of(queries), Strings.of(catalogue), options)) == expected


@pytest.mark.parametrize("cheap", [0, 1000])
def test_a_chain_of_matches_is_resolved_in_order(device, monkeypatch, cheap):
    monkeypatch.setattr(pairing, "CHEAP_ON_GPU", cheap)
    genome = random_letters(random.Random(5), 1200)
    windows = [genome[start : start + 100] for start in range(0, 1100, 10)]
    targets = [
        row[0] for row in clustered(device, windows, ClusterOptions(identity=1, coverage=0.9))
    ]
    assert targets == [number - 1 if number % 2 else -1 for number in range(len(windows))]


def test_contigs_among_genes(device):
    rng = random.Random(6)
    contig = random_letters(rng, 14_000)
    near, far = (mutated(rng, contig[200:-300], edits) for edits in (700, 1100))
    sequences = [
        contig[5000:5300],
        flipped(near),
        contig,
        far,
        flipped(mutated(rng, far[900:2000], 9)),
    ]
    expected = greedy(sequences, ClusterOptions())
    assert [row[0] for row in expected] == [2, 2, -1, -1, 3]
    assert clustered(device, sequences, ClusterOptions()) == expected


@pytest.mark.large
def test_a_crowded_family_equals_brute_force(device):
    rng = random.Random(7)
    ancestor = random_letters(rng, 150)
    sequences = [
        mutated(rng, ancestor, rng.randint(0, 7)) + "A" * rng.randint(0, 40) for _ in range(250)
    ]
    sequences += [mutated(rng, "A" * rng.randint(30, 200), rng.randint(0, 9)) for _ in range(50)]
    assert clustered(device, sequences, ClusterOptions()) == greedy(sequences, ClusterOptions())


@pytest.mark.parametrize("identity", [0.8, 0.95])
def test_runs_of_one_letter_are_found_inside_other_sequences(device, identity):
    rng, options = random.Random(8), ClusterOptions(identity=identity, coverage=0.9)
    runs = [mutated(rng, letter * 150, 4) for letter in "ACGTN"]
    targets = [run.join(random_letters(rng, rng.randint(0, 400)) for _ in "ab") for run in runs]
    queries = [mutated(rng, run[: rng.randint(20, 150)], n) for run in runs for n in (0, 5, 30)]
    expected = [best_match(query, list(enumerate(targets)), options) for query in queries]
    assert rows(search(device, Strings.of(queries), Strings.of(targets), options)) == expected


def test_a_sequence_beyond_the_budget_is_refused(device):
    device.budget = 10**6
    with pytest.raises(DeviceMemoryError, match="a sequence of 100,000 letters needs 7 MB"):
        clustered(device, ["A" * 100_000], ClusterOptions())


@pytest.mark.large
@pytest.mark.parametrize(
    ("file", "options", "clusters"),
    [
        ("shotgun/genes.fa.gz", ClusterOptions(coverage=0.9), 1824),
        ("shotgun/genes.fa.gz", ClusterOptions(), 1856),
        ("amplicon/expected/uniques.fa.gz", ClusterOptions(identity=0.97, order="abundance"), 164),
    ],
)
def test_real_studies(device, cpu, shared, file, options, clusters):
    sequences = read_sequences(shared / "data" / file, cpu)
    found = engine.cluster(device, sequences.letters, options, sizes_of(cpu, sequences.headers))
    assert len(found.representatives) == clusters


def test_gap_characters_are_dropped(cpu):
    letters = Strings.of(["-ACG.TTG~CA-", "--", "ACGTTGCA", "..GGGGGGGGG"])
    options = ClusterOptions(identity=1)
    found = engine.cluster(cpu, letters, options)
    assert found.matches.target.tolist() == [-1, 3, 0, -1]
    assert search(cpu, letters.slice(0, 1), letters.slice(2, 4), options).aligned.tolist() == [8]
    assert search(cpu, letters.slice(2, 3), letters.slice(0, 1), options).target.tolist() == [0]
