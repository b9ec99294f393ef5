"""A primer that no list has still shows, if it is degenerate: reads of one template then differ
at the same few places near their start, far more often than errors make them."""

import numpy as np

from geneloom.sequence.two_bit import WORD_BASES, TwoBit

TEMPLATE_WORDS = 2, 4  # fewest and most after the first, that tell templates apart
MIXER = np.uint64(0x9E3779B97F4A7C15)  # hashes a template's words to one
LEAST_TEMPLATES, LEAST_PAIRS = 3, 30
LEAST_DISAGREEMENT = 0.3  # two equally common bases give 0.5, and three to one gives 0.375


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
