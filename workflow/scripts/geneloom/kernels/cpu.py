"""Kernels built by the host's C++ compiler and run on threads."""

import ctypes
import os
import platform
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from geneloom.errors import DeviceError
from geneloom.kernels.cache import cached
from geneloom.kernels.device import Device
from geneloom.kernels.launch import Launcher, Shape
from geneloom.kernels.source import Source

# No fused multiply-add, so that sums round as they do on the GPU.
FLAGS = (
    *("-std=c++17", "-O3", "-shared", "-fPIC", "-pthread", "-fno-exceptions"),
    *("-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing"),
    "-march=native" if platform.machine() == "x86_64" else "-mcpu=native",
)
SHARE_OF_HOST_MEMORY = 0.6


class Cpu(Device):
    def __init__(self, threads: int, budget: int | None = None) -> None:
        installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        name = f"the CPU ({threads} thread{'s' * (threads > 1)})"
        super().__init__(name, threads, threads, budget or int(installed * SHARE_OF_HOST_MEMORY))

    def _compile(self, source: Source) -> Callable[[str], Launcher]:
        library = host_library(source.name, source.text)

        def find(symbol: str) -> Launcher:
            function = library[symbol]

            def launch(items: int, shape: Shape, values: list[NDArray[Any]]) -> None:
                threads = min(self.threads, items, shape.workers or items)
                function(ctypes.c_int64(items), threads, addresses(values))

            return launch

        return find


def addresses(values: list[NDArray[Any]]) -> "ctypes.Array[ctypes.c_void_p]":
    return (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))


def compiler() -> tuple[str, ...]:
    return tuple(shlex.split(os.environ.get("CXX") or "c++"))


def host_library(name: str, text: str, *flags: str) -> ctypes.CDLL:
    command = (*compiler(), *FLAGS, *flags)

    def build() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder, "kernels.so")
            _run((*command, "-o", str(library)), text)
            return library.read_bytes()

    recipe = "\n".join((*command, _predefined_macros(compiler()), text))
    return ctypes.CDLL(str(cached(name, recipe, build).absolute()))


@cache
def _predefined_macros(command: tuple[str, ...]) -> str:
    """They name the compiler's version and each feature of this processor that it may use."""
    return _run((*command, FLAGS[-1], "-dM", "-E"), "")


def _run(command: tuple[str, ...], text: str) -> str:
    try:
        done = subprocess.run([*command, "-xc++", "-"], input=text, capture_output=True, text=True)
    except OSError as error:
        raise DeviceError(
            f"cannot run the C++ compiler {command[0]!r} ({error.strerror}). Install g++ or "
            "clang++, or name a compiler in the environment variable CXX."
        ) from error
    if done.returncode:
        raise DeviceError(f"{command[0]} could not build the kernels:\n{done.stderr[:4000]}")
    return done.stdout
