"""Sequences with an N, from runs in which a cycle failed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from geneloom.amplicon import tags
from geneloom.amplicon.uniques import Uniques
from geneloom.kernels import Device, Strings
from geneloom.sequence.two_bit import WORD_BASES, TwoBit

BASES = b"ACGT"


def known_stretches(host: Device, uniques: Uniques, least_error_rate: float = 0) -> Uniques:
    """A sequence with too many unknown bases to list becomes its longest stretch of known ones,
    if it has so many expected errors. That is a fragment, which joins the whole sequence if another
    run has it."""
    many = tags.has(uniques.tags, tags.MANY_UNKNOWN)
    many &= tags.expected_errors(uniques.tags) >= least_error_rate * uniques.sequences.lengths
    if not many.any():
        return uniques
    firsts = np.where(many, uniques.tags >> tags.PLACE_BITS & tags.PLACE_MASK, 0)
    lengths = np.where(many, uniques.tags & tags.PLACE_MASK, uniques.sequences.lengths)
    cleared = (
        uniques.tags & ~(tags.MANY_UNKNOWN | tags.UNKNOWN_BASES | tags.ERRORS) | tags.SHORTENED
    )
    return replace(uniques, tags=np.where(many, cleared, uniques.tags)).cut(host, firsts, lengths)


def fill_unknown_bases(host: Device, uniques: Uniques) -> Uniques:
    """Give a sequence's unknown bases the letters that most of the study's other reads of it have:
    whole ones, or those with an N at other places. With no such reads it keeps them unknown."""
    incomplete = np.flatnonzero(tags.has(uniques.tags, tags.UNKNOWN_BASES))
    if not len(incomplete):
        return uniques
    letters, sizes = uniques.sequences.letters(host).tolist(), uniques.sizes.tolist()
    places = [[at for at in row if at >= 0] for row in tags.unknown_places(uniques.tags).tolist()]
    support = Counter[bytes]()
    for sequence, own, size in zip(letters, places, sizes, strict=True):
        for filled in _fillings(sequence, own):
            support[filled] += size
    words, new_tags = uniques.sequences.words.copy(), uniques.tags.copy()
    for number in incomplete.tolist():
        fillings = sorted(_fillings(letters[number], places[number]), key=support.__getitem__)
        if support[fillings[-1]] > support[fillings[-2]]:
            new_tags[number] &= ~tags.UNKNOWN_BASES
            for at in places[number]:
                word = uniques.sequences.starts[number] + at // WORD_BASES
                words[word] &= ~np.uint64(3 << 2 * (at % WORD_BASES))
                words[word] |= np.uint64(BASES.index(fillings[-1][at]) << 2 * (at % WORD_BASES))
    return Uniques(TwoBit.of(words, uniques.sequences.lengths), uniques.sizes, new_tags)


def with_unknown_bases(host: Device, uniques: Uniques) -> Strings:
    """The sequences' letters, with N where a base is unknown."""
    letters = uniques.sequences.letters(host)
    incomplete = np.flatnonzero(tags.has(uniques.tags, tags.UNKNOWN_BASES))
    places = tags.unknown_places(uniques.tags[incomplete])
    letters.data[(letters.offsets[incomplete, None] + places)[places >= 0]] = ord("N")
    return letters


def _fillings(sequence: bytes, places: Sequence[int]) -> Iterator[bytes]:
    filled = bytearray(sequence)
    for bases in product(BASES, repeat=len(places)):
        for at, base in zip(places, bases, strict=True):
            filled[at] = base
        yield bytes(filled)
