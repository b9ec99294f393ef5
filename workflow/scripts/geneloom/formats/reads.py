"""Samples' reads, as batches on the device."""

import queue
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from geneloom.formats.batches import SPARE_BYTES, Batcher, batch_of
from geneloom.formats.fastq import Rules
from geneloom.formats.faults import LONGEST_READ
from geneloom.formats.lanes import OpenLane, Pace
from geneloom.formats.records import Reads, Sample
from geneloom.kernels import Device, Hardware, Strings
from geneloom.kernels.cpu import Cpu
from geneloom.prepare.options import ReadOptions

Text = bytes | str
Item = tuple[int, Reads | None]

MOST_OPEN_SAMPLES = 8
# Text that all files together may inflate ahead; on a GPU it covers the time that opening takes.
GPU_AHEAD_BYTES = 1 << 30
CPU_AHEAD_BYTES = 64 << 20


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
    empty and none from two lanes. Reading starts with this call, so given a `Hardware` it overlaps
    the opening of the GPU. A read of more than `longest` bases is refused. Close what is returned.
    """
    host = device.host if isinstance(device, Hardware) else Cpu(device.threads)
    width = min(
        len(samples), at_once or MOST_OPEN_SAMPLES, MOST_OPEN_SAMPLES, -(-host.threads // 2)
    )
    rules = Rules(longest, options.phred64)
    return SampleStream(
        _Plan(device, host, rules, options.interleaved, batch_reads, width), samples
    )


@dataclass(frozen=True)
class _Plan:
    processor: Device | Hardware
    host: Device
    rules: Rules
    interleaved: bool | None
    batch_reads: int | None
    width: int  # samples that are read at once

    @property
    def device(self) -> Device:
        return self.processor.device if isinstance(self.processor, Hardware) else self.processor

    def pace(self, files: int) -> Pace:
        files *= self.width
        return Pace(max(1, self.host.threads // files), GPU_AHEAD_BYTES // files)


class _ClosedError(Exception):
    """Nobody wants the reads any more."""


class SampleStream:
    """A thread for each open sample parses its lanes and copies the batches to the device."""

    def __init__(self, plan: _Plan, samples: Sequence[Sample]) -> None:
        self._plan = plan
        self._waiting = deque(enumerate(samples))
        self._unfinished = len(samples)
        self._items: queue.SimpleQueue[Item | BaseException] = queue.SimpleQueue()
        self._vacancies = threading.Semaphore(plan.width + 1)
        self._lanes: set[OpenLane] = set()
        self._closed = False
        self._threads = [
            threading.Thread(target=self._work, daemon=True) for _ in range(plan.width)
        ]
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
        for lane in self._lanes.copy():
            lane.close()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        batcher = Batcher(self._plan.batch_reads, self._plan.width)
        try:
            with suppress(_ClosedError):
                while taken := self._next_sample():
                    number, sample = taken
                    for reads in chain(self._batches(sample, batcher), [None]):
                        self._vacancies.acquire()
                        self._check_wanted()
                        self._items.put((number, reads))
        except BaseException as error:
            self._items.put(error)

    def _next_sample(self) -> tuple[int, Sample] | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _check_wanted(self) -> None:
        if self._closed:
            raise _ClosedError

    def _batches(self, sample: Sample, batcher: Batcher) -> Iterator[Reads]:
        plan = self._plan
        for lane in sample.lanes:
            with closing(OpenLane(lane, plan.pace(2 if lane.second else 1))) as opened:
                self._lanes.add(opened)
                self._check_wanted()
                parser = opened.parser(plan.host, plan.rules, plan.interleaved)
                if not plan.device.is_gpu:
                    opened.stay_within(CPU_AHEAD_BYTES // plan.width)
                while not parser.ended:
                    if reads := batcher.next_batch(plan.device, parser):
                        yield reads
                self._lanes.discard(opened)
