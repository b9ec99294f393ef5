"""Kernels as Python functions, with their arguments checked against their C++ parameters."""

import operator
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from geneloom.kernels import profile
from geneloom.kernels.source import Parameter, Source


class Processor(Protocol):
    """What a launch needs of a Device."""

    name: str
    xp: Any

    def address(self, array: Any) -> int: ...
    def empty(self, shape: int, dtype: DTypeLike) -> Any: ...
    def synchronize(self) -> None: ...


@dataclass(frozen=True)
class Shape:
    """How a launch is spread over threads. The CPU heeds only `workers`."""

    block: int
    grid: int
    shared: int
    workers: int | None


# Runs a kernel on a number of items, with each argument as an array of one element.
Launcher = Callable[[int, Shape, list[NDArray[Any]]], None]


class Kernel:
    def __init__(self, device: Processor, source: Source, name: str, launcher: Launcher) -> None:
        self._device = device
        self._name = f"{source.name}.{name}"
        self._parameters = source.parameters(name)
        self._launcher = launcher

    def __call__(
        self,
        items: int,
        *arguments: Any,
        block: int = 256,
        grid: int | None = None,
        shared: int = 0,
        workers: int | None = None,
    ) -> None:
        """Launch on `items` items, by default with a GPU thread for each.

        A pointer takes a contiguous device array of its type, or None. A struct takes any object
        with its members as attributes. `workers` is a bound on WORKER, for scratch space.
        """
        values = [
            np.array([self._value(parameter, argument)], parameter.dtype)
            for parameter, argument in zip(self._parameters, arguments, strict=True)
        ]
        items = operator.index(items)
        if items == 0:
            return
        block = min(block, workers or block)
        if grid is None:
            grid = min(-(-items // block), workers // block if workers else 2**31 - 1)
        shape = Shape(block, grid, shared, workers)
        if not profile.ENABLED:
            return self._launcher(items, shape, values)
        self._device.synchronize()
        started = time.perf_counter()
        self._launcher(items, shape, values)
        self._device.synchronize()
        profile.record(self._name, items, time.perf_counter() - started)

    def _value(self, parameter: Parameter, argument: Any) -> Any:
        if parameter.members:
            return tuple(self._value(m, getattr(argument, m.name)) for m in parameter.members)
        if not parameter.is_pointer:
            return float(argument) if parameter.dtype.kind == "f" else operator.index(argument)
        if argument is None:
            return 0
        where = f"{self._name}: {parameter.name}"
        if not isinstance(argument, self._device.xp.ndarray) or not argument.flags.c_contiguous:
            raise TypeError(f"{where} takes a contiguous array on {self._device.name}")
        if parameter.element is not None and argument.dtype != parameter.element:
            raise TypeError(f"{where} takes {parameter.element}, not {argument.dtype}")
        return self._device.address(argument)


class Kernels:
    """The kernels of one compiled file, as attributes."""

    def __init__(self, device: Processor, source: Source, find: Callable[[str], Launcher]) -> None:
        self._device, self._source, self._find = device, source, find
        self._sizes: dict[str, int] = {}

    def sizeof(self, name: str) -> int:
        """The bytes of a type on this device. The file must say `EXPORT_SIZE(name)`."""
        if name not in self._sizes:
            size = self._device.empty(1, np.int64)
            address = np.array([self._device.address(size)], np.uint64)
            self._find(f"kernel_sizeof_{name}")(1, Shape(1, 1, 0, None), [address])
            self._sizes[name] = int(size[0])
        return self._sizes[name]

    def empty(self, count: int, name: str) -> Any:
        """Bytes on the device for `count` of the type `name`."""
        return self._device.empty(count * self.sizeof(name), np.uint8)

    def __getattr__(self, name: str) -> Kernel:
        kernel = Kernel(self._device, self._source, name, self._find(f"kernel_{name}"))
        setattr(self, name, kernel)
        return kernel
