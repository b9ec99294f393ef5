"""Samples' reads, as batches on the device."""

import queue
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, repeat
from typing import Self

import numpy as np

from geneloom.formats.ahead import Buffers, ReadAhead
from geneloom.formats.batches import SPARE_BYTES, Batcher, batch_of
from geneloom.formats.fastq import Piece, Rules
from geneloom.formats.faults import LONGEST_READ
from geneloom.formats.lanes import LaneReader
from geneloom.formats.records import Reads, Sample
from geneloom.kernels import Device, Hardware, Strings
from geneloom.kernels.cpu import Cpu
from geneloom.prepare.options import ReadOptions

Text = bytes | str
Item = tuple[int, Reads | None]

MOST_OPEN_SAMPLES = 8
# Reads parsed ahead of the device, in all and for one sample: enough for the time a GPU takes to
# open, if the host has the memory.
AHEAD_BYTES, SAMPLE_AHEAD_BYTES = 3 << 30, 1 << 30
CPU_AHEAD_BYTES = 32 << 20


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
    return batch_of([device.upload(array) for array in (fields.data, *columns)], paired)


def stream_samples(
    device: Device | Hardware,
    samples: Sequence[Sample],
    options: ReadOptions,
    batch_reads: int | None = None,
    *,
    at_once: int | None = None,
    longest: int = LONGEST_READ,
) -> "SampleStream":
    """Yield (sample number, batch), and (sample number, None) after a sample's last batch.

    Up to `at_once` samples are open at a time, and each one's batches come in file order, none
    empty or partly paired. Reading starts with this call, so given a `Hardware` it overlaps
    the opening of the GPU. A read of more than `longest` bases is refused. Close what is returned.
    """
    host = device.host if isinstance(device, Hardware) else Cpu(device.threads)
    width = min(
        len(samples), at_once or MOST_OPEN_SAMPLES, MOST_OPEN_SAMPLES, -(-host.threads // 2)
    )
    reader = LaneReader(host, Rules(longest, options.phred64), options.interleaved)
    return SampleStream(device, reader, samples, width, batch_reads)


class SampleStream:
    """Each of `width` samples has threads that inflate, one that parses and one that copies."""

    def __init__(
        self,
        processor: Device | Hardware,
        reader: LaneReader,
        samples: Sequence[Sample],
        width: int,
        batch_reads: int | None,
    ) -> None:
        self._processor, self._reader = processor, reader
        self._width, self._batch_reads = width, batch_reads
        self._waiting = deque(enumerate(samples))
        self._unparsed = set(range(len(samples)))
        self._unfinished = len(samples)
        self._items: queue.SimpleQueue[Item | BaseException] = queue.SimpleQueue()
        self._vacancies = threading.Semaphore(width + 1)
        self._open: dict[int, ReadAhead[Piece]] = {}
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
        for pieces in self._open.copy().values():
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
        host, buffers, batcher = self._reader.host, self._reader.buffers(), None
        ahead_bytes = min(SAMPLE_AHEAD_BYTES, min(AHEAD_BYTES, host.budget // 4) // self._width)
        while not self._closed:
            try:
                number, sample = self._waiting.popleft()
            except IndexError:
                return
            with closing(ReadAhead(self._pieces(number, sample, buffers), ahead_bytes)) as pieces:
                self._open[number] = pieces
                if self._closed:
                    return
                processor = self._processor
                device = processor.device if isinstance(processor, Hardware) else processor
                if not device.is_gpu:
                    ahead_bytes = pieces.most_bytes = min(ahead_bytes, CPU_AHEAD_BYTES)
                batcher = batcher or Batcher(device, self._batch_reads, self._width)
                yield from zip(repeat(number), batcher.batches(pieces))
                del self._open[number]
            yield number, None

    def _pieces(
        self, number: int, sample: Sample, buffers: Buffers
    ) -> Generator[Piece, None, None]:
        for lane in sample.lanes:
            threads = self._reader.host.threads // min(self._width, len(self._unparsed))
            yield from self._reader.pieces(lane, threads, buffers)
        self._unparsed.discard(number)
