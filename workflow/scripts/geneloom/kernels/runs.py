"""Cutting work into runs that fit a budget."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def runs_within(offsets: NDArray[np.int64], room: int) -> Iterator[tuple[int, int]]:
    """Cut the items between `offsets` into runs that fit in `room`, or are one item alone."""
    first = 0
    while first < len(offsets) - 1:
        stop = max(int(offsets.searchsorted(offsets[first] + room, "right")) - 1, first + 1)
        yield first, stop
        first = stop
