"""The default mode, on single reads."""

import random

import pytest

from align.plain import (
    align,
    batch_of,
    best_clipped_score,
    edited,
    index_of,
    random_bases,
    reverse_complement,
    substituted,
)
from geneloom.align.engine import Aligner
from geneloom.errors import InputError

RNG = random.Random(1)
GENES = [random_bases(RNG, length) for length in (400, 1300, 60, 300)]
GENE = GENES[1]


def both_strands(device, genes, read, **options):
    forward, reverse = align(device, genes, [read, reverse_complement(read)], **options)
    assert (forward.primary.reverse, reverse.primary.reverse) == (False, True)
    assert (forward.cigar, forward.primary.position) == (reverse.cigar, reverse.primary.position)
    return forward


@pytest.mark.parametrize("seed", range(3))
def test_the_score_is_that_of_the_whole_matrix(device, seed):
    rng, reads = random.Random(seed), []
    gene = edited(rng, random_bases(rng, 500), 4, "N")
    surroundings = random_bases(rng, 40) + gene + random_bases(rng, 40)
    for _ in range(60):
        length = rng.choice([75, 100, 150, 151, 250])
        start = rng.randrange(len(surroundings) - length)
        read = edited(rng, surroundings[start : start + length], rng.randrange(length // 25))
        reads.append(read + random_bases(rng, rng.choice([0, 0, 3, 30])))
    turned = [reverse_complement(read) if n % 2 else read for n, read in enumerate(reads)]
    for read, found in zip(reads, align(device, [GENES[0], gene, GENES[3]], turned), strict=True):
        assert found.primary.score - 5 * found.cigar.count("S") == best_clipped_score(read, gene)


@pytest.mark.parametrize("length", [30, 31, 32, 33, 63, 64, 65, 999, 1000])
def test_exact_reads_of_any_length(device, length):
    found = both_strands(device, GENES, GENE[7 : 7 + length])
    assert (found.sequences, found.primary.position, found.cigar) == ([1], 7, f"{length}=")
    assert found.mapq >= 30


def test_an_overhang_is_clipped_and_never_meets_the_neighbour(device):
    found = both_strands(device, GENES, GENES[1][-1:] + GENES[2] + GENES[3][:25])
    assert (found.sequences, found.primary.position, found.cigar) == ([2], 0, "1S60=25S")


@pytest.mark.parametrize(
    ("places", "cigar"),
    [((99,), "99=1X"), ((0,), "1X99="), ((95, 97), "95=5S"), ((94, 97), "94=1X2=1X2=")],
)
def test_an_end_is_clipped_if_it_costs_five(device, places, cigar):
    assert both_strands(device, GENES, substituted(GENE[200:300], *places)).cigar == cigar


@pytest.mark.parametrize("size", [1, 3, 9, 20, 31])
def test_long_gaps(device, size):
    deleted = both_strands(device, GENES, GENE[100:175] + GENE[175 + size : 250 + size])
    extra = random_bases(random.Random(size), size)
    inserted = both_strands(device, GENES, GENE[100:175] + extra + GENE[175:250])
    assert f"={size}D" in deleted.cigar and f"={size}I" in inserted.cigar
    assert deleted.primary.score == inserted.primary.score == 150 - 6 - size


@pytest.mark.parametrize(("copies", "cigar"), [(5, "51=2D61="), (7, "51=2I63=")])
@pytest.mark.parametrize("end_to_end", [False, True])
def test_a_gap_in_a_repeat_goes_left_on_both_strands(device, copies, cigar, end_to_end):
    before, after = GENE[:50] + "T", "G" + GENE[50:100]
    genes = [before + "AC" * 6 + after]
    read = before + "AC" * copies + after
    assert both_strands(device, genes, read, end_to_end=end_to_end).cigar == cigar


def test_a_long_read_with_many_gaps(device):
    read = edited(random.Random(5), GENE[100:1080], 40, "SSD")
    found = both_strands(device, GENES, read)
    assert found.primary.score - 5 * found.cigar.count("S") == best_clipped_score(read, GENE)


def test_a_lone_stretch_of_nineteen_matches_is_enough(device):
    reads = [
        substituted(GENE[:150], *range(start - 1, -1, -12), *range(start + 19, 150, 12))
        for start in range(40, 56)
    ]
    assert all(found.sequences == [1] for found in align(device, GENES, reads))


def test_ties_and_mapq_follow_the_rivals(device):
    read = GENE[:100]
    expected = {(): ([0, 1], 0), (50,): ([1], 22), (30, 60): ([1], 45), (30, 50, 70): ([1], 60)}
    for places, outcome in expected.items():
        (found,) = align(device, [reverse_complement(substituted(read, *places)), GENE], [read])
        assert (found.sequences, found.mapq) == outcome


def test_a_repeat_within_one_sequence_is_one_place_with_mapq_zero(device):
    (found,) = align(device, [GENE[:200] * 2], [GENE[20:120]])
    assert (found.sequences, found.mapq) == ([0], 0)


def test_primaries_are_spread_over_ties(device):
    results = align(device, [GENE[:200]] * 4, [GENE[:100]] * 200)
    assert all(found.sequences == [0, 1, 2, 3] for found in results)
    drawn = [found.primary.sequence for found in results]
    assert all(30 <= drawn.count(gene) <= 70 for gene in range(4))


def test_the_least_score(device):
    reads = [GENE[:29], GENE[:30], GENE[:50]]
    assert [len(found.places) for found in align(device, GENES, reads)] == [0, 1, 1]
    assert [len(found.places) for found in align(device, GENES, reads, min_score=50)] == [0, 0, 1]


@pytest.mark.parametrize("end_to_end", [False, True])
@pytest.mark.parametrize("paired", [False, True])
def test_short_empty_unknown_and_foreign_reads_are_unmapped(device, end_to_end, paired):
    genes = ["", "N" * 300, "ACGT", GENE]
    reads = ["", GENE[:1], GENE[:19], "N" * 100, GENES[0][:150], "A" * 80]
    for some in (reads, reads[:2], []):
        results = align(device, genes, some, paired, end_to_end=end_to_end)
        assert [(found.places, found.mapq) for found in results] == [([], 0)] * len(some)


def test_letter_case_u_and_ambiguity_codes(device):
    read = GENE[:40].lower() + "R" + GENE[41:100].replace("T", "U")
    alignments = Aligner(device, index_of(GENES)).align(batch_of(device, [read])).download(device)
    assert (alignments.edits.tolist(), alignments.score.tolist()) == ([1], [98])


@pytest.mark.parametrize("paired", [False, True])
def test_a_read_over_a_thousand_bases_is_refused_by_name(device, paired):
    sample = Aligner(device, index_of(GENES)).sample()
    with pytest.raises(InputError, match=r"read 'r\d' has 1,001 bases.* up to 1,000"):
        sample.add(batch_of(device, [GENE[:100], GENE[:1001]], paired))
