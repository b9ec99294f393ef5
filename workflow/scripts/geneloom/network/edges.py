"""A network's edges, and their false discovery rates."""

from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.skeleton.engine import Skeleton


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

    def confident_q(self, nodes: int) -> Floats:
        """The q-value of each edge's weakest test, among all pairs of nodes."""
        return q_values(self.p, comb(nodes, 2))
