"""Kernels built by NVRTC and run through CuPy. Importing this module imports CuPy."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from cupy_backends.cuda.libs import nvrtc
from numpy.typing import NDArray

from geneloom.driver import OLDEST_CAPABILITY
from geneloom.errors import DeviceError
from geneloom.kernels.cache import cached
from geneloom.kernels.cpu import Cpu
from geneloom.kernels.device import Array, Device
from geneloom.kernels.launch import Launcher, Shape
from geneloom.kernels.source import Source

# No fused multiply-add, so that sums round as they do on the CPU. Generic lambdas need the last.
FLAGS = ("--std=c++17", "--fmad=false", "-default-device")
SHARE_OF_FREE_MEMORY = 0.85
DEFAULT_SHARED_BYTES = 48 << 10
HOST_REGISTER_MAPPED = 2  # cudaHostRegisterMapped
LEAST_REGISTERED_BYTES = 32 << 20  # from this size on, malloc gives an array pages of its own


class Gpu(Device):
    """The first visible GPU."""

    xp = cupy
    is_gpu = True

    def __init__(self, threads: int, budget: int | None = None) -> None:
        card = cupy.cuda.runtime.getDeviceProperties(0)
        model, major, minor = card["name"].decode(), card["major"], card["minor"]
        if major < OLDEST_CAPABILITY:
            raise DeviceError(
                f"the GPU ({model}) is too old: its compute capability is {major}.{minor}, and the "
                f"kernels need {OLDEST_CAPABILITY}.0 or more, as from the V100 on"
            )
        self._architecture = f"sm_{major}{minor}"
        self.most_shared: int = card["sharedMemPerBlockOptin"]  # bytes that a block may ask for
        usable = int(cupy.cuda.runtime.memGetInfo()[0] * SHARE_OF_FREE_MEMORY)
        workers = card["multiProcessorCount"] * card["maxThreadsPerMultiProcessor"]
        super().__init__(f"the GPU ({model})", threads, workers, min(usable, budget or usable))
        self.host = Cpu(threads)

    def build(self, source: Source) -> Path:
        return cubin(source, self._architecture, self.before_compiling)

    def _compile(self, source: Source) -> Callable[[str], Launcher]:
        module = cupy.cuda.function.Module()
        module.load_file(str(self.build(source)))

        def find(symbol: str) -> Launcher:
            function = module.get_function(symbol)
            allowed = DEFAULT_SHARED_BYTES // 2  # static shared memory counts against the default

            def launch(items: int, shape: Shape, values: list[NDArray[Any]]) -> None:
                nonlocal allowed
                if shape.shared > allowed:
                    driver = cupy.cuda.driver
                    limit = driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                    driver.funcSetAttribute(function.ptr, limit, shape.shared)
                    allowed = shape.shared
                function((shape.grid,), (shape.block,), (np.int64(items), *values), shape.shared)

            return launch

        return find

    def address(self, array: Array) -> int:
        return array.data.ptr

    def pinned(self, size: int) -> NDArray[np.uint8]:
        return np.frombuffer(cupy.cuda.alloc_pinned_memory(max(size, 1)), np.uint8, size)

    def mapped(self, array: NDArray[Any]) -> Array:
        runtime, owner = cupy.cuda.runtime, None
        if array.nbytes >= LEAST_REGISTERED_BYTES:
            with suppress(runtime.CUDARuntimeError):  # as when another view has registered it
                runtime.hostRegister(array.ctypes.data, array.nbytes, HOST_REGISTER_MAPPED)
                owner = array.view()
                weakref.finalize(owner, runtime.hostUnregister, array.ctypes.data).atexit = False
        if owner is None:
            owner = self.pinned(array.nbytes).view(array.dtype)
            owner[:] = array
        memory = cupy.cuda.UnownedMemory(owner.ctypes.data, owner.nbytes, owner, 0)
        return cupy.ndarray(owner.shape, owner.dtype, cupy.cuda.MemoryPointer(memory, 0))

    def upload(self, array: NDArray[Any], out: Array = None) -> Array:
        # cupy.asarray would pin a copy of the whole array first.
        array = np.ascontiguousarray(array)
        if out is None:
            out = cupy.empty(array.shape, array.dtype)
        out.set(array, cupy.cuda.get_current_stream())
        self.synchronize()
        return out

    def download(self, array: Array, out: NDArray[Any] | None = None) -> NDArray[Any]:
        return array.get(out=out)

    def release(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()

    @contextmanager
    def stream(self) -> Iterator[None]:
        self.synchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            try:
                yield
            finally:
                stream.synchronize()

    def synchronize(self) -> None:
        cupy.cuda.get_current_stream().synchronize()


def cubin(
    source: Source, architecture: str, before: Callable[[Source], None] = lambda _: None
) -> Path:
    """Compile for a kind of GPU, such as sm_90; none need be present."""
    flags = (*FLAGS, f"--gpu-architecture={architecture}")

    def build() -> bytes:
        before(source)
        program = nvrtc.createProgram(source.text, f"{source.name}.cu", [], [])
        try:
            nvrtc.compileProgram(program, flags)
            return nvrtc.getCUBIN(program)
        except nvrtc.NVRTCError as error:
            log = nvrtc.getProgramLog(program)[:4000]
            raise DeviceError(
                f"NVRTC could not build the kernels ({source.name}):\n{log}"
            ) from error
        finally:
            nvrtc.destroyProgram(program)

    # CuPy's build stands for NVRTC's version: loading NVRTC to ask it would slow every start.
    toolkit = f"CuPy {cupy.__version__}, CUDA {cupy.cuda.driver.get_build_version()}"
    return cached(source.name, "\n".join((*flags, toolkit, source.text)), build)
