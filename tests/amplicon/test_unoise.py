import random

import edlib
from hypothesis import given
from hypothesis import strategies as st

from amplicon.plain import mutate, random_bases, substitute, uniques_of
from geneloom.amplicon.unoise import denoise


def plain_unoise(reads, alpha):
    centroids, joins = [], []
    for number, (bases, size) in enumerate(reads):
        near = []
        for centroid in centroids:
            shorter, longer = sorted([bases, reads[centroid][0]], key=len)
            edits = edlib.align(shorter, longer, "HW")["editDistance"]
            if size / reads[centroid][1] <= 1 / 2 ** (alpha * edits + 1):
                near.append((edits, centroid))
        joins.append(min(near, default=(0, -1))[::-1])
        centroids += [number] * (not near)
    return joins


def denoised(device, reads, alpha=2):
    return list(zip(*(a.tolist() for a in denoise(device, uniques_of(reads), alpha)), strict=True))


@given(st.integers(0, 10**6), st.sampled_from([0.5, 1, 2]), st.sampled_from(["ACGT", "AAAC"]))
def test_denoising_equals_the_rule(device, seed, alpha, alphabet):
    rng = random.Random(seed)
    family = ["".join(rng.choices(alphabet, k=130))]
    for _ in range(60):
        bases = mutate(rng, rng.choice(family), rng.choice([1, 1, 2, 5]))
        family.append(bases[rng.choice([0] * 8 + [1, 40]) * (len(bases) > 80) :])
    sizes = sorted((int(2 ** rng.uniform(0, 14)) for _ in family), reverse=True)
    reads = list(zip(family, sizes, strict=True))
    assert denoised(device, reads, alpha) == plain_unoise(reads, alpha)


def test_the_skew_at_its_threshold(device):
    true = random_bases(random.Random(1), 100)
    variants = [([], 320), ([1], 41), ([2], 40), ([3, 4], 11), ([5, 6], 10)]
    reads = [(substitute(true, places), size) for places, size in variants]
    assert denoised(device, reads) == [(-1, 0), (-1, 0), (0, 1), (-1, 0), (0, 2)]
