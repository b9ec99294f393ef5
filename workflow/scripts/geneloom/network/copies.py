"""Near-copies among unit rows: each row joins its best earlier original, or is an original.

A batch of rows meets all earlier originals at once. Those that match none are settled among
themselves in order, and then the batch meets its own originals. That equals taking them one by
one. A screen in 16 bits picks the pairs whose exact correlation is computed, and misses none.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt, sqrt
from types import SimpleNamespace

import numpy as np

from geneloom.kernels import Array, Device, Floats, Integers
from geneloom.progress import progress
from geneloom.skeleton.correlations import multiply

KERNELS = "network/copies.cu"
FIRST_BATCH = 256
GPU_BATCH, CPU_BATCH = 8192, 1024
COARSE_STEP, SQUARE = 32, 64


def near_copies(
    device: Device, units: Floats, order: Integers, least: float
) -> tuple[Integers, Floats]:
    """For the host's unit rows in `order`: each one's original, and its correlation with it.

    An original is a place in `order`, and may be the row's own. A copy has an |r| of `least` or
    more with it. Ties go to the first.
    """
    grouping = _Grouping(device, units, order, least)
    done, size = 0, FIRST_BATCH
    with progress("near-copies", len(order), "nodes") as advance:
        while done < len(order):
            size = min(size, grouping.most, len(order) - done)
            grouping.add_batch(done, size)
            advance(size)
            done, size = done + size, 2 * size
    return grouping.original_of, grouping.r


@dataclass(frozen=True)
class _Shard:
    """Some rows on the device; a struct in copies.cu."""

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
    def __init__(self, device: Device, units: Floats, order: Integers, least: float) -> None:
        self.device, self.units, self.order, self.least = device, units, order, least
        self.kernels, self.width = device.load(KERNELS), units.shape[1]
        self.coarse_width = -(-self.width // COARSE_STEP) * COARSE_STEP
        row_bytes = 8 * self.width + 2 * self.coarse_width
        device.require(64 * row_bytes, f"near-copies over {self.width:,} samples")
        fitting = min(isqrt(device.budget // 64), device.budget // (16 * row_bytes))
        self.most = min(device.pick(gpu=GPU_BATCH, cpu=CPU_BATCH), fitting, len(order))
        self.space = device.empty(self.most**2, np.float64)
        # The first originals stay on the device; any others are uploaded for each batch.
        room = min(len(order), device.budget // (2 * row_bytes))
        self.held = _Shard(
            device.empty(room, np.int64),
            device.empty((room, self.width), np.float64),
            device.empty((room, self.coarse_width), np.uint16),
        )
        self.originals, self.original_count = np.empty(len(order), np.int64), 0
        self.original_of, self.r = np.arange(len(order)), np.ones(len(order))

    def add_batch(self, first: int, size: int) -> None:
        device, own = self.device, np.arange(first, first + size)
        batch, known = self._made(own), self.original_count
        best, original_of = device.zeros(size, np.float64), device.upload(own.copy())
        for originals in self._original_shards(0):
            self._meet(batch, originals, best, original_of)
        unmatched = np.flatnonzero(device.download(original_of) == own)
        if len(unmatched):
            self._store(batch, self._settle(batch, unmatched), first)
        for originals in self._original_shards(known):
            self._meet(batch, originals, best, original_of)
        self.original_of[own] = device.download(original_of)
        self.r[own] = np.where(self.original_of[own] == own, 1, device.download(best))

    def _made(self, numbers: Integers) -> _Shard:
        coarse = self.device.empty((len(numbers), self.coarse_width), np.uint16)
        rows = self.device.upload(self.units[self.order[numbers]])
        shard = _Shard(self.device.upload(numbers), rows, coarse)
        self._coarsen(shard)
        return shard

    def _coarsen(self, shard: _Shard) -> None:
        items = shard.count * self.device.lanes
        self.kernels.coarsen(items, shard.rows, self.width, self.coarse_width, shard.coarse)

    def _original_shards(self, start: int) -> Iterator[_Shard]:
        while start < self.original_count:
            if start < self.held.count:
                shard = self.held[start : min(start + SQUARE * self.most, self.original_count)]
            else:
                shard = self._made(
                    self.originals[start : min(start + self.most, self.original_count)]
                )
            yield shard
            start += shard.count

    def _meet(self, batch: _Shard, originals: _Shard, best: Array, original_of: Array) -> None:
        job = SimpleNamespace(
            a=batch.coarse,
            b=originals.coarse,
            a_count=batch.count,
            b_count=originals.count,
            width=self.coarse_width,
            least=self.least - _screen_margin(self.width),
            bits=self.space.view(np.uint64),
        )
        tiles = -(-batch.count // (2 * SQUARE)) * -(-originals.count // (2 * SQUARE))
        self.kernels.screen(tiles, job, block=128, grid=tiles)
        items = batch.count * self.device.lanes
        self.kernels.choose(items, batch, originals, job.bits, self.least, best, original_of)

    def _take(self, batch: _Shard, chosen: Integers, out: Array) -> Array:
        items, places = len(out) * self.device.lanes, self.device.upload(chosen)
        self.kernels.take_rows(items, batch.rows, self.width, places, out)
        return out

    def _settle(self, batch: _Shard, unmatched: Integers) -> Integers:
        """Those of `unmatched` that match no earlier original among them."""
        device, count = self.device, len(unmatched)
        rows = self._take(batch, unmatched, device.empty((count, self.width), np.float64))
        r = multiply(device, rows, rows, self.space)
        bits = device.empty((count, -(-count // 8)), np.uint8)
        self.kernels.links(bits.size, r, count, self.least, bits)
        links = device.download(bits)
        joined = np.zeros(links.shape[1], np.uint8)
        for item in np.flatnonzero(links.any(axis=1)).tolist():
            if not joined[item // 8] >> item % 8 & 1:
                joined |= links[item]
        return unmatched[np.unpackbits(joined, count=count, bitorder="little") == 0]

    def _store(self, batch: _Shard, fresh: Integers, first: int) -> None:
        places = slice(self.original_count, self.original_count + len(fresh))
        self.originals[places], self.original_count = first + fresh, places.stop
        if (held := self.held[places]).count:
            self.device.upload(self.originals[places][: held.count], held.numbers)
            self._take(batch, fresh, held.rows)
            self._coarsen(held)
