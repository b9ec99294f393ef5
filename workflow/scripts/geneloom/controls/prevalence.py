"""One-sided tests of whether blanks have a feature more often than true samples do."""

import math
from dataclasses import dataclass

import numpy as np

from geneloom.kernels import Floats, Integers

LEAST_EXPECTED_COUNT = 5  # in each cell of a 2 x 2 table, for the chi-squared test to hold


@dataclass(frozen=True)
class Prevalence:
    """For each feature, how many of the `blanks` and of the `samples` have it."""

    blanks: int
    samples: int
    in_blanks: Integers
    in_samples: Integers


def prevalence_scores(counts: Prevalence) -> Floats:
    """The p-values of decontam's prevalence method (Davis et al., 2018); 1 if there is none."""
    base = counts.samples + 1
    tables, table_of = np.unique(counts.in_blanks * base + counts.in_samples, return_inverse=True)
    scores = [_score(counts.blanks, counts.samples, *divmod(x, base)) for x in tables.tolist()]
    return np.array(scores)[table_of]


def mantel_haenszel_scores(batches: list[Prevalence]) -> Floats:
    """The p-values of all batches together, in which a blank meets only its own batch's samples."""
    excess, variance = np.zeros((2, len(batches[0].in_blanks)))
    for batch in batches:
        total, seen = batch.blanks + batch.samples, batch.in_blanks + batch.in_samples
        excess += batch.in_blanks - seen * (batch.blanks / total)
        variance += seen * (total - seen) * (batch.blanks * batch.samples / total**2 / (total - 1))
    scores, tested = np.ones(len(excess)), np.flatnonzero(excess > 0.5)
    z_scores = (excess[tested] - 0.5) / np.sqrt(variance[tested])
    scores[tested] = [_upper_tail(z) for z in z_scores.tolist()]
    return scores


def _score(blanks: int, samples: int, in_blanks: int, in_samples: int) -> float:
    """Chi-squared with Yates' correction or, for small counts, Fisher's mid-p."""
    total, seen = blanks + samples, in_blanks + in_samples
    if seen < 2:
        return 1.0
    if seen == total:
        return 0.5
    if min(blanks, samples) * min(seen, total - seen) < LEAST_EXPECTED_COUNT * total:
        ways = [
            math.comb(seen, k) * math.comb(total - seen, blanks - k)
            for k in range(in_blanks, min(blanks, seen) + 1)
        ]
        return (2 * sum(ways) - ways[0]) / (2 * math.comb(total, blanks))
    excess = in_blanks - seen * blanks / total
    variance = blanks * samples * seen * (total - seen) / total**3
    return _upper_tail(math.copysign(max(abs(excess) - 0.5, 0), excess) / math.sqrt(variance))


def _upper_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2
