"""Sequences that differ only in their ends, or in bases that are unknown."""

import random

import numpy as np
from Bio.Seq import reverse_complement
from hypothesis import given, settings
from hypothesis import strategies as st

from amplicon.plain import random_bases, sized, substitute, uniques_of
from geneloom.amplicon import tags
from geneloom.amplicon.forms import join_forms
from geneloom.amplicon.orient import orient
from geneloom.amplicon.unknown_bases import fill_unknown_bases, with_unknown_bases

GENE = random_bases(random.Random(0), 300)


def joined(device, cpu, reads, prevalence=None):
    prevalence = np.array(prevalence or [1] * len(reads))
    return sized(cpu, join_forms(device, uniques_of(reads), prevalence))


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([70, 110, 250]))
def test_an_organisms_forms_become_what_they_share(device, cpu, seed, length):
    rng = random.Random(seed)
    ancestor, reads, expected = random_bases(rng, length), [], {}
    for place in range(10, length - 10, length // 8):
        gene = substitute(ancestor, [place])
        spans = {(rng.randrange(5), length - rng.randrange(5)) for _ in range(rng.randint(1, 6))}
        own = [(gene[start:end], rng.randint(20, 60)) for start, end in sorted(spans)]
        starts, ends = zip(*spans, strict=True)
        expected[gene[max(starts) : min(ends)]] = sum(size for _, size in own)
        reads += [(rng.choice([str, reverse_complement])(bases), size) for bases, size in own]
    found = joined(device, cpu, sorted(reads, key=lambda read: -read[1]))
    assert {b if b in expected else reverse_complement(b): n for b, n in found} == expected
    assert [size for _, size in found] == sorted(expected.values(), reverse=True)


def test_spacers_that_conflict_meet_in_the_bare_form(device, cpu):
    reads = [("CGA" + GENE, 30), ("ATGT" + GENE, 25), (GENE, 20)]
    assert joined(device, cpu, reads) == [(GENE, 75)]


def test_barcodes_are_cut_but_variants_near_an_end_stay(device, cpu):
    reads = [("AAAAAAAAAA" + GENE + "CCCCCC", 30), ("CGTCGTCGTC" + GENE + "GGTTGG", 25)]
    assert joined(device, cpu, reads) == [(GENE, 55)]
    apart = [(GENE, 300), (substitute(GENE, [0, 1]), 90), (substitute(GENE, [6])[2:], 80)]
    apart.append((substitute(GENE, range(50, 60))[50:], 10))
    assert joined(device, cpu, [apart[0], *apart[2:]]) == [apart[0], *apart[2:]]
    assert joined(device, cpu, apart[:2]) == apart[:2]


@given(st.integers(8, 20), st.integers(1, 3), st.booleans(), st.booleans())
def test_an_indel_near_an_end_is_a_variant(cpu, place, gap, at_start, equal_lengths):
    gene = GENE[:-30] + "ACGTTGCAGATCCGTAGCTAACTGGCATCA"
    variant = gene[: -place - gap] + gene[-place:]
    reads = [(gene[: len(variant)] if equal_lengths else gene, 50), (variant, 40)]
    reads = [(bases[::-1] if at_start else bases, size) for bases, size in reads]
    assert joined(cpu, cpu, reads) == reads


def test_a_rare_short_form_joins_no_two_variants(device, cpu):
    variant = substitute(GENE, [290])
    reads = [(GENE, 1000), (GENE[:280], 50), (variant, 40)]
    assert joined(device, cpu, reads) == [(GENE, 1050), (variant, 40)]


def test_a_fragment_cuts_nothing_and_a_chimera_does_not_swallow_it(device, cpu):
    variant = substitute(GENE, [290])
    for part in ((GENE[:150], 90), (GENE[:250], 90, tags.UNMERGED)):
        reads = [part, (GENE, 50), (variant, 40)]
        assert joined(device, cpu, reads) == [(GENE, 140), (variant, 40)]
    reads = [(GENE[:250], 90, tags.UNMERGED), (GENE, 5)]
    assert joined(device, cpu, reads) == [(GENE[:250], 95)]


def test_a_small_run_is_a_form_but_a_rare_artefact_cuts_nothing(device, cpu):
    reads = [(GENE[:-1], 10_000), (GENE[1:], 100)]
    assert joined(device, cpu, reads, [100, 1]) == [(GENE[1:-1], 10_100)]
    assert joined(device, cpu, reads, [100, 60]) == [(GENE[:-1], 10_100)]


def with_n(bases, place, size):
    return bases[:place] + "A" + bases[place + 1 :], size, place + 1


def test_an_unknown_base_comes_from_other_reads_or_stays_n(device, cpu):
    rng = random.Random(1)
    first, second, third = (
        random_bases(rng, 40) + "GT" + random_bases(rng, 9) + GENE for _ in range(3)
    )
    reads = [with_n(first, 40, 90), with_n(second, 40, 80), with_n(second, 41, 70)]
    reads += [with_n(reverse_complement(third), 310, 60), (first, 3)]
    filled = fill_unknown_bases(cpu, orient(device, uniques_of(reads)))
    found = join_forms(device, filled, np.ones(5, int))
    letters = [bases.decode() for bases in with_unknown_bases(cpu, found).tolist()]
    assert letters == [second, first, third[:40] + "N" + third[41:]]
    assert found.sizes.tolist() == [150, 93, 60]
