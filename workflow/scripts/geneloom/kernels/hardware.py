"""The one place that picks the processor."""

import logging
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from geneloom.driver import has_driver, wake_driver
from geneloom.errors import DeviceError, InputError
from geneloom.kernels.building import BuildAhead
from geneloom.kernels.cache import temporary_cache
from geneloom.kernels.cpu import SHARE_OF_HOST_MEMORY, Cpu
from geneloom.kernels.device import Device

log = logging.getLogger(__name__)


class Hardware:
    """The processors of a job: `host` at once, and `device`, which opens in the background.

    `device` is "gpu", "cpu", or "auto" for the GPU if one works. `threads` defaults to every core
    that the process may use, and `memory_mb`, the device's budget, to most of its memory.
    Beside a GPU, the host keeps a budget of its own.
    """

    def __init__(
        self, device: str = "auto", threads: int | None = None, memory_mb: int | None = None
    ) -> None:
        if device not in ("auto", "gpu", "cpu"):
            raise InputError(f"the device must be auto, gpu or cpu, not {device!r}")
        for name, value in (("number of threads", threads), ("memory budget", memory_mb)):
            if value is not None and value < 1:
                raise InputError(f"the {name} must be at least 1, not {value}")
        budget = memory_mb * 10**6 if memory_mb else None
        self.host: Device = Cpu(threads or usable_cores())
        self.host.before_compiling = self._host_builds = BuildAhead(self.host)
        self._cpu_budget = budget  # if the CPU is the device
        self.asked_budget = budget  # for the device
        self._choice = device
        self._choosing = threading.Lock()
        self._chosen: Device | None = None
        self._gpu: Future[Device] | None = None
        if device != "cpu":
            wake_driver()
            opener = ThreadPoolExecutor(1)
            self._gpu = opener.submit(open_gpu, self.host.threads, budget)
            opener.shutdown(wait=False)
        if budget and (device == "cpu" or (device == "auto" and not has_driver())):
            self.host.budget = budget

    def grant(self, memory_mb: int, enforced: bool) -> None:
        """Keep the host within the memory that a job was given.

        A budget that the user set for the CPU may go beyond that, unless it is `enforced`.
        """
        share = int(memory_mb * 10**6 * SHARE_OF_HOST_MEMORY)
        if enforced and self._cpu_budget:
            self._cpu_budget = min(self._cpu_budget, share)
        if enforced or self.host.budget != self._cpu_budget:
            self.host.budget = min(self.host.budget, share)

    @cached_property
    def device(self) -> Device:
        with self._choosing:  # several threads may ask at once
            self._chosen = self._chosen or self._choose()
            if self._chosen is self.host:
                self.host.budget = self._cpu_budget or self.host.budget
                self._host_builds.is_host_only = False
        return self._chosen

    def _choose(self) -> Device:
        try:
            device = self._gpu.result() if self._gpu else self.host
        except DeviceError as error:
            if self._choice == "gpu":
                raise DeviceError(f"{error} Or choose the device cpu.") from error
            log.info("using %s, since %s", self.host.name, error)
            return self.host
        device.host = self.host
        log.info("using %s", device.name)
        return device


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def open_gpu(threads: int, budget: int | None = None) -> Device:
    try:
        move_cupy_cache()
        from geneloom.kernels.gpu import Gpu

        wake_driver().join()  # CuPy would wait for it too, but with every other thread stopped
        gpu = Gpu(threads, budget)
        gpu.before_compiling = BuildAhead(gpu)
        gpu.load("kernels/strings.cu")  # shows that the compiler and the driver work together
        return gpu
    except ModuleNotFoundError as error:
        raise DeviceError(
            "no GPU can be used without CuPy: install geneloom's extra cuda12 or cuda13."
        ) from error
    except (ImportError, RuntimeError, OSError, DeviceError) as error:
        cause = " ".join(str(error).split())[:300]
        raise DeviceError(f"no GPU works here ({cause}). `geneloom doctor` says more.") from error


def move_cupy_cache() -> None:
    """CuPy cannot be imported if the folder for its own kernels cannot be made."""
    usual = Path(os.path.expanduser("~/.cupy"))  # noqa: PTH111 - as CuPy finds it
    if "CUPY_CACHE_DIR" not in os.environ and not os.access(
        usual if usual.exists() else usual.parent, os.W_OK
    ):
        os.environ["CUPY_CACHE_DIR"] = str(temporary_cache() / "cupy")
