"""What is particular to sequence variants: counting, lengths, lost reads and ids."""

import gzip
import hashlib
import random
import statistics
from collections import Counter

import edlib
import numpy as np
import pytest
from Bio.Seq import reverse_complement
from hypothesis import given, settings
from hypothesis import strategies as st

from amplicon.plain import mutate, pack, random_bases, substitute, uniques_of, write_sample
from amplicon.test_study import CHIMERA, FORWARD, REVERSE, A, B, rows, run
from geneloom.amplicon import tags
from geneloom.amplicon.explained import Variants, keep_explained
from geneloom.amplicon.near_identical import near_identical
from geneloom.cluster import MatchOptions, search
from geneloom.formats.sheet import read_sheet
from geneloom.kernels import Hardware, Strings

C = random_bases(random.Random(5), 150)


@pytest.fixture
def on_cpu():
    return Hardware("cpu", threads=2)


def distance(one, other):
    shorter, longer = sorted([one, other], key=len)
    strands = shorter, reverse_complement(shorter)
    return min(edlib.align(strand, longer, "HW")["editDistance"] for strand in strands)


def plain_counts(reads, variants, sizes):
    """Of reads and variants of one length, with each variant on one strand only."""
    copies, counts = {}, Counter()
    for read, size in sorted(reads, key=lambda pair: -pair[1]):
        edits, variant = min((distance(read, v), at) for at, v in enumerate(variants))
        if not edits:
            sources = [(distance(read, variants[at]), -n, at) for at, n in copies.items()]
            sources = [s for s in sources if -s[1] >= 16 * 2 ** (2 * s[0] + 1) * size]
            counts[min(sources, key=lambda s: s[:2])[2] if sources else variant] += size
            copies |= {} if sources else {variant: size}
    for read, size in reads:
        edits, variant = min((distance(read, v), at) for at, v in enumerate(variants))
        here = copies.get(variant, 0)
        skewed = max(here, sizes[variant]) >= 2 ** (2 * edits + 1) * size
        if 0 < edits <= 0.03 * len(read) and here >= size and skewed:
            counts[variant] += size
    return counts


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_counting_equals_the_rule(device, cpu, seed):
    rng = random.Random(seed)

    def near(bases, edits):
        return substitute(bases, rng.sample(range(10, 140), edits))

    variants = [A]
    while len(variants) < 8:
        variants = list(dict.fromkeys([*variants, near(rng.choice(variants), rng.randint(1, 2))]))
    sizes = [rng.choice([0, 100, 5000]) for _ in variants]
    found = {near(rng.choice(variants), rng.randint(1, 5)): rng.randint(1, 4) for _ in range(40)}
    found |= {variant: int(2 ** rng.uniform(0, 13)) for variant in rng.sample(variants, 6)}
    reads = [(rng.choice([str, reverse_complement])(r), size) for r, size in found.items()]
    letters = Strings.of(read for read, _ in reads)
    matches = search(cpu, letters, Strings.of(variants), MatchOptions(identity=0.97))
    catalogue = Variants(pack(variants), np.array(sizes), np.zeros(8, int), np.zeros(8, bool))
    keep_explained(device, uniques_of(reads), matches, catalogue, 2)
    counts = Counter()
    for target, (_, size) in zip(matches.target.tolist(), reads, strict=True):
        counts[target] += size * (target >= 0)
    assert +counts == plain_counts(reads, variants, sizes)


def test_a_relative_does_not_make_a_variant_present(hardware, tmp_path):
    relative = substitute(A, [20, 60, 100])
    study = [
        write_sample(tmp_path, "with", [A] * 20 + [substitute(A, [7]), relative]),
        write_sample(tmp_path, "without", [C] * 9 + [relative] * 2 + [substitute(A, [9])]),
    ]
    assert run(hardware, tmp_path, study, method="unoise")[1] == {
        "with": {0: 21},
        "without": {1: 9},
    }
    assert run(hardware, tmp_path, study)[1] == {"with": {0: 22}, "without": {0: 3, 1: 9}}


def test_the_chimera_ratio(on_cpu, tmp_path):
    study = [write_sample(tmp_path, "s", [A] * 40 + [B] * 30 + [CHIMERA] * 10)]
    for changes, kept in (({}, [A, B]), ({"chimera_ratio": 3.5}, [A, B, CHIMERA])):
        assert [*run(on_cpu, tmp_path, study, method="unoise", **changes)[0].values()] == kept


def test_md5_ids_and_the_list_of_ids(on_cpu, tmp_path):
    study = [write_sample(tmp_path, "s", [A] * 9 + [C] * 12)]
    first, second = (hashlib.md5(bases.encode()).hexdigest() for bases in (C, A))
    for ids, names in (("numbered", ["OTU1", "OTU2"]), ("md5", [first, second])):
        catalogue = run(on_cpu, tmp_path, study, ids=ids)[0]
        assert catalogue == {f"{names[0]} size=12": C, f"{names[1]} size=9": A}
        assert rows(tmp_path / "ids.tsv") == [
            ["id", "numbered_id", "md5", "sequence"],
            [names[0], "OTU1", first, C],
            [names[1], "OTU2", second, A],
        ]


