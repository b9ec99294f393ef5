import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.errors import DeviceMemoryError
from geneloom.kernels import Strings
from geneloom.taxonomy.lineages import parse_lineages, written
from geneloom.taxonomy.reference import Reference
from geneloom.taxonomy.sintax import BOOTSTRAPS, DRAWS, bootstrap_bids, classify
from sequence_oracle import flipped, mutated, plain, random_letters

SMALLEST_BUDGET = 4_300_000  # pages of 512 references


def mix(x):
    x %= 2**64
    x = (x ^ x >> 32) * 0x9E3779B97F4A7C15 % 2**64
    x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9 % 2**64
    return x ^ x >> 32


def kmers(letters):
    digits = str.maketrans("ACGT", "0123")
    words = {plain(letters[at : at + 8]) for at in range(len(letters) - 7)}
    halves = (
        sorted(int(strand[:4].translate(digits), 4) for strand in (word, flipped(word)))
        for word in words
        if "N" not in word
    )
    return {high * (high + 1) // 2 + low for low, high in halves}


def plain_winners(query, references):
    """Each bootstrap's (k-mers, reference), or (0, 0) if no reference has any."""
    own, seed, winners = sorted(kmers(query)), 0, []
    if len(own) < DRAWS:
        return [(0, 0)] * BOOTSTRAPS
    for kmer in own:
        seed = mix(seed + kmer + 1)
    holds = np.array([[kmer in reference for reference in references] for kmer in own])
    for start in (mix(seed + number) for number in range(BOOTSTRAPS)):
        scores = holds[[(mix(start + d) >> 32) * len(own) >> 32 for d in range(DRAWS)]].sum(axis=0)
        tied = np.flatnonzero(scores == scores.max()).tolist()
        winner = max(tied, key=lambda at: (mix(start + DRAWS + at) >> 39, at))
        winners.append((scores.max(), winner * bool(scores.max())))
    return winners


def winners(device, queries, references):
    bids = bootstrap_bids(device, Strings.of(queries), Strings.of(references)).tolist()
    return [[(bid >> 57, bid % 2**32) for bid in row] for row in bids]


def reference_of(records):
    lineages, _ = parse_lineages(lineage for lineage, _ in records)
    letters = Strings.of(letters for _, letters in records)
    return Reference(letters, np.arange(len(records)), lineages.__getitem__)


def named(device, queries, records, least=0.8):
    found = classify(device, Strings.of(queries), reference_of(records), least)
    return [(written(taxon.lineage), taxon.confidence) for taxon in found]


@settings(max_examples=4)
@given(st.integers(0, 10**6), st.sampled_from(["ACGT", "acgtuACGTACGTACGTN"]))
def test_bootstraps_equal_the_rule(device, seed, alphabet):
    rng = random.Random(seed)
    family = [random_letters(rng, 150, alphabet), "", "ACGT"]
    for _ in range(rng.choice([5, 70, 600])):
        family.append(mutated(rng, rng.choice(family[:1] + family[3:]), rng.randrange(4), alphabet))
    queries = [family[-1], flipped(family[-2])[20:], random_letters(rng, 90), family[0][:45], ""]
    device.budget = SMALLEST_BUDGET
    sets = list(map(kmers, family))
    assert winners(device, queries, family) == [plain_winners(query, sets) for query in queries]


@pytest.mark.large
def test_pages_and_batches_change_nothing(device, cpu):
    rng = random.Random(1)
    kinds = [mutated(rng, random_letters(random.Random(2), 100), 3) for _ in range(50)]
    records = [(f"A;B{at % 5};C{at % 50}", kinds[at % 50]) for at in range(70_000)]
    queries = [mutated(rng, kind, 1) for kind in kinds[:8]]
    whole = named(device, queries, records, 0)
    cpu.budget, budget = SMALLEST_BUDGET * 3, cpu.budget
    try:
        assert named(cpu, queries, records, 0) == whole
    finally:
        cpu.budget = budget
    device.budget = SMALLEST_BUDGET
    assert named(device, queries * 200, records[:50]) == named(device, queries, records[:50]) * 200
    device.budget = 10**6
    with pytest.raises(DeviceMemoryError, match="classifying"):
        named(device, queries, records)


@pytest.mark.parametrize("least", [0, 0.3, 0.8])
def test_a_lineage_follows_the_most_votes_down(cpu, least):
    rng = random.Random(3)
    root = random_letters(rng, 200)
    paths = sorted(tuple(rng.choices("ab", k=rng.randint(2, 5))) for _ in range(30))
    marked = (";".join(map("{}__{}".format, "dpcof", path)) for path in paths)
    records = [(lineage, mutated(rng, root, 4)) for lineage in marked]
    queries, expected = [mutated(rng, rng.choice(records)[1], 4) for _ in range(40)], []
    for row in winners(cpu, queries, [letters for _, letters in records]):
        path, agreed = (), 0
        while votes := Counter(
            paths[at][: len(path) + 1]
            for _, at in row
            if paths[at][: len(path)] == path
            if len(paths[at]) > len(path)
        ):
            taxon, most = min(votes.items(), key=lambda vote: (-vote[1], vote[0]))
            if most < least * BOOTSTRAPS:
                break
            path, agreed = taxon, most
        expected.append(("; ".join(map("{}__{}".format, "dpcof", path)), agreed / BOOTSTRAPS))
    assert named(cpu, queries, records, least) == expected


def test_what_can_be_named_and_what_cannot(device):
    rng = random.Random(4)
    one, two, three = (random_letters(rng, 400) for _ in range(3))
    records = [
        ("d__B;p__P;g__One", one),
        ("d__B;p__Q;c__Twin", two),
        ("d__B;p__Q;c__Other", two),
        ("d__B;p__R;c__uncultured;o__", flipped(three)),
    ]
    near = mutated(rng, one[50:300], 12)
    queries = [near, flipped(near), two[:200], three[:200], random_letters(rng, 250), one[:40], "N"]
    assert named(device, queries, records) == [
        *[("d__B; p__P; c__; o__; f__; g__One", 1)] * 2,
        ("d__B; p__Q", 1),
        ("d__B; p__R", 1),
        *[("Unassigned", 0)] * 3,
    ]
