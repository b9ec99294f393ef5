import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.consensus.nearest import Hits, Previous, Targets
from geneloom.consensus.read_set import ReadSet
from geneloom.consensus.sketch import Sketches
from long_reads import pack, substituted
from sequence_oracle import random_letters


def piece(rng, gene):
    """(start, bases) of part of a gene, with substitutions far from any end."""
    start, stop = rng.choice([0, 0, 100, 400]), rng.choice([900, 900, 800, 650])
    return start, substituted(gene, rng.sample(range(450, 600, 30), rng.randrange(3)))[start:stop]


def nearest(read, targets, candidates, contained):
    """(target, edits), by comparing the pieces base for base."""
    (start, own), scored = read, []
    for number in candidates[candidates >= 0].tolist():
        there, other = targets[number]
        pairs = list(
            zip(own[max(there - start, 0) :], other[max(start - there, 0) :], strict=False)
        )
        of_read, of_target = len(pairs) / len(own), len(pairs) / len(other)
        is_most = max(of_read, 0 if contained else of_target) >= 0.75
        if is_most and (len(pairs) >= 300 or of_target >= 0.75):
            scored.append((sum(a != b for a, b in pairs), of_target < 0.9, number, len(pairs)))
    longest = max((row[3] for row in scored), default=0)
    edits, _, number, _ = min((r for r in scored if r[3] >= 0.9 * longest), default=(0, 0, -1, 0))
    return number, edits


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32), contained=st.booleans())
def test_a_read_takes_the_best_of_its_candidates(device, cpu, seed, contained):
    rng = random.Random(seed)
    gene = random_letters(rng, 900)
    reads, targets = ([piece(rng, gene) for _ in range(count)] for count in (12, 4))
    own, others = (pack([bases for _, bases in pieces]) for pieces in (reads, targets))
    candidates = Sketches.of(cpu, own).candidates(
        cpu, np.arange(12, dtype=np.int32), Sketches.of(cpu, others), np.full(12, 4)
    )
    hits = Targets(device, others).nearest(ReadSet(device, own), np.arange(12), contained=contained)
    assert list(zip(hits.target, hits.rows["edits"], strict=True)) == [
        nearest(read, targets, row, contained) for read, row in zip(reads, candidates, strict=True)
    ]


def test_a_read_with_a_hit_meets_only_the_added_targets(device):
    gene = random_letters(random.Random(1), 900)
    targets = Targets(device, pack([substituted(gene, range(400, 400 + n)) for n in (2, 0, 1)]))
    reads, known = ReadSet(device, pack([gene] * 3)), Hits.none(3)
    known.target[:] = 0, 1, -1
    known.rows[:2] = [(2, 0, 0, 900, 0, 900, 0), (0, 0, 0, 900, 0, 900, 0)]
    previous = Previous(known, np.array([False, False, True]))
    assert targets.nearest(reads, np.arange(3), previous=previous).target.tolist() == [2, 1, 1]
