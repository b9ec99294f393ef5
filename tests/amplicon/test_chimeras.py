import gzip
import random
from collections import Counter

import numpy as np
import pytest
from Bio.Align import PairwiseAligner
from hypothesis import given, settings
from hypothesis import strategies as st

from amplicon.plain import fasta, mutate, pack, random_bases, substitute, uniques_of
from geneloom.amplicon import chimeras
from geneloom.amplicon.chimeras import find_chimeras
from geneloom.amplicon.parents import Parents

ALIGNER = PairwiseAligner(
    match_score=2, mismatch_score=-4, open_gap_score=-20, extend_gap_score=-2, end_gap_score=-1
)
LEFT = random_bases(random.Random(1), 200)
RIGHT = substitute(LEFT, range(5, 200, 10))


def plain_candidates(query, parents):
    found = set()
    for quarter in range(4):
        piece = query[quarter * len(query) // 4 : (quarter + 1) * len(query) // 4]
        kmers = [piece[at : at + 8] for at in range(len(piece) - 7)]
        shared = Counter({n: sum(kmer in bases for kmer in kmers) for n, bases in parents})
        found |= {number for number, count in shared.most_common(4) if count}
    return sorted(found)


def plain_columns(query, parent):
    """The parent's base under each of the query's, and whether a gap is at it or beside it."""
    top, bottom = ALIGNER.align(query, parent)[0]
    inner = slice(len(top) - len(top.lstrip("-")), len(top.rstrip("-")))
    top, bottom = top[inner], bottom[inner]
    near = [slice(max(at - 1, 0), at + 2) for at in range(len(top))]
    return [
        (b, "-" in top[n] + bottom[n])
        for t, b, n in zip(top, bottom, near, strict=True)
        if t != "-"
    ]


def plain_model(query, parents):
    """(score, left parent, right parent) if the query is a chimera."""
    columns = {n: plain_columns(query, dict(parents)[n]) for n in plain_candidates(query, parents)}
    same = {n: [q == b for q, (b, _) in zip(query, c, strict=True)] for n, c in columns.items()}
    windows = [{n: sum(same[n][at : at + 32]) for n in same} for at in range(len(query) - 31)]
    winners = [[n for n in w if w[n] == max(1, *w.values())] for w in windows]
    pair = []
    for _ in range(2):
        if not (wins := Counter(n for best in winners for n in best)):
            return None
        pair.append(max(sorted(wins), key=wins.get))
        winners = [best for best in winners if pair[0] not in best]
    usable = [at for at in range(len(query)) if not any(columns[n][at][1] for n in pair)]
    models = []
    for left, right in (pair, pair[::-1]):
        votes = [(same[left][at], same[right][at]) for at in usable]
        for cut in range(len(votes)):
            sides = Counter(votes[:cut]), Counter(vote[::-1] for vote in votes[cut:])
            sides = [(s[True, False], s[False, True], s[False, False]) for s in sides]
            if (gain := min(yes - no for yes, no, _ in sides)) > 0:
                score = np.prod([yes / (8 * (no + 1.4) + abstain) for yes, no, abstain in sides])
                clear = gain / len(votes) >= 0.008 and min(yes for yes, _, _ in sides) >= 3
                models.append((score, (score, left, right) if clear and score >= 0.28 else None))
    return max(models, key=lambda model: model[0], default=(0, None))[1]


def plain_uchime(reads):
    models = []
    for bases, size in reads:
        passed = (n for n, model in enumerate(models) if not model)
        models.append(
            plain_model(bases, [(n, reads[n][0]) for n in passed if reads[n][1] >= 2 * size])
        )
    return models


def models_of(device, reads, **rule):
    found = find_chimeras(device, uniques_of(reads), **rule)
    rows = zip(found.score.tolist(), found.left.tolist(), found.right.tolist(), strict=True)
    return [row if row[1] >= 0 else None for row in rows]


@settings(max_examples=5)
@given(st.integers(0, 10**6), st.sampled_from([200_000, 10**9]))
@pytest.mark.large
def test_chimeras_equal_a_plain_uchime(device, seed, budget):
    rng = random.Random(seed)
    # Substitutions only, since aligners may place a gap differently at equal score.
    family = [
        substitute(LEFT[:150], rng.sample(range(9, 140), rng.randint(5, 25))) for _ in range(6)
    ]
    for _ in range(14):
        left, right, cut = *rng.sample(family, 2), rng.randrange(150)
        family.append(
            substitute(left[:cut] + right[cut:], rng.sample(range(9, 140), rng.randrange(4)))
        )
    sizes = sorted((int(2 ** rng.uniform(1, 8)) for _ in family), reverse=True)
    reads = list(zip(family, sizes, strict=True))
    device.budget = budget + (4 << 20)
    assert models_of(device, reads) == plain_uchime(reads)


def test_parents_with_gaps_and_other_lengths(device):
    right = "GATTACAGG" + RIGHT[:40] + RIGHT[47:160] + "CATCATGGCCA" + RIGHT[160:]
    reads = [
        (LEFT[:190], 50),
        (right, 40),
        (LEFT[:100] + right[102:], 5),
        (right[:102] + LEFT[100:], 5),
    ]
    found = models_of(device, reads)
    assert [model and model[1:] for model in found] == [None, None, (0, 1), (1, 0)]
    assert found == plain_uchime(reads)


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_alignments_with_parents_are_optimal(device, seed):
    rng = random.Random(seed)
    query, parent = (mutate(rng, LEFT[:120], 8)[rng.randrange(6) :] for _ in range(2))
    parent = (parent + random_bases(rng, 200))[: rng.choice([70, len(parent), 250])]
    candidates = device.upload(np.array([1] + [-1] * 15, np.int32))
    columns = device.empty(16 * len(query), np.uint8)
    wave = chimeras._Wave(pack([query, parent]).upload(device), 0, candidates, columns, len(query))
    chimeras._align(device, wave, np.array([abs(len(query) - len(parent)) + 33]))
    found = ["ACGT-"[code & 7] for code in device.download(columns)[: len(query)]]
    optimal = (zip(*alignment, strict=True) for alignment in ALIGNER.align(query, parent))
    assert any(found == [b for q, b in pairs if q != "-"] for pairs in optimal)


@pytest.mark.large
def test_candidates_across_tiles(device):
    rng = random.Random(2)
    family = [mutate(rng, LEFT, 30) for _ in range(700)]
    parents = Parents(device, pack(family).upload(device), np.arange(1000, 310, -1), 2)
    parents.add(np.arange(0, 690))
    found = parents.candidates(690, np.full(10, 200))
    expected = [plain_candidates(query, [*enumerate(family[:601])]) for query in family[690:]]
    assert [row[row >= 0].tolist() for row in found] == expected


@pytest.mark.parametrize(("size", "chimeric"), [(20, True), (21, False)])
def test_parents_are_twice_as_abundant(device, size, chimeric):
    reads = [(LEFT, 100), (RIGHT, 40), (LEFT[:100] + RIGHT[100:], size)]
    found = find_chimeras(device, uniques_of(reads))
    assert found.left.tolist() == [-1, -1, 0 if chimeric else -1]
    assert not chimeric or (found.crossover[2], found.score[2]) == (96, (10 / (8 * 1.4)) ** 2)


def test_a_denoised_chimera_is_exact_and_rarer_by_the_skew(device):
    cross = LEFT[:100] + RIGHT[100:]
    reads = [(LEFT, 160), (RIGHT, 160), (RIGHT[:100] + LEFT[100:], 11), (cross, 10)]
    reads += [(substitute(cross, [50]), 10), (LEFT[:180] + RIGHT[180:], 10)]
    found = models_of(device, reads, skew=16, exact=True)
    assert [bool(model) for model in found] == [0, 0, 0, 1, 0, 1]


@pytest.mark.large
def test_the_chimeras_of_a_real_study_are_vsearchs(device, shared):
    folder = shared / "data/amplicon/expected"
    otus, removed = (
        fasta(gzip.decompress((folder / f"{name}.fa.gz").read_bytes()).decode())
        for name in ("catalogue", "chimeras")
    )
    reads = [(bases, int(name.split("size=")[1])) for name, bases in (otus | removed).items()]
    reads.sort(key=lambda read: -read[1])
    found = {read[0] for read, model in zip(reads, models_of(device, reads), strict=True) if model}
    assert found == set(removed.values())
