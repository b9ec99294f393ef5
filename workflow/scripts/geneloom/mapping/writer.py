"""SAM and BAM files, downloaded, compressed and written while the device works on."""

import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from geneloom.formats import bam_blocks
from geneloom.formats.alignments import Alignments
from geneloom.formats.records import Reads
from geneloom.formats.sam import SamEncoder
from geneloom.index.stored import Index
from geneloom.kernels import Array, Device
from geneloom.mapping.destinations import is_bam, open_sorted, open_unsorted
from geneloom.mapping.options import SamOptions

PIECE_BYTES = 32 * bam_blocks.BLOCK_BYTES
MOST_WAITING_BYTES = 256 << 20  # on the device, and at most a sixteenth of its budget


class Writers:
    """A job's files, with the threads that they share: many that compress, and one that writes.

    A file that is not finished when the `with` block ends is deleted.
    """

    def __init__(self, device: Device, index: Index, options: SamOptions) -> None:
        self.device, self._index, self._options = device, index, options
        self._encoders: dict[bool, SamEncoder] = {}
        self._files = ExitStack()
        self._packing, self._writing = ThreadPoolExecutor(device.threads), ThreadPoolExecutor(1)
        self._own = threading.local()
        self._waiting: deque[Future[int]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._writing.shutdown(cancel_futures=True)
        self._packing.shutdown(cancel_futures=True)
        self._files.__exit__(*failure)

    def open(self, path: Path, sample: str) -> "Writer":
        index, options = self._index, self._options
        binary = is_bam(path) or options.sort
        if binary not in self._encoders:
            encoder = SamEncoder(self.device, index.ids, index.lengths, binary, options.eqx)
            self._encoders[binary] = encoder
        destination = self._files.enter_context(ExitStack())
        file = destination.enter_context(
            open_sorted(path, int(index.lengths.max(initial=0)), self.device.threads)
            if options.sort
            else open_unsorted(path)
        )
        writer = Writer(self, self._encoders[binary], sample, file, destination)
        writer.start(self._encoders[binary].header(sample, options.platform))
        return writer

    def submit(self, file: BinaryIO, head: bytes, body: Array, compress: bool) -> None:
        """Write `head` and then `body`, which is on the device: PIECE_BYTES at most in all."""
        packed = self._packing.submit(self._pack, head, body, compress)
        self._waiting.append(self._writing.submit(lambda: file.write(packed.result())))
        self.drain(min(MOST_WAITING_BYTES, self.device.budget // 16) // PIECE_BYTES)

    def drain(self, leave: int = 0) -> None:
        while len(self._waiting) > leave:
            self._waiting.popleft().result()

    def _pack(self, head: bytes, body: Array, compress: bool) -> bytes:
        if not hasattr(self._own, "buffer"):
            self._own.buffer = self.device.pinned(PIECE_BYTES)
        text = self._own.buffer[: len(head) + len(body)]
        text[: len(head)] = np.frombuffer(head, np.uint8)
        if len(body):
            self.device.download(body, text[len(head) :])
        return bam_blocks.compress(text.data) if compress else text.tobytes()


class Writer:
    """One file. It is cut into pieces by size alone, so batches leave no trace in its bytes."""

    def __init__(
        self, pool: Writers, encoder: SamEncoder, sample: str, file: BinaryIO, closer: ExitStack
    ) -> None:
        self._pool, self._encoder, self._sample = pool, encoder, sample
        self._file, self._closer = file, closer
        self._rest = b""  # the start of the next piece

    def start(self, header: bytes) -> None:
        *pieces, self._rest = (
            header[at : at + PIECE_BYTES] for at in range(0, len(header) + 1, PIECE_BYTES)
        )
        for piece in pieces:
            self._submit(piece, ())

    def encode(self, reads: Reads, kept_length: Array, found: Alignments) -> Array:
        return self._encoder.records(self._sample, reads, kept_length, found)

    def write(self, text: Array) -> None:
        """Append what `encode` returned."""
        self._pool.device.synchronize()
        while len(text) >= (size := PIECE_BYTES - len(self._rest)):
            self._submit(self._rest, text[:size])
            self._rest, text = b"", text[size:]
        self._rest += self._pool.device.download(text).tobytes()

    def finish(self) -> None:
        self._submit(self._rest, ())
        self._pool.drain()
        self._file.write(bam_blocks.END_OF_FILE if self._encoder.binary else b"")
        self._file.flush()
        self._closer.close()

    def _submit(self, head: bytes, body: Array) -> None:
        self._pool.submit(self._file, head, body, self._encoder.binary)
