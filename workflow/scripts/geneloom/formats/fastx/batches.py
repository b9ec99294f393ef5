"""Parsed reads, gathered into batches on the device."""

from collections.abc import Iterator, Sequence

import numpy as np

from geneloom.formats.fastx.ahead import Block
from geneloom.formats.fastx.fastq import MARKS, PLACES, STARTS, Piece
from geneloom.formats.records import Reads
from geneloom.kernels import Array, Device

SPARE_BYTES = 64  # after a batch's text, so that kernels may load whole words
BYTES_PER_READ = 352  # a batch ends early if its reads average more
MOST_READS, READS_PER_CPU_THREAD = 1 << 20, 1 << 14  # twice as many on a GPU with several samples
SHARE_OF_BUDGET = 0.15
STAGING_BYTES = 8 << 20


def batch_of(text: Array, rows: Sequence[Array], paired: bool) -> Reads:
    """`rows` are those of a piece, with or without the marks."""
    name_start, name_length, bases_start, quality_start, length, *marks = rows
    return Reads(text, name_start, name_length, bases_start, quality_start, length, paired, *marks)


class Batcher:
    """Copies pieces to the device, through one pinned buffer if it is a GPU.

    Without `batch_reads`, the batches of `open_samples` batchers fit a share of `budget`, which is
    the device's by default.
    """

    def __init__(
        self, device: Device, batch_reads: int | None, open_samples: int, budget: int | None = None
    ) -> None:
        self.budget = budget or device.budget
        # Large batches wait less for the GPU, but a lone sample's steps overlap only across them.
        best = device.pick(
            gpu=MOST_READS * min(open_samples, 2),
            cpu=min(MOST_READS, READS_PER_CPU_THREAD * device.threads),
        )
        batches = 3 * open_samples + 2  # in the making, just made, waiting and in use
        fitting = int(self.budget * SHARE_OF_BUDGET) // (batches * BYTES_PER_READ)
        self.most_reads = max(2, batch_reads or min(best, fitting))
        self.room = min(self.most_reads * BYTES_PER_READ, 1 << 31)
        self.device, self.open_samples = device, open_samples
        self.staging = device.pinned(STAGING_BYTES) if device.is_gpu else None

    def batches(self, pieces: Iterator[Piece]) -> Iterator[Reads]:
        """The pieces of one lane, in batches that are as full as may be."""
        piece = next(pieces, None)
        while piece:
            first_fragment, _ = piece.split(1 + piece.paired, len(piece.text))
            text, columns = self.allocate(len(first_fragment.text))
            places = np.empty(columns.shape, np.uint32)
            paired, reads, size = piece.paired, 0, 0
            with self.device.stream():
                while piece:
                    part, rest = piece.split(
                        places.shape[1] - reads, len(text) - SPARE_BYTES - size
                    )
                    self._copy(part.text, text[size:])
                    places[:, reads : reads + len(part)] = part.places
                    places[STARTS, reads : reads + len(part)] += size
                    reads, size = reads + len(part), size + len(part.text)
                    piece = rest or next(pieces, None)
                    if rest:
                        break
                used = PLACES if places[MARKS, :reads].any() else MARKS
                rows = [columns[row, :reads] for row in range(used)]
                for row, out in zip(places[:used], rows, strict=True):
                    self._copy(row[:reads].view(np.uint8), out.view(np.uint8))
            yield batch_of(text[: size + SPARE_BYTES], rows, paired)

    def allocate(self, least_bytes: int = 0) -> tuple[Array, Array]:
        """A batch's text and places, for fewer reads if memory is short.

        Call it before a stream begins, since that waits for the memory's earlier users.
        """
        most_reads = self.most_reads
        while True:
            room = max(min(most_reads * BYTES_PER_READ, self.room), least_bytes)
            try:
                columns = self.device.empty((PLACES, most_reads), np.uint32)
                return self.device.empty(room + SPARE_BYTES, np.uint8), columns
            except MemoryError:
                if most_reads < 4:
                    raise
                most_reads //= 2

    def _copy(self, source: Block, out: Array) -> None:
        for start in range(0, len(source), STAGING_BYTES):
            part = source[start : start + STAGING_BYTES]
            if self.staging is not None:
                self.staging[: len(part)] = part
                part = self.staging[: len(part)]
            self.device.upload(part, out[start : start + len(part)])
