"""Many kernel files at once: to find a compiler's faults early, and to fill a cold cache."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from geneloom.errors import DeviceError
from geneloom.kernels.cache import cached
from geneloom.kernels.cpu import check_syntax, toolchain
from geneloom.kernels.device import Device
from geneloom.kernels.source import PACKAGE, Source
from geneloom.kernels.variants import kernel_files, variants

# A third of what is built ahead is never used; with fewer threads, that costs more than it saves.
FEWEST_THREADS = 4
SOURCE_ENDINGS = (".cu", ".cuh", ".cpp", ".h")

Variant = tuple[str, dict[str, str]]


def build_all(device: Device) -> int:
    """Build every kernel file for `device` in each of its variants, and return their number."""
    return _for_each_source(device, device.build)


def check_compiler(host: Device) -> None:
    """Raise a DeviceError unless the C++ compiler takes every kernel.

    A success is cached for each file, and for all together, which is quicker to look up.
    """

    def check_file(source: Source) -> None:
        def check() -> bytes:
            check_syntax(source)
            return b"accepted"

        cached(f"checked-{source.name}", "\n".join((toolchain(), source.text)), check)

    def check_all() -> bytes:
        return b"%d" % _for_each_source(host, check_file)

    files = sorted(path for path in PACKAGE.rglob("*") if path.suffix in SOURCE_ENDINGS)
    texts = (path.read_text(encoding="utf-8") for path in files)
    cached("checked", "\n".join((toolchain(), *texts)), check_all)


class BuildAhead:
    """When a kernel file is not in the cache, others will not be either: it builds them meanwhile.

    What has not started by the end of the process is left for the next one.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._seen: set[str] = set()
        self._waiting: deque[Variant] = deque()
        self._lock = threading.Lock()
        self._idle = device.threads - 1
        self.is_host_only = not device.is_gpu  # most .cu files are then for another processor

    def __call__(self, missing: Source) -> None:
        device = self._device
        if device.threads < FEWEST_THREADS or isinstance(threading.current_thread(), _Builder):
            return
        files = kernel_files(device.is_gpu)
        if not device.is_gpu and (self.is_host_only or _serves_every_job(missing.path)):
            files = [file for file in files if _serves_every_job(PACKAGE / file)]
        with self._lock:
            self._waiting += _variants(set(files) - self._seen, device.is_gpu)
            self._seen.update(files)
            # Its neighbours are the likeliest to be needed next.
            near = (missing.path.parent, PACKAGE / "kernels")
            order = sorted(self._waiting, key=lambda v: ((PACKAGE / v[0]).parent not in near, v[0]))
            self._waiting = deque(order)
            while self._idle:
                self._idle -= 1
                _Builder(target=self._work).start()

    def _work(self) -> None:
        while variant := self._take():
            with suppress(DeviceError):  # whoever loads the file meets it again
                self._device.build(self._device.source(*variant))

    def _take(self) -> Variant | None:
        with self._lock:
            if self._waiting and threading.main_thread().is_alive():
                return self._waiting.popleft()
            self._idle += 1
            return None


class _Builder(threading.Thread):
    pass


def _serves_every_job(path: Path) -> bool:
    return path.suffix == ".cpp" or path.parent == PACKAGE / "kernels"


def _variants(files: Iterable[str], is_gpu: bool) -> list[Variant]:
    return [(file, defines) for file in files for defines in variants(file, is_gpu)]


def _for_each_source(device: Device, work: Callable[[Source], object]) -> int:
    every = _variants(kernel_files(device.is_gpu), device.is_gpu)
    with ThreadPoolExecutor(device.threads) as pool:
        return len(list(pool.map(lambda variant: work(device.source(*variant)), every)))
