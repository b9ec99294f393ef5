import random

import edlib
import numpy as np
import pytest

from geneloom.consensus import find_consensuses, finding, match_reads
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.kernels import Strings
from geneloom.sequence.two_bit_letters import two_bit_of
from long_reads import either_strand, pack, relative, sequenced, substituted, unpack
from sequence_oracle import flipped, random_letters


def reads_of(rng, community, error_rate):
    reads = [sequenced(rng, gene, error_rate) for gene, n in community.items() for _ in range(n)]
    rng.shuffle(reads)
    return reads


def found_in(device, *samples):
    given = ((pack(reads), np.ones(len(reads), np.int64)) for reads in samples)
    sequences, sizes = find_consensuses(device, given)
    return dict(zip(map(either_strand, unpack(device.host, sequences)), sizes, strict=True))


def assert_same(found, community, tolerance=0.1):
    assert set(found) == set(map(either_strand, community))
    for gene, reads in community.items():
        assert found[either_strand(gene)] == pytest.approx(reads, rel=tolerance)


@pytest.mark.parametrize("error_rate", [0.0002, 0.01, 0.04])
def test_close_and_rare_relatives_each_get_their_exact_sequence(cpu, error_rate):
    rng = random.Random(1)
    gene = random_letters(rng, 1450)
    sizes = {7: 80, 25: 25, 55: 14, 200: 12}
    community = {gene: 500} | {relative(rng, gene, edits): n for edits, n in sizes.items()}
    assert_same(found_in(cpu, reads_of(rng, community, error_rate)), community)


@pytest.mark.parametrize(("error_rate", "minor"), [(0.0003, 30), (0.01, 150)])
def test_variants_one_base_apart_stay_apart(cpu, error_rate, minor):
    rng = random.Random(2)
    gene = random_letters(rng, 1450)
    community = {gene: 400} | {substituted(gene, [at]): minor for at in (30, 700, 1400)}
    assert_same(found_in(cpu, reads_of(rng, community, error_rate)), community)


def test_variants_that_differ_by_one_long_gap_stay_apart(cpu):
    rng = random.Random(9)
    gene = random_letters(rng, 1450)
    longer = gene[:200] + random_letters(rng, 100) + gene[200:]
    community = {gene: 100, gene[:80] + gene[110:]: 100, longer: 20}
    assert_same(found_in(cpu, reads_of(rng, community, 0.01)), community)


def test_systematic_errors_make_no_variant(cpu):
    rng = random.Random(3)
    gene = random_letters(rng, 700) + "CGGGGGGGA" + random_letters(rng, 700)
    misread = {gene: 600, gene[:701] + gene[702:]: 300, substituted(gene, [300]): 80}
    assert_same(found_in(cpu, reads_of(rng, misread, 0.02)), {gene: 980})


def test_fragments_concatemers_and_junk_make_no_sequence(cpu):
    rng = random.Random(4)
    gene = random_letters(rng, 1450)
    molecules = [gene] * 60 + [gene[:800]] * 80 + [gene + gene] * 5
    molecules += [gene[rng.randrange(100, 1000) :] for _ in range(60)]
    junk = [random_letters(rng, rng.randint(1, 3000)) for _ in range(50)]
    reads = junk + [sequenced(rng, molecule, 0.02) for molecule in molecules]
    assert_same(found_in(cpu, reads), {gene: 200})


def test_an_organism_that_is_rare_in_every_portion_is_found(cpu, monkeypatch):
    monkeypatch.setattr(finding, "PORTION_READS", 50)
    rng = random.Random(5)
    common, rare = random_letters(rng, 900), random_letters(rng, 900)
    samples = [reads_of(rng, {common: 39, rare: 1}, 0.001) for _ in range(6)]
    assert_same(found_in(cpu, *samples), {common: 234, rare: 6}, tolerance=0.2)


def test_copies_count_and_nothing_gives_nothing(cpu):
    gene = random_letters(random.Random(6), 800)
    sequences, sizes = find_consensuses(cpu, [(pack([gene]), np.array([9]))])
    assert (unpack(cpu, sequences), sizes.tolist()) == ([gene], [9])
    assert found_in(cpu) == found_in(cpu, []) == found_in(cpu, [gene, "ACGT"]) == {}
    assert len(match_reads(cpu, pack([]), Strings.of([gene]), 0.97)) == 0
    assert match_reads(cpu, pack([gene]), Strings.of([]), 0.97).target.tolist() == [-1]


def test_results_are_the_same_on_each_device_and_in_a_small_budget(device, cpu):
    rng = random.Random(7)
    gene = random_letters(rng, 400)
    community = {gene: 40, relative(rng, gene, 5): 25, relative(rng, gene, 60): 12}
    reads = reads_of(rng, community, 0.02)
    found = found_in(cpu, reads)
    targets = match_reads(cpu, pack(reads), Strings.of(found), 0.97).target
    assert_same(found, community)
    device.budget = 160_000
    assert list(found_in(device, reads).items()) == list(found.items())
    assert (match_reads(device, pack(reads), Strings.of(found), 0.97).target == targets).all()


@pytest.mark.parametrize("error_rate", [0.0005, 0.02, 0.05])
def test_reads_count_on_their_own_organism_and_a_stranger_on_none(cpu, error_rate):
    rng = random.Random(8)
    gene = random_letters(rng, 1450)
    genes = [gene, relative(rng, gene, 15), relative(rng, gene, 110)]
    reads = [sequenced(rng, one, error_rate) for one in genes for _ in range(100)]
    catalogue = Strings.of([genes[0].lower(), flipped(genes[1]).replace("T", "U")])
    targets = match_reads(cpu, pack(reads), catalogue, 0.97).target.reshape(3, -1)
    assert ((targets == [[0], [1], [-1]]).sum(axis=1) >= 97).all()


def test_the_real_nanopore_mock_gives_its_members_exact_genes(cpu, shared):
    folder = shared / "data/amplicon/long"
    members = read_sequences([folder / "members.fa.gz"], cpu)
    reads = [
        two_bit_of(cpu, read_sequences([p], cpu).letters) for p in sorted(folder.glob("reads/*"))
    ]
    sequences, sizes = find_consensuses(cpu, [(r, np.ones(len(r), np.int64)) for r in reads])
    genera = set()
    for variant in np.array(unpack(cpu, sequences))[sizes >= 8]:
        exact = {
            name.split(b".")[0]
            for name, gene in zip(members.ids.tolist(), members.letters.tolist(), strict=True)
            for strand in (str(variant), flipped(variant))
            if edlib.align(strand, gene.decode(), "HW", k=0)["editDistance"] == 0
        }
        assert exact
        genera |= exact
    assert len(genera) == 11
