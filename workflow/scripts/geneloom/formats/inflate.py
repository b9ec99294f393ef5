"""A gzip file inflated on several threads, whether it has one member or many."""

import os
import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from isal.isal_zlib import crc32, crc32_combine
from numpy.typing import NDArray

from geneloom.formats.faults import damaged
from geneloom.kernels.cpu import Cpu
from geneloom.kernels.launch import Kernels

WINDOW = 1 << 15
TEXT_BYTES = 4 << 20  # what a stretch should inflate to
FIRST_STRETCH_BYTES = 256 << 10
OVERSHOOT_BYTES = 512 << 10  # read past a stretch, to reach the end of its last block
PADDING_BYTES = 1024
MOST_SYMBOLS = 24 << 20
MOST_MEMBERS = 1 << 14


class _Progress(NamedTuple):
    """As in inflate.cpp, but with positions that count bits from the file's start."""

    start: int
    end: int
    symbols: int
    members: int
    finished: int


@dataclass(frozen=True)
class _Seam:
    """Where a stretch ends, and the 32 KB of text before that."""

    position: int
    window: NDArray[np.uint8]


@dataclass(frozen=True)
class _Piece:
    text: NDArray[np.uint8]
    end: int  # in bytes of the file
    members: list[list[int]]  # for each that ends here: where in `text`, its checksum, its size
    checksums: tuple[int, int]  # of the text up to the last member's end, and of the rest
    finished: bool


def inflate_in_parallel(descriptor: int, threads: int) -> Generator[NDArray[np.uint8], None, bool]:
    """Yield the file's text in order, and return whether that was all of it.

    It stops early at damage, and at data that it cannot cut into stretches.
    """
    inflater, trailers = _Inflater(descriptor), _Trailers()
    seam: Future[_Seam | None] = Future()
    seam.set_result(_Seam(0, np.zeros(WINDOW, np.uint8)))
    pending: deque[Future[_Piece | None]] = deque()
    start, step, inflated = 0, FIRST_STRETCH_BYTES, 0
    with ThreadPoolExecutor(threads) as pool:
        while True:
            while len(pending) < threads + 2:
                before, seam = seam, Future()
                pending.append(
                    pool.submit(inflater.piece, range(start, start + step), before, seam)
                )
                start += step
            if (piece := pending.popleft().result()) is None:
                return False
            if len(piece.text):
                yield piece.text
            trailers.check(piece)
            if piece.finished:
                return True
            inflated += len(piece.text)
            step = min(max(TEXT_BYTES * piece.end // max(inflated, 1), step // 4, 1), TEXT_BYTES)


@cache
def _kernels() -> Kernels:
    return Cpu(1).load("formats/inflate.cpp")


class _Scratch(threading.local):
    """One thread's memory, and the kernel's Room."""

    def __init__(self) -> None:
        self.most_symbols, self.most_members = WINDOW + MOST_SYMBOLS, MOST_MEMBERS
        self.symbols = np.empty(self.most_symbols, np.uint16)
        self.members = np.empty((MOST_MEMBERS, 3), np.int64)
        self.data = np.zeros(TEXT_BYTES + OVERSHOOT_BYTES + PADDING_BYTES, np.uint8)
        self.bytes_of = np.arange(256 + WINDOW).astype(np.uint8)


class _Inflater:
    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._size = descriptor, os.fstat(descriptor).st_size
        self._kernels, self._scratch = _kernels(), _Scratch()

    def piece(
        self, stretch: range, before: Future[_Seam | None], after: Future[_Seam | None]
    ) -> _Piece | None:
        """Inflate from a guessed start, and again if the stretch before ends elsewhere.

        A seam of None tells the later stretches that there is nothing for them to do.
        """
        scratch, next_seam = self._scratch, None
        try:
            done = self._inflate(stretch, None if stretch.start else 0)
            if (seam := before.result()) is None:
                return None
            if done.start != seam.position:
                done = self._inflate(stretch, seam.position)
            if done.end == done.start < 8 * stretch.stop:
                return None
            scratch.bytes_of[256:] = seam.window
            if not done.finished:
                window = scratch.symbols[done.symbols : done.symbols + WINDOW]
                next_seam = _Seam(done.end, scratch.bytes_of[window])
        finally:
            after.set_result(next_seam)
        text = np.empty(done.symbols, np.uint8)
        self._kernels.resolve(1, scratch.symbols[WINDOW:], len(text), scratch.bytes_of, text)
        members = scratch.members[: done.members].tolist()
        cut = members[-1][0] if members else 0
        checksums = crc32(text[:cut].data), crc32(text[cut:].data)
        return _Piece(text, done.end // 8, members, checksums, bool(done.finished))

    def _inflate(self, stretch: range, start: int | None) -> _Progress:
        if start is not None and start >= 8 * stretch.stop:
            return _Progress(start, start, 0, 0, False)
        first = stretch.start if start is None else start // 8
        data = self._scratch.data[:-PADDING_BYTES][: stretch.stop + OVERSHOOT_BYTES - first]
        size = os.preadv(self._descriptor, [data.data], first)
        given = SimpleNamespace(
            data=data,
            size=size,
            ends_file=first + size >= self._size,
            starts_file=start == 0,
            start=-1 if start is None else start % 8,
            limit=8 * (stretch.stop - first),
        )
        progress = np.empty(len(_Progress._fields), np.int64)
        self._kernels.inflate(1, given, self._scratch, progress)
        progress[:2] += 8 * first if progress[0] >= 0 else 0
        return _Progress(*progress.tolist())


class _Trailers:
    """Compares the checksum of all members so far with the one that their trailers make."""

    def __init__(self) -> None:
        self._stated = self._actual = 0
        self._open_bytes = 0  # of the member that has not ended yet

    def check(self, piece: _Piece) -> None:
        start, cut = -self._open_bytes, 0
        for cut, checksum, size in piece.members:
            if (cut - start) % 2**32 != size:
                raise damaged("gzip", "its length is not the one stated")
            self._stated = crc32_combine(self._stated, checksum, cut - start)
            start = cut
        self._actual = crc32_combine(self._actual, piece.checksums[0], cut)
        if piece.members and self._actual != self._stated:
            raise damaged("gzip", "its checksum is not the one stated")
        self._actual = crc32_combine(self._actual, piece.checksums[1], len(piece.text) - cut)
        self._open_bytes = len(piece.text) - start
