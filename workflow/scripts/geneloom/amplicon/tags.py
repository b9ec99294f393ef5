"""What is known of a read besides its bases, in one 64-bit tag. A clean read's tag is 0.

bits 0-41   up to three unknown bases (N), each as its place plus 1; the sequence has A there
bits 42-55  the expected errors, rounded up, if they are over 1
bit 56      the sequence is the forward read of a pair that did not merge
bit 57      the read failed the filter: it may count, but not enter the catalogue
bit 58      it is a single read of a lane whose reads the survey cut shorter
bit 59      it has over three unknown bases. Bits 0-13 are then the length of its longest stretch
            of known ones, and bits 14-27 its start
"""

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Integers

MOST_UNKNOWN, PLACE_BITS = 3, 14
ERRORS_SHIFT = MOST_UNKNOWN * PLACE_BITS
PLACE_MASK = (1 << PLACE_BITS) - 1
UNKNOWN_BASES, ERRORS = (1 << ERRORS_SHIFT) - 1, PLACE_MASK << ERRORS_SHIFT
UNMERGED, POOR, SHORTENED = 1 << 56, 1 << 57, 1 << 58
MANY_UNKNOWN = 1 << 59
_SHIFTS = PLACE_BITS * np.arange(MOST_UNKNOWN)


def has(tags: Integers, bits: int) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = (tags & bits) != 0
    return found


def expected_errors(tags: Integers) -> Integers:
    return (tags & ERRORS) >> ERRORS_SHIFT


def unknown_places(tags: Integers) -> Integers:
    """A row of three for each tag, filled up with -1."""
    return ((tags[:, None] >> _SHIFTS) & PLACE_MASK) - 1


def unknown_counts(tags: Integers) -> Integers:
    counts, some = np.zeros(len(tags), np.int64), has(tags, UNKNOWN_BASES)
    counts[some] = np.count_nonzero(unknown_places(tags[some]) >= 0, axis=1)
    counts[has(tags, MANY_UNKNOWN)] = 0  # they are among its expected errors
    return counts


def after_cutting(tags: Integers, starts: Integers, lengths: Integers) -> Integers:
    """The tags of sequences of which only `lengths` bases from `starts` on are kept."""
    places = unknown_places(tags) - starts[:, None]
    return _with_places(tags, np.where(places < lengths[:, None], places, -1))


def after_turning(tags: Integers, lengths: Integers) -> Integers:
    """The tags of the sequences' reverse complements."""
    places = unknown_places(tags)
    return _with_places(tags, np.where(places < 0, -1, lengths[:, None] - 1 - places))


def _with_places(tags: Integers, places: Integers) -> Integers:
    packed: Integers = ((places.clip(-1) + 1) << _SHIFTS).sum(axis=1)
    return (tags & ~UNKNOWN_BASES) | packed
