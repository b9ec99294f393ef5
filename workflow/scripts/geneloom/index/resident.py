"""An index's shards on the device, within a memory budget."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from geneloom.index.build import with_shards
from geneloom.index.compact import Index
from geneloom.index.packing import PackedLetters
from geneloom.index.shard import (
    FmIndex,
    Layout,
    LeanRanks,
    Text,
    lean_ranks,
    open_shard,
    shard_bytes,
)
from geneloom.kernels import Device

log = logging.getLogger(__name__)

# From the fastest to the smallest.
LAYOUTS = (
    *(Layout(thinning) for thinning in range(5)),
    *(Layout(thinning, lean=True) for thinning in (4, 5, 6)),
    Layout(4, lean=True, paged=True),
)
RECUT_BYTES_PER_BASE = 12  # the most that building or opening a shard takes


def layouts_for(device: Device) -> tuple[Layout, ...]:
    """On the CPU, paging was measured to be faster than the thinnest samples; on a GPU, slower."""
    return device.pick(gpu=LAYOUTS, cpu=(*LAYOUTS[:-2], LAYOUTS[-1]))


def index_bytes(device: Device, index: Index, layout: Layout, staying: int | None = None) -> int:
    """The peak when the ranks of `staying` shards, by default all, stay and the rest take turns."""
    sizes = [shard_bytes(device, stored, layout) for stored in index.shards]
    ranks, staying = [size.ranks for size in sizes], len(sizes) if staying is None else staying
    held = sum(size.rest for size in sizes) + sum(ranks[:staying])
    return held + max(ranks[staying:], default=0) + max((s.opening for s in sizes), default=0)


class ResidentIndex:
    """Iterating gives each shard in turn, on the device, using about `budget` bytes of it.

    It takes the fastest layout in which all shards fit. If none does, the BWT of some is copied to
    the GPU anew on every pass: drop each shard before asking for the next. If not even one fits,
    the index is first cut into smaller shards, so those given here need not be those of `index`.
    """

    def __init__(self, device: Device, index: Index, budget: int) -> None:
        largest = max(index.shards, key=lambda stored: stored.length, default=None)
        if largest and largest.sequences > 1:
            size = shard_bytes(device, largest, LAYOUTS[-1])
            if size.ranks + size.opening > budget:
                log.info("cutting the index into shards that fit the memory budget")
                shard_bases = max(budget // RECUT_BYTES_PER_BASE, int(index.lengths.max()), 1)
                letters = PackedLetters.of(device.host, index.letters, int(index.offsets[-1]))
                index = with_shards(device, index, letters, shard_bases)
        self._device, self._stored = device, index.shards
        fitting = (one for one in layouts_for(device) if index_bytes(device, index, one) <= budget)
        self.layout, staying = next(fitting, LAYOUTS[-1]), len(self)
        while (
            device.is_gpu and staying and index_bytes(device, index, self.layout, staying) > budget
        ):
            staying -= 1
        self.device_bytes = index_bytes(device, index, self.layout, staying)
        self.all_resident = staying == len(self)
        device.require(self.device_bytes, "the index")
        if not self.all_resident:
            needed = f"{-(-index_bytes(device, index, self.layout) // 10**6):,} MB"
            log.warning("the index needs %s to stay on the GPU, and is much slower without", needed)
        self._pinned = {n: device.mapped(index.shards[n].bwt) for n in range(staying, len(self))}
        self._shards = [self._open(index, number) for number in range(len(self))]

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, number: int) -> FmIndex:
        shard, device = self._shards[number], self._device
        if number in self._pinned:
            bwt = device.upload(self._stored[number].bwt)
            return replace(shard, lean=lean_ranks(device, bwt, shard.text.length, device.empty))
        return shard

    def __iter__(self) -> Iterator[FmIndex]:
        return map(self.__getitem__, range(len(self)))

    def texts(self) -> Iterator[Text]:
        return (shard.text for shard in self._shards)

    def _open(self, index: Index, number: int) -> FmIndex:
        shard = open_shard(self._device, index, index.shards[number], self.layout)
        return replace(shard, lean=LeanRanks()) if number in self._pinned else shard
