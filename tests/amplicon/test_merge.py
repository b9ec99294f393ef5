import math
import random
from dataclasses import replace

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from hypothesis import given, settings
from hypothesis import strategies as st

from amplicon.plain import batch, random_bases, sequences_of, sized, substitute, uniques_of
from geneloom.amplicon import tags
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.survey import as_given
from geneloom.amplicon.unknown_bases import known_stretches
from geneloom.errors import InputError

INSERT = random_bases(random.Random(0), 140)


def outcomes(device, reads, paired=True, max_n=0, **changes):
    options = AmpliconOptions(**{"min_amplicon_length": 32, **changes})
    treatment = replace(as_given(options, paired=paired), max_n=max_n)
    return sequences_of(device, batch(device, reads, paired), treatment, options)


def merged(device, reads, paired=True, **changes):
    """The sequences that merge and pass the filter, and how many merge."""
    found = outcomes(device, reads, paired, **changes)
    passed = [bases * (not tag & (tags.POOR | tags.UNMERGED)) for bases, tag, _ in found]
    return passed, sum(insert > 0 for *_, insert in found)


def chances(letter, quality):
    """Of each true base, given one call."""
    wrong = min(10 ** (-quality / 10), 0.75)
    return [
        0.25 if letter == "N" else 1 - wrong if base == letter else wrong / 3 for base in "ACGT"
    ]


def joint(a, b):
    return [x * y for x, y in zip(chances(*a), chances(*b), strict=True)]


def plain_merge(first, second, most_errors):
    """By Bayes' rule on every insert length. None if the pair does not merge."""
    forward = dict(enumerate(zip(*first, strict=True)))
    calls = list(zip(reverse_complement(second[0])[::-1], second[1], strict=True))
    scored = []
    for insert in range(len(forward) + len(calls)):
        reverse = {insert - 1 - at: call for at, call in enumerate(calls)}
        both = [(call, reverse[at]) for at, call in forward.items() if at in reverse]
        differences = sum(a[0] != b[0] or a[0] == "N" for a, b in both)
        if len(both) >= 10 and differences <= min(40, len(both) / 4):
            score = sum(math.log2(4 * sum(joint(a, b))) for a, b in both)
            scored.append((score, insert, reverse, differences))
    (best, insert, reverse, differences), (second, *_) = sorted([*scored, *[(0,) * 4] * 2])[:-3:-1]
    if best < 16 or second >= max(16, best / 2):
        return None
    bases, errors = "", 0
    for at in range(insert):
        pair = forward.get(at, ("N", 0)), reverse.get(at, ("N", 0))
        bases += max(pair, key=lambda call: -1 if call[0] == "N" else call[1])[0]
        errors += 1 - max(joint(*pair)) / sum(joint(*pair))
    passes = errors <= most_errors and differences <= 10 and "N" not in bases
    return bases if passes and insert >= 32 else ""


def noisy_read(rng, bases, levels):
    bases = (bases + random_bases(rng, 100))[: rng.randint(5, 100)]
    qualities = rng.choices(levels, k=len(bases))
    calls = (
        rng.choices("ACGTN", [*chances(*c), 0.004])[0] for c in zip(bases, qualities, strict=True)
    )
    return "".join(calls), qualities


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([range(94), range(12, 42), [2, 11, 25, *[37] * 30]]))
def test_merging_equals_bayes_rule(device, seed, levels):
    rng = random.Random(seed)
    inserts = [random_bases(rng, rng.randint(8, 110)) for _ in range(12)]
    inserts[0] = random_bases(rng, 20) + random_bases(rng, 5) * 10 + random_bases(rng, 20)
    reads = [noisy_read(rng, s, levels) for i in inserts for s in (i, reverse_complement(i))]
    expected = [plain_merge(*pair, 0.9) for pair in zip(reads[::2], reads[1::2], strict=True)]
    assert merged(device, reads, max_expected_errors=0.9) == (
        [bases or "" for bases in expected],
        sum(bases is not None for bases in expected),
    )


def pair(insert, length, wrong=(), quality=40):
    forward = substitute(insert, wrong)[:length], [quality] * min(length, len(insert))
    return [forward, (reverse_complement(insert)[:length], [40] * min(length, len(insert)))]


