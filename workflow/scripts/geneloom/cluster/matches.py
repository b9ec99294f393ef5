"""What clustering and searching return. Every array is on the host."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

# The struct Match of page.cuh.
MATCH = np.dtype(
    [
        *((name, np.int32) for name in ("target", "edits", "aligned", "place")),
        ("reverse", np.bool_),
        ("clipped", np.int8),
    ],
    align=True,
)


@dataclass(frozen=True)
class Matches:
    """Each sequence's best match. Of the two, the shorter is the one that is aligned."""

    target: NDArray[np.int32]  # the sequence matched, or -1 for none
    edits: NDArray[np.int32]
    aligned: NDArray[np.int32]  # the shorter's length, less what is clipped
    place: NDArray[np.int32]  # where that starts in the longer, give or take `edits`
    reverse: NDArray[np.bool_]  # they match on opposite strands
    clipped: NDArray[np.int8]  # 0, or 1 if the shorter's last letters are left out, -1 if its first

    @classmethod
    def of(cls, rows: NDArray[Any]) -> Self:
        return cls(**{name: np.ascontiguousarray(rows[name]) for name in MATCH.names or ()})

    @classmethod
    def none(cls, count: int) -> Self:
        matches = cls(**{name: np.zeros(count, MATCH[name]) for name in MATCH.names or ()})
        matches.target[:] = -1
        return matches

    def put(self, numbers: NDArray[np.int64] | slice, rows: NDArray[Any]) -> None:
        """Store rows of MATCH."""
        for name, column in vars(self).items():
            column[numbers] = rows[name]

    def __len__(self) -> int:
        return len(self.target)

    @property
    def identity(self) -> NDArray[np.float64]:
        """1 - edits / aligned length, or NaN where there is no match."""
        return np.where(self.target < 0, np.nan, 1 - self.edits / np.maximum(self.aligned, 1))


@dataclass(frozen=True)
class Clustering:
    """Sequences are numbered as they were given. One with no match is a representative."""

    order: NDArray[np.int64]  # in which they were taken
    matches: Matches

    @property
    def representatives(self) -> NDArray[np.int64]:
        """The representative of each cluster; clusters are numbered as they were founded."""
        return self.order[self.matches.target[self.order] < 0]

    @property
    def cluster(self) -> NDArray[np.int64]:
        """The cluster of each sequence."""
        founders, target = self.representatives, self.matches.target
        numbers = np.zeros(len(target), np.int64)
        numbers[founders] = np.arange(len(founders))
        return np.where(target < 0, numbers, numbers[target])
