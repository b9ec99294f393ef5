import random
from dataclasses import replace

import pytest
from Bio.Seq import reverse_complement
from hypothesis import given
from hypothesis import strategies as st

from amplicon.plain import batch, instance, random_bases, sequences_of, substitute
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.survey import as_given
from geneloom.amplicon.treatment import Primers
from geneloom.errors import InputError

PRIMERS = ("CCTACGGGNGGCWGCAG", "GACTACHVGGGTATCTAATCC")
BOTH = Primers(forward=PRIMERS[:1], reverse=PRIMERS[1:], required=True)


def inserts_of(device, reads, paired, primers=BOTH, is_long=False, **changes):
    options = AmpliconOptions(min_amplicon_length=32, **changes)
    treatment = replace(as_given(options, paired=paired), primers=primers, is_long=is_long)
    found = sequences_of(device, batch(device, reads, paired), treatment, options)
    return [bases for bases, *_ in found], sum(insert > 0 for *_, insert in found)


@given(st.integers(0, 10**6), st.booleans())
def test_the_insert_is_found_behind_barcodes_in_either_orientation(device, seed, paired):
    rng, inserts, reads = random.Random(seed), [], []
    for _ in range(10):
        inserts.append(random_bases(rng, rng.randint(40, 150 if paired else 80)))
        forward, reverse = (
            random_bases(rng, rng.randint(0, 14))
            + substitute(instance(rng, p), [rng.randrange(12)])
            for p in PRIMERS
        )
        molecule = forward + inserts[-1] + reverse_complement(reverse)
        strands = rng.sample([molecule, reverse_complement(molecule)], 1 + paired)
        reads += [(strand + random_bases(rng, 150))[:150] for strand in strands]
    assert inserts_of(device, reads, paired) == (inserts, 10)


def test_edits_at_the_budget_and_past_it(device):
    rng = random.Random(1)
    insert, primer = random_bases(rng, 60), instance(rng, PRIMERS[0])
    starts = [primer[1:], primer[:5] + "A" + primer[5:], substitute(primer, [1, 5]), ""]
    reads = [start + insert for start in starts]
    assert inserts_of(device, reads, False) == ([insert, insert, "", ""], 2)
    assert inserts_of(device, reads, False, replace(BOTH, required=False))[0][2:] == reads[2:]


def test_a_single_read_that_ends_inside_the_far_primer(device):
    rng = random.Random(2)
    insert, (near, far) = random_bases(rng, 60), (instance(rng, primer) for primer in PRIMERS)
    reads = [near + insert + reverse_complement(far)[:length] for length in (0, 6, 20)]
    assert inserts_of(device, reads, False)[0] == [insert] * 3


def test_a_turned_single_read_is_truncated_at_the_end_that_has_no_primer(device):
    rng = random.Random(6)
    insert, (near, far) = random_bases(rng, 90), (instance(rng, primer) for primer in PRIMERS)
    turned = far + reverse_complement(near + insert)
    kept, _ = inserts_of(device, [turned[:80], turned[:95], turned], False, truncate=50)
    assert kept == [insert[-50:], insert[-50:], insert[:50]]


def test_a_pair_needs_every_primer_that_is_given(device):
    rng = random.Random(3)
    insert, primer = random_bases(rng, 60), instance(rng, PRIMERS[0])
    reads = [primer + insert, reverse_complement(insert)]
    assert inserts_of(device, reads, True) == ([""], 0)
    assert inserts_of(device, reads + reads[::-1], True, replace(BOTH, reverse=())) == (
        [insert] * 2,
        2,
    )


@pytest.mark.parametrize("typed", ["5'-cct acg ggi ggc wgc ag-3'", " CCUACGGGNGGCWGCAG\r\n"])
def test_primers_as_they_are_typed(typed):
    assert AmpliconOptions(primers=[typed]).primers == PRIMERS[:1]


@pytest.mark.parametrize("primers", [["999F"], ["ACGT"], ["A" * 201], ["27F,x"], PRIMERS[0]])
def test_wrong_primers_are_refused(primers):
    with pytest.raises(InputError, match="primer"):
        AmpliconOptions(primers=primers)


def test_a_dimer_is_dropped_whatever_follows_it(device):
    rng = random.Random(4)
    molecule = instance(rng, PRIMERS[0]) + "ACG" + reverse_complement(instance(rng, PRIMERS[1]))
    reads = [strand(molecule) + random_bases(rng, 80) for strand in (str, reverse_complement)]
    assert inserts_of(device, reads, True) == ([""], 0)


def test_a_long_read_needs_only_one_primer(device):
    rng = random.Random(5)
    insert, (near, far) = random_bases(rng, 900), (instance(rng, primer) for primer in PRIMERS)
    reads = [near + insert, insert + reverse_complement(far), insert]
    reads += map(reverse_complement, reads[:2])
    found = inserts_of(device, reads, False, replace(BOTH, reach=150), is_long=True)[0]
    assert found == [insert, insert, "", insert, insert]


def test_primers_may_be_given_by_name():
    named = AmpliconOptions(primers=("515f", "806R"))
    assert named.primers == ("GTGYCAGCMGCCGCGGTAA", "GGACTACNVGGGTWTCTAAT")
