"""A network's edges, and their false discovery rates."""

from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Floats, Integers
from geneloom.skeleton.engine import Skeleton

DIFFERENT_Q = 0.05


def q_values(p: Floats, tests: float) -> Floats:
    """Benjamini and Hochberg's, among so many `tests`. Those that are not in `p` count as 1."""
    order = np.argsort(p, kind="stable")
    scaled = p[order] * tests / np.arange(1, len(p) + 1)
    q = np.empty(len(p))
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q


@dataclass(frozen=True)
class Edges:
    """An entry of each array for each edge. The fields after `ends` are columns of PREFIX.tsv."""

    ends: Integers  # rows of two nodes, the lower first
    partial_correlation: Floats
    p: Floats
    level: Integers
    correlation: Floats
    q: Floats

    @classmethod
    def of(cls, found: Skeleton) -> Self:
        tests = found.partial_correlation, found.p, found.weakest_level
        return cls(found.edges, *tests, found.correlation, found.q)

    @classmethod
    def none(cls) -> Self:
        floats, integers = np.empty(0), np.empty(0, np.int64)
        return cls(integers.reshape(0, 2), floats, floats, integers, floats, floats)

    def __len__(self) -> int:
        return len(self.ends)

    def take(self, kept: NDArray[np.bool_]) -> "Edges":
        return Edges(**{name: column[kept] for name, column in vars(self).items()})

    def confident_q(self, nodes: int) -> Floats:
        """The q-value of each edge's weakest test, among all pairs of nodes."""
        return q_values(self.p, comb(nodes, 2))


@dataclass(frozen=True)
class Comparison:
    """Pairs of nodes whose partial correlations were compared between groups, by rising p."""

    groups: dict[str, Integers]  # by label, the places of its samples
    ends: Integers
    partial_correlations: Floats  # groups by pairs; NaN where an end is too rare
    p: Floats
    q: Floats

    @classmethod
    def none(cls, groups: dict[str, Integers]) -> Self:
        empty = np.empty(0)
        return cls(groups, np.empty((0, 2), np.int64), np.empty((len(groups), 0)), empty, empty)

    @property
    def different(self) -> int:
        return int(np.count_nonzero(self.q <= DIFFERENT_Q))
