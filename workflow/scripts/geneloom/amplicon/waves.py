"""Methods that go from the most abundant sequence down, and compare each only with those that
are several times as abundant, can decide many sequences at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def waves(sizes: NDArray[np.int64], skew: float, most: int) -> Iterator[tuple[int, int]]:
    """Cut falling `sizes` into runs of at most `most`, in which none is `skew` times another."""
    start = 0
    while start < len(sizes):
        run = sizes[start : start + most]
        stop = start + int(np.count_nonzero(run * skew > run[0]))
        yield start, stop
        start = stop
