"""Greedy grouping by correlation: each item joins its best earlier seed, or becomes a seed.

A batch of items meets all earlier seeds at once. Those that match none are settled among
themselves in order, and then the batch meets its own seeds. That equals taking them one by one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import isqrt

import numpy as np

from geneloom.kernels import Array, Device
from geneloom.network.correlations import Floats, multiply, row_width
from geneloom.network.graph import Integers
from geneloom.network.lanes import warps
from geneloom.progress import progress

KERNELS = "network/seeds.cu"
FIRST_BATCH = 256
GPU_BATCH, CPU_BATCH = 8192, 3072


@dataclass(frozen=True)
class Rule:
    """An item may join a seed whose correlation with it is `least` or more."""

    least: float
    either_sign: bool = False


@dataclass(frozen=True)
class Items:
    count: int
    samples: int
    unit_rows: Callable[[Integers], Array]  # of the numbered items, on the device
    noun: str  # for progress lines


def greedy_seeds(device: Device, items: Items, rule: Rule) -> tuple[Integers, Floats]:
    """Each item's seed, which may be itself, and its correlation with it. Ties go to the first."""
    grouping = _Grouping(device, items, rule)
    done, size = 0, FIRST_BATCH
    with progress("grouping", items.count, items.noun) as advance:
        while done < items.count:
            size = min(size, grouping.most, items.count - done)
            grouping.add_batch(done, size)
            advance(size)
            done, size = done + size, 2 * size
    return grouping.seed_of, grouping.r


class _Grouping:
    def __init__(self, device: Device, items: Items, rule: Rule) -> None:
        self.device, self.items, self.rule = device, items, rule
        self.kernels, self.width = device.load(KERNELS), row_width(items.samples)
        row_bytes = 8 * self.width
        device.require(64 * row_bytes, f"grouping {items.noun} over {items.samples:,} samples")
        fitting = min(isqrt(device.budget // 64), device.budget // (16 * row_bytes))
        self.most = min(GPU_BATCH if device.is_gpu else CPU_BATCH, fitting, items.count)
        self.space = device.empty(self.most**2, np.float64)
        # The first seeds stay on the device; the rows of any others are made again for each batch.
        room = min(items.count, device.budget // (3 * row_bytes))
        self.held = device.empty((room, self.width), np.float64)
        self.seeds, self.seed_count = np.empty(items.count, np.int64), 0
        self.numbers = device.empty(items.count, np.int64)  # `seeds`, on the device
        self.seed_of, self.r = np.arange(items.count), np.ones(items.count)

    def add_batch(self, first: int, size: int) -> None:
        device, own = self.device, np.arange(first, first + size)
        rows, best = self.items.unit_rows(own), device.zeros(size, np.float64)
        seed_of = device.upload(own.copy())

        def meet(seeds_from: int) -> None:
            for numbers, seed_rows in self._shards(seeds_from):
                r = multiply(device, rows, seed_rows, self.space)
                self.kernels.choose(
                    warps(device, size), r, numbers, len(numbers), first, self.rule, best, seed_of
                )

        meet(0)
        unmatched = np.flatnonzero(device.download(seed_of) == own)
        if len(unmatched):
            fresh, known = self._settle(rows, unmatched), self.seed_count
            self._store(rows, fresh, first)
            meet(known)
        self.seed_of[own] = device.download(seed_of)
        self.r[own] = np.where(self.seed_of[own] == own, 1, device.download(best))

    def _shards(self, start: int) -> Iterator[tuple[Array, Array]]:
        """The numbers and the rows of the seeds from `start` on."""
        while start < self.seed_count:
            end = min(start + self.most, self.seed_count)
            if start < len(self.held):
                end = min(end, len(self.held))
                yield self.numbers[start:end], self.held[start:end]
            else:
                yield self.numbers[start:end], self.items.unit_rows(self.seeds[start:end])
            start = end

    def _take(self, rows: Array, chosen: Integers, out: Array) -> Array:
        device = self.device
        self.kernels.take_rows(
            warps(device, len(out)), rows, self.width, device.upload(chosen), out
        )
        return out

    def _settle(self, rows: Array, unmatched: Integers) -> Integers:
        """Those of `unmatched` that match no earlier seed among them."""
        device, count = self.device, len(unmatched)
        own = self._take(rows, unmatched, device.empty((count, self.width), np.float64))
        bits = device.empty((count, -(-count // 8)), np.uint8)
        self.kernels.links(
            bits.size, multiply(device, own, own, self.space), count, self.rule, bits
        )
        links = device.download(bits)
        joined = np.zeros(links.shape[1], np.uint8)
        for item in np.flatnonzero(links.any(axis=1)).tolist():
            if not joined[item // 8] >> item % 8 & 1:
                joined |= links[item]
        return unmatched[np.unpackbits(joined, count=count, bitorder="little") == 0]

    def _store(self, rows: Array, fresh: Integers, first: int) -> None:
        places = slice(self.seed_count, self.seed_count + len(fresh))
        self.seeds[places], self.seed_count = first + fresh, places.stop
        self.device.upload(self.seeds[places], self.numbers[places])
        self._take(rows, fresh, self.held[places])
