"""Parsed reads, gathered into batches on the device."""

from collections.abc import Sequence

import numpy as np

from geneloom.formats.blocks import Block
from geneloom.formats.fastq import Output, ReadParser
from geneloom.formats.records import Reads
from geneloom.kernels import Array, Device

SPARE_BYTES = 64  # after a batch's text, so that kernels may load whole words
BYTES_PER_READ = 384  # a batch ends early if its reads average more
GPU_BATCH_READS = 1 << 19
CPU_BATCH_READS_PER_THREAD = 1 << 14
SHARE_OF_BUDGET = 0.15
STAGING_BYTES = 8 << 20


def batch_of(arrays: Sequence[Array], paired: bool) -> Reads:
    text, name_start, name_length, bases_start, quality_start, length = arrays
    return Reads(text, name_start, name_length, bases_start, quality_start, length, paired)


class Batcher:
    """Parses straight into a batch on the CPU, and through one pinned buffer on the GPU.

    Without `batch_reads`, the batches of `open_samples` batchers fit a share of the budget.
    """

    def __init__(self, batch_reads: int | None, open_samples: int) -> None:
        self._batch_reads, self._open_samples = batch_reads, open_samples
        self._staging: Block | None = None

    def _most_reads(self, device: Device) -> int:
        best = GPU_BATCH_READS if device.is_gpu else CPU_BATCH_READS_PER_THREAD * device.threads
        batches = 2 * self._open_samples + 2  # in the making, waiting and in use
        fitting = int(device.budget * SHARE_OF_BUDGET) // (batches * BYTES_PER_READ)
        return max(2, self._batch_reads or min(best, GPU_BATCH_READS, fitting))

    def next_batch(self, device: Device, parser: ReadParser) -> Reads:
        """Empty only if the parser has ended."""
        fragment_bytes = parser.rules.fragment_bytes
        # Allocated before the stream below begins, which waits for the memory's earlier users.
        text, places = _allocate(device, self._most_reads(device), fragment_bytes)
        room = len(text) - SPARE_BYTES
        if not device.is_gpu:
            reads, size = parser.fill(Output(text[:room], places))
            return batch_of([text[: size + SPARE_BYTES], *places[:, :reads]], parser.paired)

        if self._staging is None:
            self._staging = device.pinned(max(STAGING_BYTES, fragment_bytes))
        parsed = np.empty(places.shape, np.uint32)
        rows = [places[row] for row in range(len(parsed))]
        reads = size = 0
        with device.stream():
            while not parser.ended:
                more, added = parser.fill(Output(self._staging[: room - size], parsed, reads, size))
                if not more:
                    break
                device.upload(self._staging[:added], text[size : size + added])
                reads, size = reads + more, size + added
            columns = [
                device.upload(row[:reads], out[:reads])
                for row, out in zip(parsed, rows, strict=True)
            ]
        return batch_of([text[: size + SPARE_BYTES], *columns], parser.paired)


def _allocate(device: Device, most_reads: int, fragment_bytes: int) -> tuple[Array, Array]:
    """A batch's text and places, for fewer reads if memory is short."""
    while True:
        room = min(max(most_reads * BYTES_PER_READ, fragment_bytes), 1 << 31)
        try:
            places = device.empty((5, most_reads), np.uint32)
            return device.empty(room + SPARE_BYTES, np.uint8), places
        except MemoryError:
            if most_reads < 4:
                raise
            most_reads //= 2
