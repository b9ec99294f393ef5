import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.consensus.sketch import Sketches
from long_reads import pack, sequenced
from sequence_oracle import flipped, random_letters

DIGITS = str.maketrans("ACGT", "0123")


def sketch(bases):
    words = (bases[at : at + 12] for at in range(len(bases) - 11))
    codes = (int(min(word, flipped(word)).translate(DIGITS), 4) for word in words)
    return {code * 0x9E3779B1 % 2**32 >> 19 for code in codes} & set(range(4096))


def candidates(own, others):
    scored = []
    for number, other in enumerate(others):
        score = (len(own & other) * 4096 - len(own) * len(other)) * (65536 // (4096 - len(other)))
        if score > 0 and score >= min(len(own), len(other)) * 4096:
            scored.append((-score, number))
    best = sorted(scored)[:4]
    kept = [number for score, number in best if 10 * score <= 9 * best[0][0]]
    return kept + [-1] * (4 - len(kept))


@settings(max_examples=8)
@given(seed=st.integers(0, 2**32))
def test_candidates_share_the_most_kmers(device, seed):
    rng = random.Random(seed)
    genes = [random_letters(rng, length) for length in (5, 64, 250, 400)]
    targets = [sequenced(rng, rng.choice(genes), rng.choice([0, 0.01])) for _ in range(20)]
    reads = [sequenced(rng, rng.choice(genes), rng.uniform(0, 0.15)) for _ in range(12)]
    limits = [rng.choice([20, rng.randrange(20)]) for _ in reads]
    own, others = (Sketches.of(device, pack(s).upload(device)) for s in (reads, targets))
    bits = np.unpackbits(device.download(own.sketches), bitorder="little").reshape(-1, 4096)
    assert [set(np.flatnonzero(row)) for row in bits] == list(map(sketch, reads))
    known = list(map(sketch, targets))
    numbers = device.upload(np.arange(len(reads), dtype=np.int32))
    found = own.candidates(device, numbers, others, np.array(limits))
    assert device.download(found).tolist() == [
        candidates(sketch(read), known[:limit]) for read, limit in zip(reads, limits, strict=True)
    ]