def test_poor_and_partial_reads_count_only_where_their_variant_is(cpu):
    variants, noisy = [A, B, C], tags.POOR | 2 << tags.ERRORS_SHIFT
    reads = [
        (A, 1),
        (substitute(A, [5, 50, 90, 120]), 1, noisy),
        (substitute(A, [6, 51, 91, 121]), 1),  # too many edits for a good read
        (A[:100], 1, tags.UNMERGED),
        (substitute(B, [5, 50]), 1, noisy),
        (substitute(B, [7, 80]), 1, noisy),
        (substitute(C, [5, 50]), 1, noisy),  # one poor read is no proof
        (C[:100], 1, tags.UNMERGED),
    ]
    letters = Strings.of(read[0] for read in reads)
    matches = search(cpu, letters, Strings.of(variants), MatchOptions(identity=0.97))
    catalogue = Variants(pack(variants), np.full(3, 100), np.zeros(3, int), np.zeros(3, bool))
    keep_explained(cpu, uniques_of(reads), matches, catalogue, 2)
    assert matches.target.tolist() == [0, 0, -1, 0, 1, 1, -1, -1]


@pytest.mark.parametrize("strand", [str, reverse_complement])
def test_runs_of_two_lengths_are_read_over_one_stretch(on_cpu, tmp_path, strand):
    molecules = [A] * 20 + [C] * 10
    study = [
        write_sample(tmp_path, "long", molecules, 150, paired=False),
        write_sample(tmp_path, "short", [*map(strand, molecules)], 120, paired=False),
    ]
    catalogue, table, _ = run(on_cpu, tmp_path, study, method="unoise")
    assert table["long"] == table["short"] == {0: 20, 1: 10}
    assert [*map(len, catalogue.values())] == [120, 120]


def test_ragged_ends_in_every_sample_are_not_two_runs(on_cpu, tmp_path):
    study = [write_sample(tmp_path, name, [A[:-1]] * 30 + [A] * 9) for name in "ab"]
    assert run(on_cpu, tmp_path, study, method="unoise")[1] == {"a": {0: 39}, "b": {0: 39}}


def spoil_ends(path, good):
    """Wrong calls after `good` bases of each read."""
    lines = path.read_text().splitlines()
    lines[1::4] = (substitute(bases, range(good, len(bases))) for bases in lines[1::4])
    path.write_text("\n".join(lines) + "\n")


def test_mates_may_be_cut_before_they_are_merged(hardware, tmp_path):
    molecule = FORWARD + A + reverse_complement(REVERSE)
    study = [write_sample(tmp_path, "s", [molecule] * 10, 160)]
    spoil_ends(study[0].lanes[0].second, 120)

    def catalogue(**changes):
        return run(hardware, tmp_path, study, **changes)[0]

    assert catalogue(truncate_fq1=70, truncate_fq2=100) == {"OTU1 size=10": A}
    # An overlap of 9.
    assert catalogue(truncate_fq1=59, truncate_fq2=100) == {"OTU1 size=10 unmerged": A[:59]}


def test_near_identical_pairs(device, tmp_path):
    rng = random.Random(6)
    sequences = [mutate(rng, A, rng.randrange(5))[rng.choice([0, 20]) :] for _ in range(12)]
    sequences[3] = reverse_complement(sequences[3])
    (tmp_path / "c.fa").write_text("".join(f">s{i} x\n{s}\n" for i, s in enumerate(sequences)))
    names, pairs = [f"s{i}" for i in range(13)], [(i, j) for i in range(13) for j in range(i)]
    expected = [i < 12 and distance(sequences[i], sequences[j]) <= 4 for i, j in pairs]
    assert 10 < sum(expected) < 60
    assert near_identical(device, tmp_path / "c.fa", names, np.array(pairs)).tolist() == expected
    assert not len(near_identical(device, tmp_path / "c.fa", names, np.empty((0, 2), int)))


def test_the_mice_beside_dada2(on_cpu, tmp_path, shared):
    folder = shared / "data/amplicon/mice"
    study = read_sheet(folder / "samples.tsv").samples
    catalogue, table, _ = run(on_cpu, tmp_path, study, method="unoise")
    with gzip.open(folder / "expected/qiime2_dada2_full_depth.tsv.gz", "rt") as file:
        dada2 = {line.split("\t")[0] for line in file}
    known = [bases in dada2 for bases in catalogue.values()]
    reads = sum(map(Counter, table.values()), Counter())
    assert sum(known) >= 107
    assert sum(n for row, n in reads.items() if known[row]) >= 0.99 * reads.total() > 35_000
    assert statistics.median(map(len, table.values())) <= 37  # 34 of these at full depth


def test_the_protists_keep_as_many_reads_as_with_dada2(on_cpu, tmp_path, shared):
    study = read_sheet(shared / "data/amplicon/protists/samples.tsv").samples
    primers = "CCAGCASCYGCGGTAATTCC", "ACTTTCGTTCTTGATYRATGA"
    catalogue, _, fates = run(on_cpu, tmp_path, study, primers=primers, method="unoise")
    assert sum(fate["counted"] for fate in fates.values()) > 5079
    assert len(catalogue) <= 61
