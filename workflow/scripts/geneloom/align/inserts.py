"""The range of insert sizes within which mates are a proper pair."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# A sample's range follows from its FIRST_PAIRS, or from MOST_PAIRS if under half of those align.
FIRST_PAIRS, MOST_PAIRS = 1024, 16_384
FEWEST_INSERTS = 50
LEAST_MARGIN = 50


@dataclass(frozen=True)
class InsertRange:
    """Bases from one mate's first base to the other's, clipped or not."""

    least: int
    most: int


USUAL_INSERTS = InsertRange(1, 2_000)
POSSIBLE_INSERTS = InsertRange(1, 10_000)


def likely_inserts(seen: NDArray[np.int32]) -> InsertRange:
    """The quartiles of the sizes `seen`, widened by three times their distance on either side."""
    if len(seen) < FEWEST_INSERTS:
        return USUAL_INSERTS
    low, high = np.sort(seen)[[len(seen) // 4, 3 * len(seen) // 4]].tolist()
    margin = max(3 * (high - low), LEAST_MARGIN)
    return InsertRange(max(low - margin, 1), high + margin)
