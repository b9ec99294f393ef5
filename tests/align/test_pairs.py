"""Pairing, mate rescue and the range of insert sizes."""

import random

import numpy as np
import pytest

from align.plain import (
    align,
    batch_of,
    index_of,
    listed,
    random_bases,
    reverse_complement,
    substituted,
)
from geneloom.align import inserts
from geneloom.align.engine import Aligner
from geneloom.align.inserts import InsertRange, likely_inserts

RNG = random.Random(3)
GENE, OTHER = random_bases(RNG, 3000), random_bases(RNG, 500)


def pair_of(fragment, length=100):
    return [fragment[:length], reverse_complement(fragment[-length:])]


def test_mates_are_proper_only_facing_each_other_nearby(device):
    left, right = pair_of(GENE[:400])
    cases = {
        (left, right): True,
        (right, left): True,
        (left, reverse_complement(left)): True,
        (left, reverse_complement(right)): False,
        (reverse_complement(left), reverse_complement(right)): False,
        (left, reverse_complement(GENE[2500:2600])): False,
        (left, reverse_complement(OTHER[:100])): False,
    }
    results = align(device, [GENE, OTHER], [read for pair in cases for read in pair], paired=True)
    assert [found.proper for found in results] == np.repeat([*cases.values()], 2).tolist()
    assert all(found.mapq == 60 for found in results)


def test_a_mate_settles_a_tie(device):
    results = align(device, [GENE[:150] + OTHER, GENE], pair_of(GENE[:400]), paired=True)
    assert [(found.sequences, found.mapq) for found in results] == [([1], 60)] * 2


@pytest.mark.parametrize(("mismatches", "sequence"), [(3, 1), (4, 0)])
def test_a_proper_pair_is_worth_seventeen(device, mismatches, sequence):
    genes = [GENE[:150], substituted(GENE[:400], *range(20, 20 + 10 * mismatches, 10))]
    first, second = align(device, genes, pair_of(GENE[:400]), paired=True)
    assert (first.sequences, first.proper, second.sequences) == ([sequence], sequence == 1, [1])


def test_tied_pairs_keep_their_mates_together(device):
    results = align(device, [GENE[:400]] * 3, pair_of(GENE[:400]) * 30, paired=True)
    drawn = [found.primary.sequence for found in results]
    assert drawn[::2] == drawn[1::2] and set(drawn) == {0, 1, 2}
    assert all((found.sequences, found.mapq) == ([0, 1, 2], 0) for found in results)


@pytest.mark.parametrize("anchor", [0, 1])
def test_a_mate_with_no_whole_seed_is_rescued(device, anchor):
    pair = pair_of(GENE[500:900])
    pair[1 - anchor] = substituted(pair[1 - anchor], *range(9, 100, 10))
    assert not align(device, [GENE], pair)[1 - anchor].places
    rescued = align(device, [GENE], pair, paired=True)[1 - anchor]
    assert rescued.proper and (rescued.primary.position, rescued.primary.edits) == (
        800 - 300 * anchor,
        10,
    )


@pytest.mark.parametrize(("overlap", "cigar"), [(22, "22=78S"), (10, "")])
def test_a_mate_may_hang_off_the_end(device, overlap, cigar):
    genes = [GENE[: 300 + overlap], GENE[300 + overlap : 315 + overlap]]
    first, second = align(device, genes, pair_of(GENE[:400]), paired=True)
    assert (first.cigar, first.mapq, second.cigar) == ("100=", 60, cigar)


def test_the_range_of_inserts():
    assert likely_inserts(np.arange(300, 400)) == InsertRange(175, 525)
    assert likely_inserts(np.full(100, 30)) == InsertRange(1, 80)
    assert likely_inserts(np.full(10, 300)) == inserts.USUAL_INSERTS


@pytest.mark.parametrize("batch_pairs", [37, 200])
def test_a_samples_first_pairs_fix_its_inserts(device, monkeypatch, batch_pairs):
    monkeypatch.setattr(inserts, "FIRST_PAIRS", 60)
    monkeypatch.setattr(inserts, "MOST_PAIRS", 100)
    aligner = Aligner(device, index_of([GENE]), cigars=True)
    sizes = {aligner.sample(): [2500] * 60 + [300] * 70, aligner.sample(): [300] * 59 + [2500] * 71}
    proper = {sample: [] for sample in sizes}
    for start in range(0, 130, batch_pairs):
        for sample, all_sizes in sizes.items():
            reads = [r for n in all_sizes[start : start + batch_pairs] for r in pair_of(GENE[:n])]
            for _, alignments in sample.add(batch_of(device, reads, paired=True)):
                proper[sample] += [found.proper for found in listed(device, alignments)[::2]]
    for sample, all_sizes in sizes.items():
        assert sample.finish() == []
        assert sample.insert == InsertRange(all_sizes[0] - 50, all_sizes[0] + 50)
        assert proper[sample] == [size == all_sizes[0] for size in all_sizes]


def test_more_pairs_are_tried_when_few_of_the_first_align(device, monkeypatch):
    monkeypatch.setattr(inserts, "FIRST_PAIRS", 10)
    monkeypatch.setattr(inserts, "MOST_PAIRS", 60)
    sample = Aligner(device, index_of([GENE])).sample()
    reads = ["N" * 50] * 20 + pair_of(GENE[:300]) * 50 + pair_of(GENE[:900]) * 30
    sample.add(batch_of(device, reads, paired=True))
    assert sample.insert == InsertRange(250, 350)


def test_few_pairs_are_held_only_until_single_reads_or_the_end(device):
    aligner = Aligner(device, index_of([GENE]))
    pairs, singles = (batch_of(device, pair_of(GENE[:300]), paired) for paired in (True, False))
    ended, mixed = aligner.sample(), aligner.sample()
    assert ended.add(pairs) == mixed.add(pairs) == []
    assert [id(reads) for reads, _ in ended.finish()] == [id(pairs)]
    assert [id(reads) for reads, _ in mixed.add(singles)] == [id(pairs), id(singles)]
