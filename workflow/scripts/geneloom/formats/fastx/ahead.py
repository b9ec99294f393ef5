"""Work drawn ahead of its reader, in memory that is used again."""

import threading
import weakref
from collections import deque
from collections.abc import Generator
from contextlib import closing
from typing import Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Block = NDArray[np.uint8]


class Buffers:
    """Fresh memory costs a page fault for each page, so a buffer returns here when it is let go."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._free: deque[Block] = deque()

    def take(self) -> Block:
        try:
            memory = self._free.pop()
        except IndexError:
            memory = np.empty(self._size, np.uint8)
        lent = np.frombuffer(memory.data, np.uint8)  # every view of this keeps it alive
        weakref.finalize(lent, self._free.append, memory).atexit = False
        return lent


class _Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Item = TypeVar("Item", bound=_Sized)


class ReadAhead(Generic[Item]):
    """Draws `items` on a thread of its own, up to `most_bytes` ahead of the reader.

    What they raise reaches the reader in its place among them, and again at each later try.
    """

    def __init__(self, items: Generator[Item, None, None], most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._ready: deque[Item | BaseException] = deque()
        self._bytes = 0
        self._closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._draw, args=(items,), daemon=True).start()

    def _draw(self, items: Generator[Item, None, None]) -> None:
        last: BaseException = StopIteration()
        try:
            with closing(items):
                for item in items:
                    if not self._hand_over(item):
                        break
        except BaseException as error:
            last = error
        with self._changed:
            self._ready.append(last)
            self._changed.notify_all()

    def _hand_over(self, item: Item) -> bool:
        with self._changed:
            self._ready.append(item)
            self._bytes += item.nbytes
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closed or self._bytes < self.most_bytes)
            return not self._closed

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        with self._changed:
            self._changed.wait_for(lambda: self._ready or self._closed)
            if self._closed:
                raise StopIteration
            item = self._ready[0]
            if isinstance(item, StopIteration):
                raise StopIteration
            if isinstance(item, BaseException):
                raise item
            self._ready.popleft()
            self._bytes -= item.nbytes
            self._changed.notify_all()
            return item

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._ready.clear()
            self._changed.notify_all()
