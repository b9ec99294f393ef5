"""Noisy long reads as plain strings, and the way from those to the engine and back."""

import numpy as np

from geneloom.sequence.two_bit import TwoBit
from sequence_oracle import flipped


def pack(sequences):
    digits = str.maketrans("ACGT", "0123")
    pieces = (s[at : at + 32] for s in sequences for at in range(0, len(s), 32))
    words = [int(piece[::-1].translate(digits), 4) for piece in pieces]
    return TwoBit.of(np.array(words, np.uint64), np.array(list(map(len, sequences)), np.int32))


def unpack(cpu, packed):
    return [bases.decode() for bases in packed.letters(cpu).tolist()]


def substituted(bases, places):
    letters = list(bases)
    for at in places:
        letters[at] = "CGTA"["ACGT".index(letters[at])]
    return "".join(letters)


def relative(rng, bases, differences):
    return substituted(bases, rng.sample(range(10, len(bases) - 10), differences))


def sequenced(rng, molecule, error_rate):
    """A read of either strand; half of its errors are insertions and deletions."""
    calls = list(molecule)
    for _ in range(int(error_rate * len(calls) * rng.uniform(0.5, 1.5) + rng.random())):
        at, kind = rng.randrange(len(calls)), rng.random()
        other = rng.choice("ACGT".replace(molecule[at], ""))
        calls[at] = "" if kind < 0.3 else calls[at] + other if kind < 0.5 else other
    return rng.choice([str, flipped])("".join(calls))


def either_strand(bases):
    return min(bases, flipped(bases))
