import random
import re

import edlib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.errors import InputError
from geneloom.kernels import Strings
from geneloom.pairwise import align_pairs
from sequence_oracle import distance_inside, mutated, plain, random_letters, replayed_edits


def aligned(device, pairs, **style):
    queries, windows = (Strings.of(pair[side] for pair in pairs) for side in range(2))
    found = align_pairs(device, queries, windows, **style)
    numbers = (found.distance.tolist(), found.start.tolist(), found.end.tolist())
    return list(zip(*numbers, map(bytes.decode, found.cigars.tolist()), strict=True))


def check_against_edlib(device, pairs, mode="inside", gaps="left"):
    results = aligned(device, pairs, mode=mode, gaps=gaps, extended=True)
    for pair, (distance, start, end, cigar) in zip(pairs, results, strict=True):
        query, window = map(plain, pair)
        if mode == "global":
            assert (distance, start, end) == (
                edlib.align(query, window)["editDistance"],
                0,
                len(window),
            )
        else:
            assert distance == distance_inside(query, window)
        assert replayed_edits(cigar, query, window[start:end]) == distance
        assert not can_move_a_gap(cigar, query, window[start:end], gaps)
    return results


def can_move_a_gap(cigar, query, window, side):
    runs = [(int(count), operation) for count, operation in re.findall(r"(\d+)(\D)", cigar)]
    if side == "right":
        runs, query, window = runs[::-1], query[::-1], window[::-1]
    row, column, before = 0, 0, None
    for count, operation in runs:
        row, column = row + count * (operation != "D"), column + count * (operation != "I")
        if operation in "ID" and before == "=" and query[row - 1] == window[column - 1]:
            return True
        before = operation
    return False


def relatives(seed, count, longest):
    rng = random.Random(seed)
    for _ in range(count):
        alphabet = rng.choice(["ACGT", "ACGT", "AC", "ACGTNacgu"])
        length = rng.choice([rng.randint(0, longest), 32 * rng.randint(0, 6) + rng.randint(0, 1)])
        query = random_letters(rng, length, alphabet)
        middle = mutated(rng, query, int(length * rng.choice([0, 0.01, 0.1, 0.4, 3])), alphabet)
        if rng.random() < 0.2:
            at = rng.randint(0, len(middle))
            middle = middle[:at] + "T" * rng.choice([0, 150]) + middle[at + rng.choice([0, 150]) :]
        flanks = [random_letters(rng, rng.choice([0, 0, 3, 300])) for _ in range(2)]
        yield query, middle.join(flanks)


@pytest.mark.parametrize("gaps", ["left", "right"])
@pytest.mark.parametrize("mode", ["inside", "global"])
def test_relatives_equal_edlib_and_the_cpu(device, cpu, mode, gaps):
    pairs = list(relatives(1, 300, 900))
    results = check_against_edlib(device, pairs, mode, gaps)
    assert results == aligned(cpu, pairs, mode=mode, gaps=gaps, extended=True)


letters = st.text("ACGTNu", max_size=70)


@given(st.lists(st.tuples(letters, letters), max_size=8), st.sampled_from(["inside", "global"]))
def test_any_short_pairs_equal_edlib(device, pairs, mode):
    check_against_edlib(device, pairs, mode)


def test_gaps_go_to_the_side_asked_for(device):
    pairs = [("GATCAAAGTCC", "TTGATCAAAAGTCCTT"), ("GATCACACAGTCC", "TTGATCACAGTCCTT")]
    assert aligned(device, pairs) == [(1, 2, 14, "4M1D7M"), (2, 2, 13, "3M2I8M")]
    assert aligned(device, pairs, gaps="right") == [(1, 2, 14, "7M1D4M"), (2, 2, 13, "7M2I4M")]


def test_a_wrong_letter_at_either_end_is_a_mismatch(device):
    assert aligned(device, [("CATTACAG", "TTGATTACATTT")], extended=True) == [(2, 2, 10, "1X6=1X")]


def test_long_pairs_among_short_ones_in_a_small_budget(device):
    rng = random.Random(2)
    long = random_letters(rng, 60_000)
    pairs = [
        *relatives(3, 40, 300),
        (mutated(rng, long[500:], 900), long),
        (long[40_000:40_200], long),
    ]
    whole = check_against_edlib(device, pairs)
    device.budget = 100_000
    assert aligned(device, pairs[:40], extended=True) == whole[:40]


def test_wrong_arguments_are_named(cpu):
    one = Strings.of(["A"])
    with pytest.raises(InputError, match="1 queries but 0 windows"):
        align_pairs(cpu, one, Strings.of([]))
    with pytest.raises(InputError, match="gaps must be left or right"):
        align_pairs(cpu, one, one, gaps="middle")
