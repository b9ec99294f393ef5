"""An index's shards on the device, within a memory budget."""

from collections.abc import Iterator

from geneloom.index.shard import Shard, device_bytes, open_shard
from geneloom.index.stored import Index
from geneloom.kernels import Device

MOST_THINNING = 4


class ResidentIndex:
    """Iterating gives each shard in turn, on the device, using at most `budget` bytes of it.

    Tables are thinned until all shards fit. If they never do, some stay and the rest are brought
    anew on every pass: drop each before asking for the next.
    """

    def __init__(self, device: Device, index: Index, budget: int) -> None:
        self._device, self._index = device, index
        for self._thinning in range(MOST_THINNING + 1):
            sizes = [device_bytes(stored, self._thinning) for stored in index.shards]
            if sum(sizes) <= budget:
                break
        staying = len(sizes)
        while staying and sum(sizes[:staying]) + max(sizes[staying:], default=0) > budget:
            staying -= 1
        self.device_bytes = sum(sizes[:staying]) + max(sizes[staying:], default=0)
        self.all_resident = staying == len(sizes)
        device.require(self.device_bytes, "the index's largest shard")
        self._staying = [self._open(number) for number in range(staying)]

    def __len__(self) -> int:
        return len(self._index.shards)

    def __getitem__(self, number: int) -> Shard:
        return self._staying[number] if number < len(self._staying) else self._open(number)

    def __iter__(self) -> Iterator[Shard]:
        return map(self.__getitem__, range(len(self)))

    def _open(self, number: int) -> Shard:
        return open_shard(self._device, self._index, self._index.shards[number], self._thinning)
