import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.errors import InputError
from geneloom.pairwise.overlap import align_overlaps
from long_reads import pack, sequenced
from sequence_oracle import flipped, mutated, random_letters


def aligned(device, reads, targets):
    """Each pair's row, and its edits as (position, kind, base, whether in a homopolymer)."""
    numbers, longest = device.upload(np.arange(len(reads), dtype=np.int32)), max(map(len, reads))
    packed = (pack(sequences).upload(device) for sequences in (reads, targets))
    pairs = align_overlaps(device, *packed, numbers, numbers, longest, scripts=True)
    scripts = device.download(pairs.scripts).tolist()
    return [
        (
            row,
            [
                (e >> 5, "SID"[e >> 2 & 3], "ACGT"[e & 3], e >> 4 & 1)
                for e in edits[: max(row[0], 0)]
            ],
        )
        for row, edits in zip(pairs.download_rows(device), scripts, strict=True)
    ]


def overlap_distance(read, target, least):
    """By the whole matrix. A path starts and ends on its edges, with `least` bases to go and
    gone, which rules out the overlaps of a few bases that are always there."""
    columns, letters = np.arange(len(target) + 1), np.array(list(target))
    row, ends = np.where(columns <= len(target) - least, 0, 10**6), []
    for done, base in enumerate(read, 1):
        first = 0 if done <= len(read) - least else 10**6
        stepped = np.append(first, np.minimum(row[:-1] + (letters != base), row[1:] + 1))
        row = np.minimum.accumulate(stepped - columns) + columns
        ends += [row[-1]] * (done >= least)
    return min(*ends, row[least:].min())


def replayed(target, row, edits):
    letters = list(target)
    for position, kind, base, _ in edits[::-1]:
        rest = {"S": base, "I": base + letters[position], "D": ""}[kind]
        assert kind != "D" or letters[position] == base
        letters[position] = rest
    return "".join(letters[row["start"] : row["end"]])


@given(seed=st.integers(0, 2**32))
def test_overlaps_have_the_fewest_edits_and_their_scripts_spell_the_read(device, seed):
    rng, reads, targets = random.Random(seed), [], []
    for _ in range(3):
        gene = random_letters(rng, rng.randint(300, 500))
        cuts = [rng.choice([0, 0, rng.randrange(70)]) for _ in range(4)]
        targets.append(gene[cuts[0] : len(gene) - cuts[1]])
        reads.append(sequenced(rng, gene[cuts[2] : len(gene) - cuts[3]], rng.uniform(0, 0.06)))
    found = aligned(device, reads, targets)
    for read, target, (row, edits) in zip(reads, targets, found, strict=True):
        strand = flipped(read) if row["reverse"] else read
        assert row["edits"] == overlap_distance(strand, target, 100)
        assert replayed(target, row, edits) == strand[row["read_start"] : row["read_end"]]
        assert 0 in (row["start"], row["read_start"])
        assert row["end"] == len(target) or row["read_end"] == len(read)


def test_gaps_stand_right_and_are_counted_by_runs(device):
    rng = random.Random(1)
    a, b, c, d = (f"C{random_letters(rng, 98)}C" for _ in range(4))
    target, read = f"{a}AAAA{b}{c}GG{d}", f"{a}AAA{b}TAT{c}GGG{d}"
    ((row, edits),) = aligned(device, [read], [target])
    inserted = [(204, "I", base, 0) for base in "TAT"]
    assert edits == [(103, "D", "A", 1), *inserted, (306, "I", "G", 1)]
    assert row["gaps"] == 3


def test_a_long_gap_is_crossed_and_a_fragment_is_found_anywhere(device):
    rng = random.Random(2)
    gene = random_letters(rng, 4000)
    reads = [gene[:700] + gene[750:], flipped(gene[3100:3500]), gene]
    rows = [row for row, _ in aligned(device, reads, [gene, gene, gene[3100:3500]])]
    assert [(r["edits"], r["start"], r["end"], r["read_start"]) for r in rows] == [
        (50, 0, 4000, 0),
        (0, 3100, 3500, 0),
        (0, 0, 400, 3100),
    ]


def test_distant_and_tiny_sequences_have_no_alignment(device):
    rng = random.Random(3)
    gene = random_letters(rng, 600)
    reads = [random_letters(rng, 600), gene[:40] + mutated(rng, gene[40:], 300), gene[:9], ""]
    assert [row["edits"] for row, _ in aligned(device, reads, [gene] * 4)] == [-1] * 4


def test_a_read_past_the_limit_is_refused(cpu):
    with pytest.raises(InputError, match="32,001 bases"):
        aligned(cpu, ["A" * 32_001], ["ACGT"])
