"""The graph on the device, from level 0 to its last edges. See graph.cuh."""

from dataclasses import dataclass
from functools import lru_cache
from math import comb
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Device
from geneloom.kernels.sort import sort_pairs
from geneloom.network.lanes import warps
from geneloom.network.pairs import RUN, Pairs, critical_r

Integers = NDArray[np.int64]

KERNELS = "network/graph.cu"
EDGE_WORDS, NEIGHBOUR_WORDS = 5, 2
FOUND = np.dtype(
    [(name, np.int64) for name in ("pair", "number", "level")]
    + [(name, np.float64) for name in ("partial", "p", "r", "q")]
)


@dataclass(frozen=True)
class Level:
    size: int  # of its sets
    freedom: int
    critical: float  # an edge goes when its squared partial correlation is below this

    @classmethod
    def of(cls, device: Device, size: int, freedom_at_0: int, alpha: float) -> "Level":
        freedom = max(1, freedom_at_0 - size)
        least = critical_r(device, alpha, freedom)
        return cls(size, freedom, least * least)


@lru_cache(256)
def binomials(size: int, sets: int, most_members: int) -> Integers:
    """[k, n - k] is n choose k, for k up to `size` and the n that the first `sets` sets need."""
    span = 1
    while size + span <= most_members and comb(size + span - 1, size) < sets:
        span += 1
    table = np.ones((size + 1, span), np.int64)
    for k in range(size):
        np.cumsum(table[k], out=table[k + 1])
    return table


def starts(counts: Integers) -> Integers:
    return np.cumsum(counts) - counts


class Graph:
    """Kernels take it as the struct Graph. `degrees` and `live_counts` are the host's copies."""

    def __init__(self, device: Device, features: int, pairs: Pairs, first: Level, freedom: int):
        self.device, self._pairs, self._kernels = device, pairs, device.load(KERNELS)
        ends = 2 * len(pairs)
        self.edges = device.empty(len(pairs) * EDGE_WORDS, np.uint64)
        nodes, order = device.empty(ends, np.uint32), device.empty(ends, np.uint32)
        self._kernels.list_ends(
            len(pairs), pairs.pairs, pairs.keys, freedom, first, self.edges, nodes, order
        )
        self.owners, order = sort_pairs(device, nodes, order, features.bit_length())
        self.neighbours = device.empty(ends * NEIGHBOUR_WORDS, np.uint64)
        self._kernels.list_neighbours(ends, order, pairs.pairs, pairs.keys, self.neighbours)
        self.start, self.degree = device.empty(features, np.int64), device.empty(features, np.int32)
        self._kernels.find_lists(features, self.owners, ends, self.start, self.degree)
        self.live = device.empty(ends, np.int32)
        self.degrees = self.live_counts = device.download(self.degree).astype(np.int64)
        self._won = np.zeros(features, np.int64)
        self._counts = device.empty((features, 2), np.int32)
        self._warps = warps(device, features)

    def end_round(self) -> None:
        self._kernels.tally(self._warps, self, self._counts)
        self.live_counts, self._won = self.device.download(self._counts).T.astype(np.int64)

    def end_level(self, level: Level, following: Level, table: Integers) -> NDArray[np.int32]:
        """Drop the edges that the level removed, and return a row of (ends, set) for each."""
        device, features = self.device, len(self.degrees)
        sent = device.upload(np.concatenate([starts(self._won), table.ravel()]))
        sets = SimpleNamespace(counts=sent[features:], span=table.shape[1], level=level.size)
        separated = device.empty((int(self._won.sum()), 2 + level.size), np.int32)
        self._kernels.close_level(
            self._warps, self, sets, level.freedom, following, sent, separated
        )
        self.degrees, self._won = self.live_counts, np.zeros(features, np.int64)
        return device.download(separated)

    def found(self) -> NDArray[np.void]:
        """The edges as FOUND records, sorted by their ends."""
        device = self.device
        words = device.empty(int(self.degrees.sum()) // 2 * FOUND.itemsize // 8, np.uint64)
        count = device.zeros(1, np.uint64)
        self._kernels.collect(self._warps, self, self._pairs.q_in_run, count, words)
        found = device.download(words).view(FOUND)
        found["q"] = np.minimum(found["q"], self._pairs.q_after_run[found["number"] // RUN])
        return found.take(np.argsort(found["pair"]))
