"""An abundance table in memory."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Strings


@dataclass(frozen=True)
class Table:
    features: Strings
    samples: tuple[str, ...]
    values: NDArray[np.float64]  # a row per feature and a column per sample; all finite
    annotations: dict[str, Strings] = field(default_factory=dict)  # text, such as a taxonomy


@dataclass(frozen=True)
class SparseRows:
    """Row i has `values[starts[i]:starts[i + 1]]`, in those `columns`, which rise."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, dense: NDArray[Any]) -> Self:
        rows, width = dense.shape
        columns = np.tile(np.arange(width, dtype=np.int32), rows)
        return cls(np.arange(rows + 1) * width, columns, dense.astype(np.float64).ravel())

    def __len__(self) -> int:
        return len(self.starts) - 1

    def dense(self, width: int) -> NDArray[np.float64]:
        """Entries of one cell are summed."""
        cells = np.repeat(np.arange(len(self)) * width, np.diff(self.starts)) + self.columns
        sums = np.bincount(cells, self.values, len(self) * width)
        return sums.astype(np.float64, copy=False).reshape(len(self), width)
