"""The pairs of genomes that share enough 21-mers to be worth comparing."""

from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from geneloom.genomes.sketch import DeviceSketches
from geneloom.kernels import Device, Integers
from geneloom.kernels.sort import sort_pairs

MARKER_BASES = 21
SEEDS_PER_MARKER = 8
MARKERS_PER_BUCKET = 4
BYTES_PER_MARKER = 20  # while they are sorted
MOST_CELLS = 1 << 26


class Screen:
    """An index of the markers of `genomes`.

    It passes pairs that may reach `ani` over `fraction` of the smaller genome.
    """

    def __init__(
        self, device: Device, genomes: DeviceSketches, ani: float, fraction: float
    ) -> None:
        self._device, self._kernels = device, device.load("genomes/screen.cu")
        self._shared_per_seed = fraction * ani**MARKER_BASES / SEEDS_PER_MARKER
        self._least = device.upload(self._least_shared(genomes.on_host.counts))
        count = len(genomes.on_host)
        counts = device.empty(count, np.int64)
        self._kernels.list_markers(count * device.lanes, genomes, counts, None, None, None)
        firsts = device.offsets(counts)
        size = int(firsts[-1])
        device.require(BYTES_PER_MARKER * size, f"an index of {count:,} genomes")
        markers, owners = device.empty(size, np.uint32), device.empty(size, np.uint32)
        self._kernels.list_markers(count * device.lanes, genomes, counts, firsts, markers, owners)
        markers, owners = sort_pairs(device, markers, owners)
        bits = max((size // MARKERS_PER_BUCKET).bit_length() - 1, 1)
        self._index = SimpleNamespace(
            markers=markers,
            owners=owners,
            buckets=device.empty(2**bits + 1, np.int64),
            size=size,
            shift=32 - bits,
            genomes=count,
        )
        self._kernels.find_buckets(2**bits + 1, self._index)

    def candidates(self, sketches: DeviceSketches, genomes: Integers) -> list[Integers]:
        """For each of these `genomes` of `sketches`, those of the index that pass, rising."""
        cells = min(MOST_CELLS, self._device.budget // 64)
        step = max(cells // self._index.genomes, 1)
        parts = (genomes[first : first + step] for first in range(0, len(genomes), step))
        return [row for part in parts for row in self._candidates(sketches, part)]

    def _candidates(self, sketches: DeviceSketches, genomes: Integers) -> list[Integers]:
        device, rows, width = self._device, len(genomes), self._index.genomes
        shared, parts = device.zeros(rows * width, np.uint32), device.pick(gpu=4096, cpu=1)
        self._kernels.count_shared(
            rows * parts, sketches, device.upload(genomes), parts, self._index, shared
        )
        least = device.upload(self._least_shared(sketches.on_host.counts[genomes]))
        counts = device.empty(rows, np.int64)
        common = (rows * device.lanes, shared, least, self._least, width, counts)
        self._kernels.list_passing(*common, None, None)
        firsts = device.offsets(counts)
        bounds = device.download(firsts)
        columns = device.empty(int(bounds[-1]), np.int64)
        self._kernels.list_passing(*common, firsts, columns)
        return np.split(device.download(columns), bounds[1:-1])

    def _least_shared(self, seeds: Integers) -> NDArray[np.uint32]:
        """Well under what is expected at the limits, since both it and the ANI are estimates."""
        expected = self._shared_per_seed * seeds
        return (0.8 * expected - 3 * np.sqrt(expected)).clip(1).astype(np.uint32)
