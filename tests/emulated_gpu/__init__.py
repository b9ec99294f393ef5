"""A stand-in GPU, so that a machine without one still tests the GPU's schedules and transfers.

It is slow, and shows neither speed, nor races between blocks, nor misaligned loads.
streams.py has one that also notices a missing wait between streams.
"""

import re
import threading
from pathlib import Path

import numpy as np

from emulated_gpu.arrays import DeviceArray, Namespace
from geneloom.kernels import Device
from geneloom.kernels.cpu import Cpu, addresses, host_library

CUDA = Path(__file__).with_name("cuda.h").read_text()
# Adds an entry point to the GPU's two kernel macros.
EXPORT = re.compile(r'(#define \w*KERNEL\(.*?\))[\s\\]*(extern "C" __global__)')
ONE_LAUNCH = threading.Lock()


class EmulatedGpu(Device):
    xp = Namespace()
    is_gpu = True
    most_shared = 96 << 10

    def __init__(self, threads=2, budget=2 * 10**9):
        super().__init__("an emulated GPU", threads, 1024, budget)
        self.host = Cpu(threads)

    def _compile(self, source):
        text = CUDA + EXPORT.sub(r"\1 EMULATE(name, __VA_ARGS__) \2", source.text)
        library = host_library(f"emulated-{source.name}", text, "-O1", "-w")

        def find(symbol):
            def launch(items, shape, values):
                assert shape.block <= 1024 and shape.grid > 0 and shape.shared <= self.most_shared
                values = [np.array([items], np.int64), *values]
                with ONE_LAUNCH:
                    function(shape.grid, shape.block, shape.shared, addresses(values))

            function = library[f"emulate_{symbol}"]
            return launch

        return find

    def address(self, array):
        return array.memory.ctypes.data

    def upload(self, array, out=None):
        if out is None:
            return DeviceArray(np.array(array, order="C", ndmin=1))
        assert out.shape == array.shape
        super().upload(array, out.memory)
        return out

    def download(self, array, out=None):
        return array.memory.copy() if out is None else super().download(array.memory, out)
