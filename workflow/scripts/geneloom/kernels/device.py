"""What stage code sees of a processor."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from geneloom.errors import DeviceMemoryError
from geneloom.kernels.launch import Kernels, Launcher
from geneloom.kernels.source import Source

Array = Any  # a NumPy array on the CPU, a CuPy array on the GPU
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Value = TypeVar("Value")


class Device(ABC):
    """A processor with its memory. The defaults here are those of the host."""

    xp: Any = np
    is_gpu = False

    def __init__(self, name: str, threads: int, workers: int, budget: int) -> None:
        self.name = name
        self.threads = threads  # host threads that the job may use
        self.workers = workers  # kernel threads that keep this processor full
        self.budget = budget  # bytes of its memory that a stage may plan to use
        self.host: Device = self  # the CPU that works beside it; `Hardware` sets the job's own
        self.before_compiling: Callable[[Source], None] = lambda _: None
        self._loaded: dict[tuple[Any, ...], Kernels] = {}
        self._loading: dict[tuple[Any, ...], threading.Lock] = {}

    def pick(self, *, gpu: Value, cpu: Value) -> Value:
        """Of two sizes, the one that was tuned for this kind of processor."""
        return gpu if self.is_gpu else cpu

    @property
    def lanes(self) -> int:
        """The width of a warp: LANES in warp.cuh."""
        return self.pick(gpu=32, cpu=1)

    def load(self, path: str | Path, **defines: int | str) -> Kernels:
        """The kernels of a file, named from the package's folder; compiled at most once."""
        key = (path, *sorted(defines.items()))
        with self._loading.setdefault(key, threading.Lock()):
            if key not in self._loaded:
                source = self.source(path, defines)
                self._loaded[key] = Kernels(self, source, self._compile(source))
        return self._loaded[key]

    def source(self, path: str | Path, defines: Mapping[str, int | str]) -> Source:
        return Source(path, {"GPU": int(self.is_gpu), **defines})

    def build(self, source: Source) -> Path:
        """The compiled file, from the cache or after a call of `before_compiling`."""
        raise NotImplementedError

    @abstractmethod
    def _compile(self, source: Source) -> Callable[[str], Launcher]:
        """Return a function that finds a kernel by its symbol."""

    def require(self, size: int, purpose: str) -> None:
        """Refuse work that cannot be cut any smaller and needs `size` bytes."""
        if size > self.budget:
            raise DeviceMemoryError(
                f"{purpose} needs {-(-size // 10**6):,} MB on {self.name}, which may use "
                f"{self.budget // 10**6:,} MB. Raise the memory budget, free that memory, or "
                "use another device."
            )

    def address(self, array: Array) -> int:
        return array.ctypes.data

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.xp.empty(shape, dtype)

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.xp.zeros(shape, dtype)

    def offsets(self, counts: Array) -> Array:
        """Where each of `counts` starts when they are laid end to end, then their total (int64)."""
        kernels = self.load("kernels/scan.cu")
        tile = self.pick(gpu=1024, cpu=1 << 16)
        values = counts if counts.flags.c_contiguous else counts.copy()
        view = SimpleNamespace(values=values, length=len(counts), width=counts.itemsize, tile=tile)
        tiles, starts = len(counts) // tile + 1, None
        if tiles > 1:
            totals = self.empty(tiles, np.int64)
            kernels.tile_totals(tiles * self.lanes, view, totals)
            starts = self.offsets(totals)
        result = self.empty(len(counts) + 1, np.int64)
        kernels.tile_offsets(tiles * self.lanes, view, starts, result)
        return result

    def pinned(self, size: int) -> NDArray[np.uint8]:
        """Host bytes that copy at full speed. Pinning is slow, so reuse them."""
        return np.empty(size, np.uint8)

    def mapped(self, array: NDArray[Any]) -> Array:
        """`array` for kernels to read where it is, on the host. A GPU reads it across the bus.

        While the result lives, a large `array` also uploads at full speed.
        """
        return self.upload(array)

    def upload(self, array: NDArray[Any], out: Array = None) -> Array:
        """`array` on the device, once the copy is done. Without `out`, the CPU shares it."""
        if out is None:
            return np.ascontiguousarray(array)
        np.copyto(out, array, casting="no")
        return out

    def download(self, array: Array, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """`array` on the host, once the copy is done. Without `out`, the CPU shares it."""
        return Device.upload(self, array, out)

    def release(self) -> None:  # noqa: B027 - the host's allocator does this itself
        """Give back the memory of arrays that are gone, which is otherwise kept for reuse."""

    def stream(self) -> AbstractContextManager[object]:
        """Inside the block, this thread's work overlaps that of other threads.

        Call `synchronize` before another thread uses, or frees, an array that this one worked on.
        """
        return nullcontext()

    def synchronize(self) -> None:  # noqa: B027 - the host's work is over when a launch returns
        """Wait for this thread's work."""
