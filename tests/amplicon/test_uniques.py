import random
from collections import Counter
from dataclasses import replace

import pytest
from Bio.Seq import reverse_complement
from hypothesis import given
from hypothesis import strategies as st

from amplicon.plain import mutate, random_bases, sized, uniques_of, unpack
from geneloom.amplicon import tags, uniques_file
from geneloom.amplicon.orient import orient
from geneloom.amplicon.pool import pool_samples
from geneloom.amplicon.treatment import Primers, Treatment
from geneloom.amplicon.uniques import combine
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.errors import InputError
from geneloom.kernels.cpu import Cpu


def plain_uniques(reads, both_strands, least):
    totals = Counter()
    for bases, size in reads:
        other = reverse_complement(bases)
        totals[other if both_strands and other in totals else bases] += size
    return [(bases, size) for bases, size in totals.items() if bases and size >= least]


def random_parts(seed):
    """Reads with many copies, and the same in parts that are each dereplicated."""
    rng = random.Random(seed)
    kinds = [random_bases(rng, rng.choice([1, 31, 32, 33, 64, 100])) for _ in range(40)]
    kinds += [*map(reverse_complement, kinds), *(bases + "A" for bases in kinds), ""]
    reads = [(rng.choice(kinds), rng.randint(1, 3)) for _ in range(rng.randrange(600))]
    step = rng.randint(50, 600)
    parts = (plain_uniques(reads[at : at + step], False, 1) for at in range(0, len(reads), step))
    return reads, list(map(uniques_of, parts))


@given(st.integers(0, 10**6), st.sampled_from([1, 10**9]))
def test_dereplicating_equals_a_counter(device, cpu, seed, budget):
    reads, parts = random_parts(seed)
    device.budget = budget
    assert sized(cpu, combine(device, cpu, parts)) == plain_uniques(reads, False, 1)


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from([20_000, 10**9]))
def test_pooling_joins_both_strands_at_any_budget(tmp_path, seed, least, budget):
    reads, parts = random_parts(seed)
    paths = [tmp_path / str(number) for number in range(len(parts))]
    for path, part in zip(paths, parts, strict=True):
        SampleUniques("s", part, {"input": 1}).save(path)
    host = Cpu(2, budget)
    pooled, _ = pool_samples(host, paths, least)
    assert sized(host, pooled) == sorted(plain_uniques(reads, True, least), key=lambda u: -u[1])


def test_pooling_leaves_out_poor_reads_and_keeps_other_tags_apart(cpu, tmp_path):
    bases, noisy = random_bases(random.Random(0), 50), 3 << tags.ERRORS_SHIFT
    reads = [(bases, 1), (bases, 2, noisy), (bases, 9, tags.POOR), (bases, 2, tags.UNMERGED)]
    SampleUniques("s", combine(cpu, cpu, [uniques_of(reads)] * 2), {}).save(tmp_path / "s")
    pooled, _ = pool_samples(cpu, [tmp_path / "s"], 1)
    assert (pooled.sizes.tolist(), pooled.tags.tolist()) == ([6, 4], [0, tags.UNMERGED])


def test_relatives_take_one_strand_and_strangers_keep_theirs(device, cpu):
    rng = random.Random(1)
    ancestor = random_bases(rng, 250)
    forward = [mutate(rng, ancestor, 15) for _ in range(50)]
    given = [reverse_complement(bases) if i % 3 else bases for i, bases in enumerate(forward)]
    strangers = [random_bases(rng, 250) for _ in range(50)]

    def oriented(sequences):
        return unpack(cpu, orient(device, uniques_of([(s, 1) for s in sequences])).sequences)

    assert oriented(given + strangers) == forward + strangers
    assert oriented([reverse_complement(forward[0]), *forward[1:]]) == forward


def test_a_stored_sample_comes_back_whole_or_is_refused(cpu, tmp_path, monkeypatch):
    reads, path = [("ACGT" * 20, 3), ("TTG" * 11, 1)], tmp_path / "a.uniques"
    lanes = Treatment(primers=Primers(forward=("ACGTACGTAC",))), Treatment(is_long=True)
    sample = SampleUniques("007 é", uniques_of(reads), {"input": 5, "filtered": 4}, lanes)
    sample.save(path)
    loaded = SampleUniques.load(path)
    assert (loaded.sample, sized(cpu, loaded.uniques), loaded.fate) == ("007 é", reads, sample.fate)
    assert loaded.treatments == lanes

    whole = path.read_bytes()
    at = whole.index(sample.uniques.sequences.words.tobytes())
    for wrong in (b"", b">a\nACGT\n", whole[:-30], whole[:at] + b"\0" + whole[at + 1 :]):
        path.write_bytes(wrong)
        with pytest.raises(InputError, match=r"a\.uniques is damaged"):
            SampleUniques.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(uniques_file, "FORMAT", replace(uniques_file.FORMAT, version=3))
        sample.save(path)
    with pytest.raises(InputError, match="newer"):
        SampleUniques.load(path)
