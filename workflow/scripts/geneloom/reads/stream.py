"""Samples' reads, as batches on the device."""

import logging
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from geneloom.formats.fastx.ahead import Buffers, ReadAhead
from geneloom.formats.fastx.batches import SPARE_BYTES, Batcher, batch_of
from geneloom.formats.fastx.fastq import Piece, Rules
from geneloom.formats.fastx.faults import LONGEST_READ
from geneloom.formats.fastx.gpu_fastq import gpu_batches
from geneloom.formats.fastx.gpu_inflate import UnusualError
from geneloom.formats.fastx.interleaving import LateMatesError
from geneloom.formats.fastx.lanes import LaneReader, lane_files
from geneloom.formats.records import FAILED, Lane, Reads, Sample
from geneloom.kernels import Device, Hardware, Strings
from geneloom.kernels.cpu import Cpu
from geneloom.reads.options import ReadOptions

log = logging.getLogger(__name__)

Text = bytes | str
Item = tuple[int, Reads | None]

MOST_OPEN_SAMPLES = 8
# Reads parsed ahead of the device, in all and for one lane, while a GPU opens.
AHEAD_BYTES, LANE_AHEAD_BYTES = 1 << 30, 512 << 20
CPU_AHEAD_BYTES = 32 << 20
FAILED_WARNING = (
    "%s reads of %s failed the instrument's filter, and are not counted. To count "
    "them, give --keep-failed (in a run, --set reads.keep_failed=true)"
)


def reads_of(
    device: Device, records: Iterable[tuple[Text, Text, Text]], paired: bool = False
) -> Reads:
    """A batch of (name, bases, qualities), taken as they are."""
    fields = Strings.of([*chain.from_iterable(records), bytes(SPARE_BYTES)])
    starts, lengths = (
        column.astype(np.uint32).reshape(-1, 3).T
        for column in (fields.offsets[:-2], fields.lengths[:-1])
    )
    columns = (starts[0], lengths[0], starts[1], starts[2], lengths[1])
    return batch_of(device.upload(fields.data), [*map(device.upload, columns)], paired)


def stream_samples(
    device: Device | Hardware,
    samples: Sequence[Sample],
    options: ReadOptions,
    batch_reads: int | None = None,
    *,
    at_once: int | None = None,
    longest: int = LONGEST_READ,
    budget: int | None = None,
) -> "SampleStream":
    """Yield (sample number, batch), and (sample number, None) after a sample's last batch.

    Up to `at_once` samples are open at a time, and each one's batches come in file order, none
    empty or from two lanes. Reading starts with this call, so given a `Hardware` it overlaps
    the opening of the GPU. A read of more than `longest` bases is refused. Batches take a
    share of `budget`, by default the device's. Close what is returned.
    """
    host = device.host if isinstance(device, Hardware) else Cpu(device.threads)
    width = min(
        len(samples), at_once or MOST_OPEN_SAMPLES, MOST_OPEN_SAMPLES, -(-host.threads // 2)
    )
    reader = LaneReader(host, Rules(longest), options.interleaved, options.phred64, width)
    new_batcher = partial(Batcher, batch_reads=batch_reads, open_samples=width, budget=budget)
    return SampleStream(device, reader, samples, width, new_batcher, options.keep_failed)


def again_if_mates_come_late(
    work: Callable[[Sequence[Sample]], None], samples: Sequence[Sample], *, repeatable: bool = True
) -> None:
    """Call `work`, which streams `samples`, and start it over whenever a file turns out to be
    interleaved. That takes `repeatable` work, and no pipe among the files."""
    while True:
        try:
            return work(samples)
        except LateMatesError as error:
            paths = (path for s in samples for lane in s.lanes for path in lane_files(lane))
            if not (repeatable and all(path.is_file() for path in paths)):
                raise
            log.warning("%s has pairs after single reads, so it is read anew", error.path)
            samples = [_with_interleaved(sample, error.path) for sample in samples]


def _with_interleaved(sample: Sample, path: Path) -> Sample:
    lanes = (replace(x, interleaved=True) if x.first == path else x for x in sample.lanes)
    return replace(sample, lanes=tuple(lanes))


class SampleStream:
    """A thread for each of `width` samples brings its batches to the device."""

    def __init__(
        self,
        processor: Device | Hardware,
        reader: LaneReader,
        samples: Sequence[Sample],
        width: int,
        new_batcher: Callable[[Device], Batcher],
        keep_failed: bool,
    ) -> None:
        self._processor, self._reader = processor, reader
        self._width, self._new_batcher, self._keep_failed = width, new_batcher, keep_failed
        self._waiting = deque(enumerate(samples))
        self._unfinished = len(samples)
        self._items: queue.SimpleQueue[Item | BaseException] = queue.SimpleQueue()
        self._vacancies = threading.Semaphore(width + 1)
        self._open: set[ReadAhead[Piece]] = set()
        self._closed = False
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(width)]
        for thread in self._threads:
            thread.start()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        if self._closed or not self._unfinished:
            raise StopIteration
        item = self._items.get()
        if isinstance(item, BaseException):
            self.close()
            raise item
        self._vacancies.release()
        self._unfinished -= item[1] is None
        return item

    def close(self) -> None:
        self._closed = True
        self._items.put(StopIteration())
        self._vacancies.release(len(self._threads) + 1)
        for pieces in self._open.copy():
            pieces.close()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        try:
            for item in self._one_sample_after_another():
                self._vacancies.acquire()
                if self._closed:
                    break
                self._items.put(item)
        except BaseException as error:
            self._items.put(error)

    def _one_sample_after_another(self) -> Iterator[Item]:
        buffers = self._reader.buffers()

        @cache
        def batcher() -> Batcher:
            """Waits for the GPU to open."""
            processor = self._processor
            device = processor.device if isinstance(processor, Hardware) else processor
            return self._new_batcher(device)

        while not self._closed:
            try:
                number, sample = self._waiting.popleft()
            except IndexError:
                return
            for lane in sample.lanes:
                failed = 0
                for reads in self._batches(lane, batcher, buffers):
                    if reads.marks is not None:
                        marks = batcher().device.download(reads.marks)
                        failed += int(np.count_nonzero(marks & FAILED))
                    yield number, reads
                if failed and not self._keep_failed:
                    log.warning(FAILED_WARNING, f"{failed:,}", lane.first)
            yield number, None

    def _batches(
        self, lane: Lane, batcher: Callable[[], Batcher], buffers: Buffers
    ) -> Iterator[Reads]:
        """From the GPU's reader for as long as that can go on, and then from the host's."""
        reader, given = self._reader, 0
        usual = reader.rules_for_gpu(lane, buffers)
        if usual and batcher().device.is_gpu:
            with suppress(UnusualError):
                for reads in gpu_batches(batcher(), lane_files(lane), *usual):
                    given += len(reads)
                    yield reads
                return
            log.info("reading %s on the host, which is slower", lane.first)
        ahead = min(LANE_AHEAD_BYTES, min(AHEAD_BYTES, reader.host.budget // 4) // self._width)
        with closing(ReadAhead(reader.pieces(lane, buffers, given), ahead)) as pieces:
            self._open.add(pieces)
            if not self._closed:
                if not batcher().device.is_gpu:
                    pieces.most_bytes = min(ahead, CPU_AHEAD_BYTES)
                yield from batcher().batches(pieces)
            self._open.discard(pieces)
