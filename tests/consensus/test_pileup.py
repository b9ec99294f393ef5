"""Edits are planted far apart, so each has one alignment and a vote can be counted by hand."""

import random
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.consensus.pileup import Groups, find_carriers, polish, vote
from geneloom.consensus.read_set import ReadSet
from long_reads import pack, sequenced, unpack
from sequence_oracle import flipped, random_letters

SITES = range(60, 330, 30)
# What stands between a C and a G. The draft has the first.
ALLELES = "A", "C", "T", "", "TA"


def spelled(backbone, alleles):
    for site, allele in list(zip(SITES, alleles, strict=True))[::-1]:
        backbone = f"{backbone[: site - 1]}C{allele}G{backbone[site + 2 :]}"
    return backbone


def groups_of(sizes):
    return Groups(np.arange(sum(sizes)), np.cumsum([0, *sizes]))


def planted(rng):
    """Three groups: the backbone of each, and the alleles of its reads."""
    for _ in range(3):
        shares = [[rng.random() ** 3 for _ in ALLELES] for _ in SITES]
        reads = [[rng.choices(ALLELES, s)[0] for s in shares] for _ in range(rng.randint(2, 12))]
        yield random_letters(rng, rng.randint(380, 420)), reads


def piled(device, rng, groups):
    strands = [str, flipped]
    reads = [rng.choice(strands)(spelled(b, read)) for b, own in groups for read in own]
    drafts = [spelled(backbone, "A" * len(SITES)) for backbone, _ in groups]
    return ReadSet(device, pack(reads)), groups_of([len(own) for _, own in groups]), pack(drafts)


def majority(alleles):
    """The call at a site, and whether two reads confirm it."""
    calls = Counter(allele[-1:] for allele in alleles)
    call, inserting = max(("A", "C", "T", ""), key=calls.__getitem__), alleles.count("TA")
    confirmed = calls[call] > 1 and (len(alleles), inserting) != (2, 1)
    return "T" * (2 * inserting > len(alleles)) + call, confirmed


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_a_vote_gives_the_majority_at_each_site(device, cpu, seed):
    rng = random.Random(seed)
    groups = list(planted(rng))
    voted, unconfirmed, changed = vote(device, *piled(device, rng, groups))
    for number, (backbone, reads) in enumerate(groups):
        calls, confirmed = zip(*map(majority, zip(*reads, strict=True)), strict=True)
        assert unpack(cpu, voted)[number] == spelled(backbone, calls)
        assert unconfirmed[number] == confirmed.count(False)
        assert changed[number] == (set(calls) != {"A"})


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_carriers_have_the_commonest_edit(device, seed):
    rng = random.Random(seed)
    groups = list(planted(rng))
    carriers, edits = find_carriers(device, *piled(device, rng, groups))
    first = 0
    for number, (_, reads) in enumerate(groups):
        having = [
            [first + n for n, read in enumerate(reads) if read[site] == allele]
            for site in range(len(SITES))
            for allele in ALLELES[1:]
        ]
        assert carriers.members[carriers.labels == number].tolist() == max(having, key=len)
        assert edits[number] == sum(map(len, having))
        first += len(reads)


def test_polishing_mends_a_draft_and_its_ends_or_gives_up_on_too_few_reads(device, cpu):
    rng = random.Random(5)
    gene = random_letters(rng, 600)
    reads = [sequenced(rng, gene, 0.03) for _ in range(20)]
    noisy = gene[:200] + gene[203:400] + "TT" + gene[400:]
    drafts = [noisy, gene[70:-50], random_letters(rng, 40) + gene + "ACGT" * 9, reads[0], reads[0]]
    members = np.array([*range(20)] * 3 + [0, 1, 0])
    groups = Groups(members, np.array([0, 20, 40, 60, 62, 63]))
    assert unpack(cpu, polish(device, ReadSet(device, pack(reads)), groups, pack(drafts))) == [
        gene
    ] * 3 + ["", ""]
