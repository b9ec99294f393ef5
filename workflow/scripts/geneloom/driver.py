"""A head start for the GPU's driver. This module loads no array library."""

import ctypes
import threading
from contextlib import suppress
from functools import cache

LIBRARY = "libcuda.so.1"
OLDEST_CAPABILITY = 7  # Volta: the kernels use warp instructions that Pascal lacks


def has_driver() -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL(LIBRARY))
    return False


@cache
def wake_driver() -> threading.Thread:
    """Create the first GPU's context in the background, while NumPy and CuPy are imported.

    Failures are left for CuPy to meet and report.
    """

    def wake() -> None:
        with suppress(OSError):
            driver = ctypes.CDLL(LIBRARY)
            if driver.cuInit(0) == 0:
                driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)

    thread = threading.Thread(target=wake)
    thread.start()
    return thread
