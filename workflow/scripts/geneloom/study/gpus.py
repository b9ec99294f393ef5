"""One GPU to a job. Snakemake counts a machine's GPUs but does not assign them."""

import logging
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from geneloom.driver import has_driver
from geneloom.study.locks import LockedError, locked

log = logging.getLogger(__name__)

VISIBLE = "CUDA_VISIBLE_DEVICES"
SECONDS_BETWEEN_TRIES = 0.1


def visible_gpus() -> list[str]:
    if VISIBLE in os.environ:
        named = os.environ[VISIBLE].replace(" ", "").split(",")
        return list(takewhile(lambda gpu: gpu[:1] not in ("", "-"), named))  # as CUDA reads it
    return query_gpus("index")


def query_gpus(fields: str) -> list[str]:
    """A line from the driver for each GPU; none without a driver."""
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        return subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stdout.splitlines()
    except (OSError, subprocess.CalledProcessError):
        return []


@contextmanager
def own_gpu() -> Iterator[None]:
    """Wait for a GPU that none of this user's other jobs holds, and leave only that one visible.

    Enter it before CUDA starts. The locks die with their process, however it ends.
    """
    # Nodes may share TMPDIR, and Slurm numbers each allocation's GPUs from 0.
    scope = f"{os.getuid()}-{socket.gethostname()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    with ExitStack() as stack:
        for gpu in _gpus_to_try():
            lock = Path(tempfile.gettempdir(), f"geneloom-{scope}-gpu-{gpu.replace('/', '-')}")
            with suppress(LockedError):
                stack.enter_context(locked(lock, "the GPU is taken"))
                os.environ[VISIBLE] = gpu
                break
        yield


def _gpus_to_try() -> Iterator[str]:
    """The visible GPUs, over and over."""
    if VISIBLE not in os.environ and has_driver():
        yield "0"  # mostly it is free, and asking for the list takes up to a quarter of a second
    if gpus := visible_gpus():
        yield from gpus
        log.info("waiting for a free GPU")
    while gpus:
        time.sleep(SECONDS_BETWEEN_TRIES)
        yield from gpus
