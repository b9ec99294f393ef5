"""Parts of a batch of reads."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from geneloom.formats.alignments import Alignments
from geneloom.formats.fastx.batches import SPARE_BYTES, batch_of
from geneloom.formats.records import ABSENT, Reads
from geneloom.kernels import Array, Device

log = logging.getLogger(__name__)

Result = TypeVar("Result")

RUN = 256  # as in selection.cu
READ_COLUMNS = ("name_start", "name_length", "bases_start", "quality_start", "length")


def slice_alignments(found: Alignments, start: int, stop: int) -> Alignments:
    firsts = {name: getattr(found, name) for name in ("first", "cigar_first", "changed_first")}
    part, ends = slice(start, stop), slice(start, stop + 1)
    sliced = {name: first[ends] for name, first in firsts.items() if first is not None}
    return replace(found, mapq=found.mapq[part], flags=found.flags[part], **sliced)


def select(device: Device, keep: Array, *columns: Array) -> list[Array]:
    """The entries of each column (uint32) for which `keep` (uint8) is 1."""
    rank = device.offsets(keep)
    count = int(rank[-1])
    kept = [device.empty(count, np.uint32) for _ in columns]
    for column, out in zip(columns, kept, strict=True):
        device.load("reads/selection.cu").compact(len(keep), column, rank, out)
    return kept


def select_reads(device: Device, keep: Array, reads: Reads) -> Reads:
    """They get a text of their own, so that a few reads do not keep a whole batch's alive."""
    kernels = device.load("reads/selection.cu")
    names = [name for name in (*READ_COLUMNS, "marks") if getattr(reads, name) is not None]
    columns = select(device, keep, *(getattr(reads, name) for name in names))
    kept = replace(reads, **dict(zip(names, columns, strict=True)))
    sizes = device.empty(len(kept), np.uint32)
    kernels.measure_text(len(kept), kept, sizes)
    starts = device.offsets(sizes)
    text = device.zeros(int(starts[-1]) + SPARE_BYTES, np.uint8)
    kernels.move_text(len(kept), kept, starts, text)
    return replace(kept, text=text)


class Fate:
    """How many fragments came in, and how many still have a base after each of `steps`."""

    def __init__(self, device: Device, steps: Sequence[str]) -> None:
        self._device, self._steps, self._input = device, steps, 0
        self._left = device.zeros(len(steps), np.uint64)

    def add(self, after_steps: Sequence[Reads], mates: int) -> None:
        """`mates` reads are one fragment. The first step keeps even the reads that it empties."""
        given = after_steps[0]
        self._input += len(given) // mates
        if mates == 1 and given.marks is not None:
            self._input -= int(np.count_nonzero(self._device.download(given.marks) & ABSENT))
        for step, reads in enumerate(after_steps):
            self._device.load("reads/selection.cu").count_left(
                -(-len(reads) // RUN), reads.length, len(reads), mates, self._left[step:]
            )

    def totals(self) -> dict[str, int]:
        left = self._device.download(self._left).tolist()
        return {"input": self._input, **dict(zip(self._steps, left, strict=True))}


class Retrier:
    """Works through batches in parts, which shrink for good whenever memory runs out.

    `release` frees what it can before each new try.
    """

    def __init__(self, release: Callable[[], object]) -> None:
        self._release = release
        self._most = 2**32

    def parts(self, count: int, work: Callable[[int, int], Result]) -> Iterator[Result]:
        """Cover `count` reads, never parting mates. A `work` that fails must have had no effect."""
        start = 0
        while start < count:
            size = min(self._most, count - start)
            try:
                result = work(start, start + size)
            except MemoryError:
                if size <= 2:
                    raise
                self._most = (size + 2) // 4 * 2
                log.info("out of memory: trying again with %s reads at a time", f"{self._most:,}")
                self._release()
            else:
                start += size
                yield result


def join_reads(device: Device, batches: Sequence[Reads]) -> Reads:
    """Small batches of one lane as one, by way of the host. Their marks are left out."""
    if len(batches) == 1:
        return batches[0]
    texts, columns, size = [], [], 0
    for reads in batches:
        own = select_reads(device, device.upload(np.ones(len(reads), np.uint8)), reads)
        places = np.array([device.download(getattr(own, name)) for name in READ_COLUMNS])
        places[[name.endswith("start") for name in READ_COLUMNS]] += size
        texts.append(device.download(own.text))
        columns.append(places)
        size += len(own.text)
    text, rows = np.concatenate(texts), np.concatenate(columns, axis=1)
    return batch_of(device.upload(text), [*map(device.upload, rows)], batches[0].paired)