def test_thresholds_of_overlap_and_differences(device):
    reads = pair(INSERT, 75) + pair(INSERT[:139], 74)
    reads += pair(INSERT, 120, range(30, 80, 5), 10) + pair(INSERT, 120, range(30, 85, 5), 10)
    assert merged(device, reads, max_expected_errors=9) == ([INSERT, "", INSERT, ""], 3)


def test_two_poor_reads_make_a_good_one(device):
    forward, reverse = (INSERT, [15] * 140), (reverse_complement(INSERT), [15] * 140)
    assert merged(device, [forward], paired=False)[0] == [""]
    assert merged(device, [forward, reverse])[0] == [INSERT]


def test_an_overlap_inside_a_tandem_repeat_is_ambiguous(device):
    insert = INSERT[:50] + "CAG" * 15 + INSERT[50:100]
    assert merged(device, pair(insert, 85) + pair(insert, 130)) == (["", insert], 1)


def test_filters_at_their_thresholds(device):
    reads = [
        (INSERT[:100], [20] * 100),
        (INSERT[:101], [20] * 101),
        (INSERT[:99], [40] * 99),
        (INSERT[:121], [40] * 121),
        (INSERT[:120].lower().replace("t", "u"), [40] * 120),
        (INSERT[:119] + "R", [40] * 120),
        ("", []),
    ]
    kept, _ = merged(device, reads, False, min_amplicon_length=100, max_amplicon_length=120)
    assert kept == [INSERT[:100], "", "", "", INSERT[:120], "", ""]


def test_truncating_comes_before_the_filters(device):
    reads = [(INSERT[:64] + "N" * 20, [40] * 64 + [2] * 20), (INSERT[:63], [40] * 63)]
    assert merged(device, reads, False, truncate=64)[0] == [INSERT[:64], ""]


def test_the_longest_mates(device):
    insert = random_bases(random.Random(1), 2000)
    assert merged(device, pair(insert, 1024))[0] == [insert]
    with pytest.raises(InputError, match="1,025 bases"):
        merged(device, pair(insert, 1025))


def test_poor_reads_are_kept_with_their_expected_errors(device):
    reads = [(INSERT[:100], [20] * 100), (INSERT[:101], [20] * 101), (INSERT, [10] * 140)]
    bases, found, _ = zip(*outcomes(device, reads, False), strict=True)
    assert list(bases) == [read for read, _ in reads]
    assert tags.expected_errors(np.array(found)).tolist() == [0, 2, 14]
    assert tags.has(np.array(found), tags.POOR).tolist() == [False, True, True]


def test_a_pair_that_does_not_merge_is_its_forward_read(device):
    forward, reverse = pair(INSERT, 60)
    reads = [forward, reverse, forward, (reverse[0], [10] * 60), forward, ("", [])]
    doubtful = INSERT[:60], tags.UNMERGED | tags.POOR, 0
    assert outcomes(device, reads) == [(INSERT[:60], tags.UNMERGED, 0), doubtful, doubtful]


def test_a_few_unknown_bases_are_listed_and_become_a(device):
    def read(places):
        bases = "".join("N" if at in places[1:] else base for at, base in enumerate(INSERT))
        return bases, [2 if at in places else 40 for at in range(140)]

    few, many = (5, 64, 139), (5, 64, 100, 139)
    [(bases, tag, _), (_, too_many, _)] = outcomes(device, [read(few), read(many)], False, max_n=3)
    assert bases == "".join("A" if at in few else base for at, base in enumerate(INSERT))
    assert sorted(tags.unknown_places(np.array([tag]))[0]) == list(few)
    assert (tag & ~tags.UNKNOWN_BASES, too_many) == (0, tags.POOR | 3 << tags.ERRORS_SHIFT)


@settings(max_examples=20)
@given(st.sets(st.integers(0, 139), min_size=4, max_size=8))
def test_after_many_failed_cycles_the_longest_known_stretch_passes(device, cpu, places):
    read = "".join("N" if at in places else base for at, base in enumerate(INSERT))
    [(bases, tag, _)] = outcomes(device, [read], paired=False, max_n=3)
    longest = max(read.split("N"), key=len)
    passes = len(longest) >= 32 and not read.endswith("N")
    assert bool(tag & tags.POOR) != passes
    kept = known_stretches(cpu, uniques_of([(bases, 1, tag)]))
    assert not passes or sized(cpu, kept) == [(longest, 1)]
