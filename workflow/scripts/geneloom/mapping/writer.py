"""SAM and BAM files, downloaded and written while the device works on."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.alignments import Alignments
from geneloom.formats.records import Reads
from geneloom.formats.sam import bam_blocks
from geneloom.formats.sam.bam_index import BamIndex, index_ending
from geneloom.formats.sam.encode import SamEncoder
from geneloom.formats.sam.sorting import Sorter, sorted_run
from geneloom.index.compact import Index
from geneloom.kernels import Array, Device, Integers
from geneloom.mapping.destinations import is_bam, open_destination
from geneloom.mapping.options import SamOptions

STAGING_BYTES = 8 << 20

Commit = Callable[[], None]


class Writers:
    """A job's files, and the thread that writes them. Each may sort in `sorting_bytes`.

    A file that is not finished when the `with` block ends is deleted.
    """

    def __init__(
        self, device: Device, index: Index, options: SamOptions, sorting_bytes: int
    ) -> None:
        self.device, self._index, self._options = device, index, options
        self._sorting_bytes = sorting_bytes
        self._encoders: dict[bool, SamEncoder] = {}
        self._files = ExitStack()
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._files.__exit__(*failure)

    def open(self, path: Path, sample: str) -> "Writer":
        device, index, options, binary = self.device, self._index, self._options, is_bam(path)
        if binary not in self._encoders:
            encoder = SamEncoder(device, index.ids, index.lengths, binary, options.eqx)
            self._encoders.setdefault(binary, encoder)  # another thread may have been quicker
        encoder, closer = self._encoders[binary], self._files.enter_context(ExitStack())
        ending = index_ending(index.lengths) if binary and options.sort else None
        file, index_path = closer.enter_context(open_destination(path, ending))
        stream = _Stream(self, file, binary)
        stream.write_whole(encoder.header(sample, options.platform, options.sort))
        if not options.sort:
            return Writer(encoder, sample, stream, closer)
        sorter = Sorter(device, self._sorting_bytes, Path(file.name).parent, self._save)
        closer.callback(sorter.close)
        indexing = (BamIndex(device, index.lengths), index_path) if index_path else None
        return SortingWriter(encoder, sample, stream, closer, sorter, indexing)

    def submit(self, file: IO[bytes], ready: Array) -> Future[None]:
        self.device.synchronize()
        return self._thread.submit(self._write, file, ready)

    def _save(self, file: IO[bytes], ready: Array) -> None:
        self.submit(file, ready).result()

    @cached_property
    def _staging(self) -> NDArray[np.uint8]:
        return self.device.pinned(STAGING_BYTES)

    def _write(self, file: IO[bytes], ready: Array) -> None:
        if not self.device.is_gpu:
            file.write(ready.data)
            return
        with self.device.stream():
            for start in range(0, len(ready), STAGING_BYTES):
                piece = ready[start : start + STAGING_BYTES]
                file.write(self.device.download(piece, self._staging[: len(piece)]).data)


@dataclass(frozen=True)
class _Packed:
    ready: Array  # on the device
    rest: bytes = b""  # the start of BAM's next block
    block_sizes: Integers | None = None


class _Stream:
    """The bytes of one file. BAM's blocks are cut by size alone, so batches leave no trace."""

    def __init__(self, job: Writers, file: IO[bytes], binary: bool) -> None:
        self.device, self._job, self._file, self._binary = job.device, job, file, binary
        self.rest = b""  # what the next text must start with
        self._block_sizes: list[Integers] = []  # the header's, and then the records'
        self._writing: Future[None] | None = None

    def pack(self, text: Array) -> _Packed:
        """Nothing changes until the result is given to `write`."""
        if not self._binary:
            return _Packed(text)
        end = len(text) - len(text) % bam_blocks.BLOCK_BYTES
        return self._compressed(text[:end], self.device.download(text[end:]).tobytes())

    def write(self, packed: _Packed) -> None:
        self.drain()
        self._writing = self._job.submit(self._file, packed.ready)
        self.rest = packed.rest
        if packed.block_sizes is not None:
            self._block_sizes.append(packed.block_sizes)

    def append(self, text: Array) -> None:
        """Write a text that does not start with `rest`."""
        if rest := self.rest:
            whole = self.device.empty(len(rest) + len(text), np.uint8)
            self.device.upload(np.frombuffer(rest, np.uint8), whole[: len(rest)])
            whole[len(rest) :] = text
            text = whole
        self.write(self.pack(text))

    def drain(self) -> None:
        if self._writing:
            self._writing.result()

    def finish(self) -> None:
        self.write_whole(self.rest)
        self.drain()
        self._file.write(bam_blocks.END_OF_FILE if self._binary else b"")
        self._file.flush()

    def block_starts(self) -> Integers:
        """Where each block of records starts in the file, and then where the last one ends."""
        header, *records = self._block_sizes
        return np.concatenate([[header.sum()], *records]).cumsum()

    def write_whole(self, text: bytes) -> None:
        """In blocks of its own."""
        ready = self.device.upload(np.frombuffer(text, np.uint8))
        self.write(self._compressed(ready) if self._binary else _Packed(ready))

    def _compressed(self, text: Array, rest: bytes = b"") -> _Packed:
        blocks = bam_blocks.compress(self.device, text)
        return _Packed(blocks.data, rest, np.diff(self.device.download(blocks.offsets)))


@dataclass(frozen=True)
class Writer:
    """One sample's records, in the order of its reads."""

    encoder: SamEncoder
    sample: str
    stream: _Stream
    closer: ExitStack

    def prepare(self, reads: Reads, kept_length: Array, found: Alignments) -> Commit:
        """Encode the next reads. Nothing changes until the result is called."""
        records = self.encoder.records(self.sample, reads, kept_length, found, self.stream.rest)
        return partial(self.stream.write, self.stream.pack(records.data))

    def drain(self) -> None:
        self.stream.drain()

    def finish(self) -> None:
        self.stream.finish()
        self.closer.close()


@dataclass(frozen=True)
class SortingWriter(Writer):
    """One sample's records, by position. They are written when the sample ends."""

    sorter: Sorter
    indexing: tuple[BamIndex, Path] | None

    def prepare(self, reads: Reads, kept_length: Array, found: Alignments) -> Commit:
        records = self.encoder.records(self.sample, reads, kept_length, found)
        keys = self.encoder.sort_keys(reads, found)
        return partial(self.sorter.add, sorted_run(self.stream.device, keys, records))

    def finish(self) -> None:
        for piece in self.sorter.pieces():
            if self.indexing:
                self.indexing[0].add(piece)
            self.stream.append(piece.records.data)
        self.stream.finish()
        if self.indexing:
            index, path = self.indexing
            path.write_bytes(index.text(self.stream.block_starts()))
        self.closer.close()
