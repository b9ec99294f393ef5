"""A gzip file inflated on one thread or on several, whether it has one member or many."""

import os
import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from isal.isal_zlib import crc32, crc32_combine
from numpy.typing import NDArray

from geneloom.formats.ahead import Block, Buffers
from geneloom.formats.faults import damaged
from geneloom.kernels.cpu import Cpu
from geneloom.kernels.launch import Kernels

WINDOW = 1 << 15
FIRST_STRETCH_BYTES, LONGEST_STRETCH_BYTES = 256 << 10, 2 << 20
OVERSHOOT_BYTES = 384 << 10  # read past a stretch, to reach the end of its last block
PADDING_BYTES = 1024
MOST_SYMBOLS = 8 << 20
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
    window: Block


@dataclass(frozen=True)
class _Piece:
    text: Block
    end: int  # in bytes of the file
    members: list[list[int]]  # for each that ends here: where in `text`, its checksum, its size
    checksums: tuple[int, int]  # of the text up to the last member's end, and of the rest
    finished: bool


def inflated(descriptor: int, threads: int) -> Generator[Block, None, bool]:
    """Yield the file's text in order, and return whether that was all of it.

    It stops early at damage, and at a block too large for a stretch.
    """
    inflater, trailers = _Inflater(descriptor), Trailers()
    with closing(inflater.in_parallel(threads) if threads > 1 else inflater.in_turn()) as pieces:
        for piece in pieces:
            if len(piece.text):
                yield piece.text
            trailers.check(len(piece.text), piece.members, piece.checksums)
            if piece.finished:
                return True
    return False


@cache
def _kernels() -> Kernels:
    return Cpu(1).load("formats/inflate.cpp")


class _Scratch(threading.local):
    """One thread's memory."""

    def __init__(self) -> None:
        self.symbols = np.empty(WINDOW + MOST_SYMBOLS, np.uint16)
        self.members = np.empty((MOST_MEMBERS, 3), np.int64)
        self.data = np.zeros(LONGEST_STRETCH_BYTES + OVERSHOOT_BYTES + PADDING_BYTES, np.uint8)
        self.bytes_of = np.arange(256 + WINDOW).astype(np.uint8)


class _Inflater:
    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._size = descriptor, os.fstat(descriptor).st_size
        self._kernels, self._scratch = _kernels(), _Scratch()
        self._buffers = Buffers(WINDOW + MOST_SYMBOLS)

    def in_turn(self) -> Generator[_Piece, None, None]:
        position, window = 0, np.zeros(WINDOW, np.uint8)
        while True:
            out = self._buffers.take()
            out[:WINDOW] = window
            stretch = range(position // 8, position // 8 + LONGEST_STRETCH_BYTES)
            done = self._inflate(stretch, position, out)
            if done.end == position:
                return
            yield self._piece(out[WINDOW:][: done.symbols], done)
            position, window = done.end, out[done.symbols :][:WINDOW]

    def in_parallel(self, threads: int) -> Generator[_Piece, None, None]:
        seam: Future[_Seam | None] = Future()
        seam.set_result(_Seam(0, np.zeros(WINDOW, np.uint8)))
        pending: deque[Future[_Piece | None]] = deque()
        start, step, text_bytes = 0, FIRST_STRETCH_BYTES, 1
        with ThreadPoolExecutor(threads) as pool:
            while True:
                while len(pending) < threads + 2:
                    before, seam = seam, Future()
                    stretch = range(start, start := start + step)
                    pending.append(pool.submit(self._from_a_guess, stretch, before, seam))
                if (piece := pending.popleft().result()) is None:
                    return
                yield piece
                text_bytes += len(piece.text)
                fitting = MOST_SYMBOLS * 2 // 3 * piece.end // text_bytes
                step = min(max(fitting, step // 4, 1), LONGEST_STRETCH_BYTES)

    def _from_a_guess(
        self, stretch: range, before: Future[_Seam | None], after: Future[_Seam | None]
    ) -> _Piece | None:
        """Inflate from a guessed start, and again if the stretch before ends elsewhere.

        A seam of None tells the later stretches that there is nothing for them to do.
        """
        next_seam = None
        try:
            symbols, bytes_of = self._scratch.symbols, self._scratch.bytes_of
            done = self._inflate(stretch, None if stretch.start else 0, symbols)
            if (seam := before.result()) is None:
                return None
            if done.start != seam.position:
                done = self._inflate(stretch, seam.position, symbols)
            if done.end == done.start < 8 * stretch.stop:
                return None
            bytes_of[256:] = seam.window
            if not done.finished:
                next_seam = _Seam(done.end, bytes_of[symbols[done.symbols :][:WINDOW]])
        finally:
            after.set_result(next_seam)
        text = self._buffers.take()[: done.symbols]
        self._kernels.resolve(1, symbols[WINDOW:], len(text), bytes_of, text)
        return self._piece(text, done)

    def _piece(self, text: Block, done: _Progress) -> _Piece:
        members = self._scratch.members[: done.members].tolist()
        cut = members[-1][0] if members else 0
        checksums = crc32(text[:cut].data), crc32(text[cut:].data)
        return _Piece(text, done.end // 8, members, checksums, bool(done.finished))

    def _inflate(self, stretch: range, start: int | None, out: NDArray[Any]) -> _Progress:
        """From the block at bit `start`, or the first that can be found, to the stretch's end."""
        if start is not None and start >= 8 * stretch.stop:
            return _Progress(start, start, 0, 0, False)
        scratch, first = self._scratch, stretch.start if start is None else start // 8
        data = scratch.data[:-PADDING_BYTES][: stretch.stop + OVERSHOOT_BYTES - first]
        size = os.preadv(self._descriptor, [data.data], first)
        given = SimpleNamespace(
            data=data,
            size=size,
            ends_file=first + size >= self._size,
            starts_file=start == 0,
            start=-1 if start is None else start % 8,
            limit=8 * (stretch.stop - first),
        )
        room = SimpleNamespace(
            symbols=out, most_symbols=len(out), members=scratch.members, most_members=MOST_MEMBERS
        )
        kernel = self._kernels.inflate_bytes if out.itemsize == 1 else self._kernels.inflate_symbols
        progress = np.empty(len(_Progress._fields), np.int64)
        kernel(1, given, room, progress)
        progress[:2] += 8 * first if progress[0] >= 0 else 0
        return _Progress(*progress.tolist())


class Trailers:
    """Compares the checksum of all members so far with the one that their trailers make."""

    def __init__(self) -> None:
        self._stated = self._actual = 0
        self._open_bytes = 0  # of the member that has not ended yet

    def check(self, length: int, members: list[list[int]], checksums: tuple[int, int]) -> None:
        """Take in the next `length` bytes of text; the rest is as in a _Piece."""
        start, cut = -self._open_bytes, 0
        for cut, checksum, size in members:
            if (cut - start) % 2**32 != size:
                raise damaged("gzip", "its length is not the one stated")
            self._stated = crc32_combine(self._stated, checksum, cut - start)
            start = cut
        self._actual = crc32_combine(self._actual, checksums[0], cut)
        if members and self._actual != self._stated:
            raise damaged("gzip", "its checksum is not the one stated")
        self._actual = crc32_combine(self._actual, checksums[1], length - cut)
        self._open_bytes = length - start
