"""A primer that no list has still shows, if it is degenerate: reads of one template then differ
at the same few places near their start, far more often than errors make them."""

import numpy as np

from geneloom.amplicon.starts import alike, first_words, turned
from geneloom.amplicon.uniques import Uniques
from geneloom.kernels import Device, Integers
from geneloom.sequence.two_bit import WORD_BASES, TwoBit

TEMPLATE_WORDS = 2, 4  # fewest and most after the first, that tell templates apart
MIXER = np.uint64(0x9E3779B97F4A7C15)  # hashes a template's words to one
LEAST_TEMPLATES, LEAST_PAIRS = 3, 30
LEAST_DISAGREEMENT = 0.3  # two equally common bases give 0.5, and three to one gives 0.375
# Across a study, each marker and each length of spacer gives a group of sequences that start alike.
MOST_GROUPS, LEAST_GROUP_SHARE = 24, 0.01  # of the reads
SAMPLED_READS = 1000  # of a group
SHORTEST_CUT = 3 * WORD_BASES


def degenerate_start(sequences: TwoBit) -> int:
    """The bases up to the last such place among the first 32 of host sequences, or 0."""
    if not len(sequences):
        return 0
    words = int(np.clip(np.median(sequences.lengths) // WORD_BASES - 1, *TEMPLATE_WORDS))
    starts = sequences.starts[:-1][sequences.lengths >= (1 + words) * WORD_BASES]
    heads, templates = sequences.words[starts], sequences.words[starts + 1]
    for word in range(2, 1 + words):
        templates = templates * MIXER + sequences.words[starts + word]
    order = np.argsort(templates, kind="stable")
    same = np.diff(templates[order]) == 0
    if same.sum() < LEAST_PAIRS:
        return 0
    # Each read is compared with the next of its template, and each template weighs the same.
    unequal = (heads[order[1:]] ^ heads[order[:-1]])[same]
    if np.count_nonzero(unequal) < LEAST_DISAGREEMENT / 2 * len(unequal):
        return 0
    differs = (unequal[:, None] >> np.arange(0, 64, 2, dtype=np.uint64)) & np.uint64(3) != 0
    _, firsts, pairs = np.unique(np.cumsum(~same)[same], return_index=True, return_counts=True)
    shares = np.add.reduceat(differs, firsts, axis=0, dtype=np.int64) / pairs[:, None]
    varying = (shares >= LEAST_DISAGREEMENT).sum(axis=0)
    degenerate = (varying >= LEAST_TEMPLATES) & (shares.mean(axis=0) >= LEAST_DISAGREEMENT)
    return int(np.flatnonzero(degenerate).max(initial=-1)) + 1


def cut_degenerate_ends(host: Device, uniques: Uniques, *, both: bool) -> Uniques:
    """Cut such primers from the starts, or `both` ends, of a study's sequences on one strand, by
    falling size. One lane does not show them if it has few reads, spacers, reads of both strands,
    or several markers."""
    firsts = _degenerate_starts(host, uniques.sequences, uniques.sizes)
    lengths = uniques.sequences.lengths - firsts
    if both:
        lengths -= _degenerate_starts(host, turned(host, uniques.sequences), uniques.sizes)
    is_whole = np.array_equal(lengths, uniques.sequences.lengths)
    return uniques if is_whole else uniques.cut(host, firsts, lengths)


def _degenerate_starts(host: Device, sequences: TwoBit, sizes: Integers) -> Integers:
    heads, clips = first_words(sequences), np.zeros(len(sizes), np.int64)
    left, least = np.flatnonzero(sequences.lengths >= SHORTEST_CUT), LEAST_GROUP_SHARE * sizes.sum()
    for _ in range(MOST_GROUPS):
        if sizes[left].sum() <= least:
            break
        is_member = alike(heads[left], heads[left[0]])
        group, left = left[is_member], left[~is_member]
        ends = np.cumsum(sizes[group])
        if ends[-1] >= least:
            drawn = np.random.default_rng(0).choice(ends[-1], min(ends[-1], SAMPLED_READS), False)
            reads = sequences.take(host, group[np.searchsorted(ends, drawn, "right")])
            clips[group] = degenerate_start(reads)
    return clips
