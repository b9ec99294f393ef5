import csv
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.genomes.ani import Comparer
from geneloom.genomes.greedy import LEAST_ALIGNED_FRACTION, cluster_genomes
from geneloom.genomes.screen import Screen
from geneloom.genomes.sketch import DeviceSketches, sketch_files, sketch_texts
from genomes import oracle
from genomes.oracle import binned, fasta, mutated, random_text

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def words_of(sketches):
    places = zip(sketches.starts, sketches.counts, strict=True)
    return [sketches.seeds[start : start + count].tolist() for start, count in places]


def all_pairs(device, sketches):
    """ANI and both fractions, each by query and reference."""
    resident, count = DeviceSketches(device, sketches), len(sketches)
    references, queries = np.divmod(np.arange(count * count), count)
    found = Comparer(device, resident, resident).compare(queries, references)
    return [values.reshape(count, count).T for values in vars(found).values()]


@settings(max_examples=8)
@given(seeds)
def test_sketches_are_the_oracles(cpu, rng):
    odd = "".join(rng.choice(list("ACGTacgtUNR"), 3000, p=[*[0.11] * 9, 0.005, 0.005]))
    contigs = [random_text(rng, size) for size in (0, 26, 27, 2074, rng.integers(5000))]
    contigs += [odd, random_text(rng, 40) * 60]
    sketches = sketch_texts(cpu, [fasta(contigs), b">short\nACGT\n"])
    assert words_of(sketches) == [list(map(oracle.packed, oracle.seeds_of(contigs))), []]
    assert sketches.lengths.tolist() == [sum(map(len, contigs)), 4]


def test_seeds_grow_past_their_room(cpu):
    rng = np.random.default_rng(0)
    unit = next(u for u in iter(lambda: random_text(rng, 40), "") if len(oracle.seeds_of([u])) > 1)
    texts = [fasta([unit * copies]) for copies in (50, 400, 100)]
    together = words_of(sketch_texts(cpu, texts))
    assert together == [words_of(sketch_texts(cpu, [text]))[0] for text in texts]
    assert len(together[1]) >= 800


@settings(max_examples=5)
@given(seeds)
def test_ani_is_the_oracles(device, cpu, rng):
    root = random_text(rng, 30_000)
    root += mutated(rng, root[:6000], 0.01) + root[2000:5000]  # two and three copies
    genomes = [binned(rng, mutated(rng, root, rate, 6), 0.8) for rate in (0, 0.02, 0.08)]
    sketches = sketch_texts(cpu, list(map(fasta, [*genomes, [random_text(rng, 9000)], ["ACGT"]])))
    device.budget = int(rng.choice([10_000, 10**9]))  # seeds on the host, and a table at a time
    lists = [list(map(oracle.unpacked, words)) for words in words_of(sketches)]
    expected = np.array([[oracle.likeness(query, other) for other in lists] for query in lists])
    found = np.dstack(all_pairs(device, sketches))
    np.testing.assert_allclose(found[..., 0], expected[..., 0], atol=2e-6)
    np.testing.assert_allclose(found[..., 1:], expected[..., 1:], atol=1e-4)
    assert np.array_equal(found, np.dstack(all_pairs(cpu, sketches)))


@pytest.mark.parametrize("rate", [0, 0.01, 0.05, 0.09])
def test_incomplete_bins_of_short_contigs_keep_their_ani(cpu, rate):
    rng = np.random.default_rng(1)
    root = random_text(rng, 1_000_000)
    bins = binned(rng, root, 0.6, 330), binned(rng, mutated(rng, root, rate), 0.6, 200)
    ani, fraction, _ = all_pairs(cpu, sketch_texts(cpu, list(map(fasta, bins))))
    assert [ani[0, 1], ani[1, 0]] == pytest.approx([1 - rate] * 2, abs=0.005)
    assert fraction[0, 1] == pytest.approx(0.56, abs=0.09)


@pytest.mark.parametrize("size", [20_000, 200_000])
def test_the_screen_counts_shared_21_mers(device, cpu, size):
    rng = np.random.default_rng(size)
    root = random_text(rng, size)
    genomes = [[mutated(rng, root, rate)] for rate in (0, 0.03, 0.1, 0.17, 0.5)]
    sketches = sketch_texts(cpu, list(map(fasta, [*genomes, [root[:15_000]]])))
    markers = [
        {
            (key % 2**20, flanks[3:9])
            for key, _, _, flanks in map(oracle.unpacked, words)
            if len(words) < 1024 or key < 2**20
        }
        for words in words_of(sketches)
    ]
    expected = 0.5 * 0.99**21 * sketches.counts / 8
    least = np.maximum(0.8 * expected - 3 * expected**0.5, 1).astype(int)
    resident = DeviceSketches(device, sketches)
    found = Screen(device, resident, 0.99, 0.5).candidates(resident, np.arange(6))
    assert [row.tolist() for row in found] == [
        [b for b in range(6) if len(markers[a] & markers[b]) >= min(least[a], least[b])]
        for a in range(6)
    ]
    assert {0, 1, 5} <= set(found[0].tolist()) <= {0, 1, 2, 3, 5}


@settings(max_examples=4)
@given(seeds, st.sampled_from([0, 3]))
def test_rounds_give_the_clusters_of_one_by_one(device, cpu, rng, kept):
    strains = [random_text(rng, 20_000) for _ in range(2)]
    while len(strains) < 36:  # a random walk, so that matching is not transitive
        strains.append(mutated(rng, strains[rng.integers(len(strains))], rng.choice([0, 0.03])))
    bins = [binned(rng, strains[i], rng.choice([0.6, 1]), 5) for i in rng.permutation(36)]
    sketches = sketch_texts(cpu, list(map(fasta, bins)))
    ani, own, other = all_pairs(cpu, sketches)
    matches = ani * ((ani >= 0.95) & (np.maximum(own, other) >= LEAST_ALIGNED_FRACTION))
    expected = oracle.greedy(matches.tolist(), kept)
    found = cluster_genomes(device, sketches, 0.95, kept)
    assert found.representative.tolist() == expected
    members = np.flatnonzero(found.representative != np.arange(36))
    assert np.array_equal(found.ani[members], ani[members, found.representative[members]])


def test_real_strains_agree_with_fastani_or_skani(cpu, shared):
    listed = shutil.which("dpkg") and subprocess.getoutput("dpkg -L ragout-examples").splitlines()
    files = {Path(line).name.split(".")[0]: Path(line) for line in listed or () if ".fa" in line}
    with (shared / "data/strains/ani.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    rows = [row for row in rows if {row["query"], row["reference"]} <= files.keys()]
    if not rows:
        pytest.skip("Debian's ragout-examples is not installed")
    names = sorted({row["query"] for row in rows})
    ani = 100 * all_pairs(cpu, sketch_files(cpu, [files[name] for name in names]))[0]
    for row in rows:
        own = ani[names.index(row["query"]), names.index(row["reference"])]
        assert min(abs(own - float(row[peer])) for peer in ("fastani", "skani")) < 0.35
