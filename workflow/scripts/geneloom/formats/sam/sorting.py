"""Records in the order of their keys, within a budget: an external merge sort on the device.

Each batch is sorted into a run. Runs stay on the device while they fit, and are otherwise merged
into one longer run on disk. Records with equal keys keep the order in which they came, so the
result depends on neither the batches nor the budget.
"""

import mmap
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Array, Device, Integers, Strings
from geneloom.kernels.sort import sort_pairs

PIECES_OF_SCRATCH = 5  # a piece is held joined, sorted, in blocks, and twice compressed
# A GPU compresses a block with one thread, so it needs thousands of blocks at once.
GPU_PIECE_BYTES, PIECE_BYTES_PER_CPU_THREAD = 512 << 20, 4 << 20

Save = Callable[[IO[bytes], Array], object]  # appends bytes of the device to a file


class Sorted(NamedTuple):
    """On the device."""

    keys: Array
    records: Strings


@dataclass(frozen=True)
class Run:
    """Sorted records. Their keys and offsets are on the host; `data` may be on the device."""

    keys: NDArray[np.uint64]
    offsets: Integers
    data: Array


def sorted_run(device: Device, keys: Array, records: Strings) -> Run:
    keys, records = _sort(device, keys, records)
    return Run(device.download(keys), device.download(records.offsets), records.data)


class Sorter:
    """Takes up to `room` bytes of the device, and keeps the rest in nameless files in `folder`."""

    def __init__(self, device: Device, room: int, folder: Path, save: Save) -> None:
        self._device, self._folder, self._save = device, folder, save
        largest = device.pick(gpu=GPU_PIECE_BYTES, cpu=PIECE_BYTES_PER_CPU_THREAD * device.threads)
        self._piece_bytes = min(largest, room // (2 * PIECES_OF_SCRATCH))
        self._room = room - PIECES_OF_SCRATCH * self._piece_bytes
        self._held: list[Run] = []
        self._held_bytes = 0
        self._spill: _Spill | None = None

    def add(self, run: Run) -> None:
        self._held.append(run)
        self._held_bytes += len(run.data)
        if self._held_bytes > self._room:
            self._spill = self._spill or _Spill(self._device, self._folder, self._save)
            self._spill.add_run(self._merged(self._held))
            self._drop_held()

    def pieces(self) -> Iterator[Sorted]:
        """All the records, a piece at a time. Call it once."""
        spill = self._spill
        for piece in self._merged([*(spill.runs() if spill else ()), *self._held]):
            yield piece
            if spill:
                spill.drop_pages()
        self._drop_held()

    def close(self) -> None:
        if self._spill:
            self._spill.close()

    def _drop_held(self) -> None:
        self._device.synchronize()  # other threads may have allocated them
        self._held, self._held_bytes = [], 0

    def _merged(self, runs: Sequence[Run]) -> Iterator[Sorted]:
        for starts, stops in pairwise(_cuts(runs, self._piece_bytes)) if runs else ():
            used = np.flatnonzero(stops > starts).tolist()
            if parts := [(runs[i], starts[i], stops[i]) for i in used]:
                yield _sort(self._device, *_joined(self._device, parts))


def _sort(device: Device, keys: Array, records: Strings) -> Sorted:
    order = device.empty(len(keys), np.int64)
    device.load("formats/sam/sorting.cu").count_up(len(order), order)
    keys, order = sort_pairs(device, keys, order)
    return Sorted(keys, records.take(device, order))


def _cuts(runs: Sequence[Run], piece_bytes: int) -> Integers:
    """A row for each bound between pieces, which says how many records of each run lie before it.

    Each run gives a sample every `step` bytes, and every so many samples, in their merged order,
    make a bound. A piece then has at most `piece_bytes`, and one more record of each run.
    """
    step = max(piece_bytes // (4 * len(runs)), 1)
    samples = [r.offsets.searchsorted(np.arange(r.offsets[0], r.offsets[-1], step)) for r in runs]
    samples = [places[places < len(run.keys)] for run, places in zip(runs, samples, strict=True)]
    keys = np.concatenate([run.keys[places] for run, places in zip(runs, samples, strict=True)])
    owners = np.repeat(np.arange(len(runs)), [len(places) for places in samples])
    every = 3 * len(runs)
    bounds = keys.argsort(kind="stable")[every::every]
    keys, owners, places = keys[bounds], owners[bounds], np.concatenate(samples)[bounds]

    cuts = np.zeros((len(bounds) + 2, len(runs)), np.int64)
    for number, run in enumerate(runs):
        # Of the records with a bound's own key, those of earlier runs lie before it.
        below, through = run.keys.searchsorted(keys), run.keys.searchsorted(keys, "right")
        cuts[1:-1, number] = np.select([number < owners, number > owners], [through, below], places)
        cuts[-1, number] = len(run.keys)
    return cuts


def _joined(device: Device, parts: Sequence[tuple[Run, int, int]]) -> tuple[Array, Strings]:
    """On the device: the keys and records from `start` to `stop` of each run, end to end."""
    keys = np.concatenate([run.keys[start:stop] for run, start, stop in parts])
    lengths = [np.diff(run.offsets[start : stop + 1]) for run, start, stop in parts]
    offsets = device.offsets(device.upload(np.concatenate(lengths, dtype="u4", casting="unsafe")))
    data, end = device.empty(int(offsets[-1]), np.uint8), 0
    for run, start, stop in parts:
        text = run.data[run.offsets[start] : run.offsets[stop]]
        place, end = data[end : end + len(text)], end + len(text)
        if isinstance(text, np.ndarray):
            device.upload(text, place)
        else:
            place[:] = text
    return device.upload(keys), Strings(data, offsets)


class _Spill:
    """Runs on disk, end to end: a file each for their keys, their offsets and their records."""

    def __init__(self, device: Device, folder: Path, save: Save) -> None:
        self._device, self._save = device, save
        self._files = [tempfile.TemporaryFile(dir=folder) for _ in range(3)]  # noqa: SIM115
        self._keys, self._offsets, self._data = self._files
        self._offsets.write(np.zeros(1, np.int64).data)
        self._first_records = [0]  # of each run, and then their number
        self._maps: list[mmap.mmap] = []

    def add_run(self, pieces: Iterator[Sorted]) -> None:
        device, count = self._device, self._first_records[-1]
        for keys, records in pieces:
            self._keys.write(device.download(keys).data)
            self._offsets.write((device.download(records.offsets)[1:] + self._data.tell()).data)
            self._save(self._data, records.data)
            count += len(keys)
        self._first_records.append(count)

    def runs(self) -> list[Run]:
        for file in self._files:
            file.flush()
        self._maps = [mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) for file in self._files]
        keys, offsets, data = map(np.frombuffer, self._maps, (np.uint64, np.int64, np.uint8))
        bounds = pairwise(self._first_records)
        return [Run(keys[first:end], offsets[first : end + 1], data) for first, end in bounds]

    def drop_pages(self) -> None:
        """What was read would otherwise count as the job's memory, which schedulers limit."""
        for pages in self._maps:
            pages.madvise(mmap.MADV_DONTNEED)

    def close(self) -> None:
        self._maps = []
        for file in self._files:
            file.close()
