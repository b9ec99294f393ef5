"""The end-to-end mode's guarantee, against brute force."""

import random

import edlib
import pytest

from align.plain import align, edited, random_bases, reverse_complement
from geneloom.align.options import AlignOptions
from geneloom.errors import InputError


def distance(read, gene):
    """An N matches nothing, not even an N."""
    strands = (strand.replace("N", "?") for strand in (read, reverse_complement(read)))
    return min(edlib.align(strand, gene, "HW")["editDistance"] for strand in strands)


@pytest.mark.parametrize(
    ("lengths", "max_edits"),
    [
        ((30, 36, 50, 75), None),
        ((100, 150, 400, 990), None),
        ((30, 50), 0),
        ((30, 64), 5),
        ((100, 150), 12),
        ((500, 900), 31),
    ],
)
def test_every_best_alignment_within_the_budget_is_found(device, lengths, max_edits):
    rng, size = random.Random(sum(lengths)), max(lengths) + 60
    ancestor = random_bases(rng, size)
    genes = [edited(rng, ancestor, size // 60) for _ in range(4)]
    genes += [genes[0], random_bases(rng, size, "AAAAC"), edited(rng, "ACG" * (size // 3), 9)]
    options = AlignOptions(end_to_end=True, max_edits=max_edits)
    reads = []
    for _ in range(70):
        length, source = rng.choice(lengths), "GT" + rng.choice(genes) + "CA"
        start = rng.choice([0, len(source) - length, rng.randrange(len(source) - length)])
        edits = rng.randrange(options.edit_budget(length) + 3)
        read = edited(rng, source[start : start + length], edits, "SSIDN")[:1000]
        reads.append(rng.choice([read, reverse_complement(read)]))
    results = align(device, genes, reads, end_to_end=True, max_edits=max_edits)
    assert sum(bool(found.places) for found in results) > 5
    for read, found in zip(reads, results, strict=True):
        distances = [distance(read, gene) for gene in genes]
        least = min(*distances, options.edit_budget(len(read)))
        assert not found.capped and "S" not in found.cigar
        assert found.sequences == [gene for gene, edits in enumerate(distances) if edits == least]
        assert all(place.edits == least for place in found.places)


def test_a_mate_breaks_ties_but_never_outweighs_an_edit(device):
    rng = random.Random(2)
    gene = random_bases(rng, 400)
    pair = [gene[:100], reverse_complement(gene[300:])]
    tied = align(device, [gene[:150], gene], pair, paired=True, end_to_end=True)
    assert [(found.sequences, found.proper) for found in tied] == [([1], True)] * 2
    worse = gene[:50] + gene[51:]
    apart = align(device, [gene[:150], worse], pair, paired=True, end_to_end=True)
    assert [(found.sequences, found.proper) for found in apart] == [([0], False), ([1], False)]


def test_the_budget_follows_the_poisson_rule():
    # The lengths at which bwa aln's budget steps up.
    steps = {38: 3, 64: 4, 93: 5, 124: 6, 157: 7, 190: 8, 225: 9}
    budget = AlignOptions(end_to_end=True).edit_budget
    assert all((budget(n - 1), budget(n)) == (edits - 1, edits) for n, edits in steps.items())
    assert AlignOptions(missed_fraction=0.001).edit_budget(1000) == 31


def test_an_edit_budget_needs_the_mode():
    with pytest.raises(InputError, match="end_to_end"):
        AlignOptions(max_edits=3)
