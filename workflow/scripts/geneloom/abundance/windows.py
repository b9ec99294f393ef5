"""Long sequences cut into windows, for counts along a genome."""

import numpy as np

from geneloom.kernels import Integers


def first_windows(lengths: Integers, window: int) -> Integers:
    """The number of each sequence's first window, and then the number of windows.

    A sequence has as many as make them nearest to `window` bases long, and at least one.
    """
    return np.append(0, np.maximum((lengths + window // 2) // window, 1).cumsum())


def window_starts(lengths: Integers, window: int) -> Integers:
    """Where each window starts in the sequences laid end to end, and then where they end.

    Of a sequence of length L in n windows, window i starts at L * i // n.
    """
    first = first_windows(lengths, window)
    counts, ends = np.diff(first), lengths.cumsum()
    sequence = np.repeat(np.arange(len(lengths)), counts)
    within = lengths[sequence] * (np.arange(first[-1]) - first[sequence]) // counts[sequence]
    return np.append((ends - lengths)[sequence] + within, lengths.sum())
