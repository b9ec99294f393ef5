"""Greedy grouping by correlation: each item joins its best earlier seed, or becomes a seed.

A batch of items meets all earlier seeds at once. Those that match none are settled among
themselves in order, and then the batch meets its own seeds. That equals taking them one by one.
A screen in 16 bits picks the pairs whose exact correlation is computed, and misses none.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import isqrt, sqrt
from types import SimpleNamespace

import numpy as np

from geneloom.kernels import Array, Device, Floats, Integers
from geneloom.progress import progress
from geneloom.skeleton.correlations import multiply, row_width

KERNELS = "network/seeds.cu"
FIRST_BATCH = 256
GPU_BATCH, CPU_BATCH = 8192, 1024
COARSE_STEP, SQUARE = 32, 64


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


@dataclass(frozen=True)
class _Shard:
    """Some items on the device; a struct in seeds.cu."""

    numbers: Array
    rows: Array
    coarse: Array

    def __getitem__(self, part: slice) -> "_Shard":
        return _Shard(self.numbers[part], self.rows[part], self.coarse[part])

    @property
    def count(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return self.rows.shape[1]


def _screen_margin(samples: int) -> float:
    """Above what rounding two unit rows to 16 bits of either kind, and summing them, can cost."""
    return 2**-9 + sqrt(samples) * 2**-14 + samples * 2**-21


class _Grouping:
    def __init__(self, device: Device, items: Items, rule: Rule) -> None:
        self.device, self.items, self.rule = device, items, rule
        self.kernels, self.width = device.load(KERNELS), row_width(items.samples)
        self.coarse_width = -(-self.width // COARSE_STEP) * COARSE_STEP
        row_bytes = 8 * self.width + 2 * self.coarse_width
        device.require(64 * row_bytes, f"grouping {items.noun} over {items.samples:,} samples")
        fitting = min(isqrt(device.budget // 64), device.budget // (16 * row_bytes))
        self.most = min(device.pick(gpu=GPU_BATCH, cpu=CPU_BATCH), fitting, items.count)
        self.space = device.empty(self.most**2, np.float64)
        # The first seeds stay on the device; the rows of any others are made again for each batch.
        room = min(items.count, device.budget // (2 * row_bytes))
        self.held = _Shard(
            device.empty(room, np.int64),
            device.empty((room, self.width), np.float64),
            device.empty((room, self.coarse_width), np.uint16),
        )
        self.seeds, self.seed_count = np.empty(items.count, np.int64), 0
        self.seed_of, self.r = np.arange(items.count), np.ones(items.count)

    def add_batch(self, first: int, size: int) -> None:
        device, own = self.device, np.arange(first, first + size)
        batch, known = self._made(own), self.seed_count
        best, seed_of = device.zeros(size, np.float64), device.upload(own.copy())
        for seeds in self._seed_shards(0):
            self._meet(batch, seeds, best, seed_of)
        unmatched = np.flatnonzero(device.download(seed_of) == own)
        if len(unmatched):
            self._store(batch, self._settle(batch, unmatched), first)
        for seeds in self._seed_shards(known):
            self._meet(batch, seeds, best, seed_of)
        self.seed_of[own] = device.download(seed_of)
        self.r[own] = np.where(self.seed_of[own] == own, 1, device.download(best))

    def _made(self, numbers: Integers) -> _Shard:
        coarse = self.device.empty((len(numbers), self.coarse_width), np.uint16)
        shard = _Shard(self.device.upload(numbers), self.items.unit_rows(numbers), coarse)
        self._coarsen(shard)
        return shard

    def _coarsen(self, shard: _Shard) -> None:
        items = shard.count * self.device.lanes
        self.kernels.coarsen(items, shard.rows, self.width, self.coarse_width, shard.coarse)

    def _seed_shards(self, start: int) -> Iterator[_Shard]:
        while start < self.seed_count:
            if start < self.held.count:
                shard = self.held[start : min(start + SQUARE * self.most, self.seed_count)]
            else:
                shard = self._made(self.seeds[start : min(start + self.most, self.seed_count)])
            yield shard
            start += shard.count

    def _meet(self, batch: _Shard, seeds: _Shard, best: Array, seed_of: Array) -> None:
        job = SimpleNamespace(
            a=batch.coarse,
            b=seeds.coarse,
            a_count=batch.count,
            b_count=seeds.count,
            width=self.coarse_width,
            least=self.rule.least - _screen_margin(self.width),
            either_sign=self.rule.either_sign,
            bits=self.space.view(np.uint64),
        )
        tiles = -(-batch.count // (2 * SQUARE)) * -(-seeds.count // (2 * SQUARE))
        self.kernels.screen(tiles, job, block=128, grid=tiles)
        items = batch.count * self.device.lanes
        self.kernels.choose(items, batch, seeds, job.bits, self.rule, best, seed_of)

    def _take(self, batch: _Shard, chosen: Integers, out: Array) -> Array:
        items, places = len(out) * self.device.lanes, self.device.upload(chosen)
        self.kernels.take_rows(items, batch.rows, self.width, places, out)
        return out

    def _settle(self, batch: _Shard, unmatched: Integers) -> Integers:
        """Those of `unmatched` that match no earlier seed among them."""
        device, count = self.device, len(unmatched)
        rows = self._take(batch, unmatched, device.empty((count, self.width), np.float64))
        r = multiply(device, rows, rows, self.space)
        bits = device.empty((count, -(-count // 8)), np.uint8)
        self.kernels.links(bits.size, r, count, self.rule, bits)
        links = device.download(bits)
        joined = np.zeros(links.shape[1], np.uint8)
        for item in np.flatnonzero(links.any(axis=1)).tolist():
            if not joined[item // 8] >> item % 8 & 1:
                joined |= links[item]
        return unmatched[np.unpackbits(joined, count=count, bitorder="little") == 0]

    def _store(self, batch: _Shard, fresh: Integers, first: int) -> None:
        places = slice(self.seed_count, self.seed_count + len(fresh))
        self.seeds[places], self.seed_count = first + fresh, places.stop
        if (held := self.held[places]).count:
            self.device.upload(self.seeds[places][: held.count], held.numbers)
            self._take(batch, fresh, held.rows)
            self._coarsen(held)
