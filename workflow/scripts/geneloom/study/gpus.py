"""One GPU to a job. Snakemake counts a machine's GPUs but does not assign them."""

import fcntl
import logging
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

log = logging.getLogger(__name__)

VISIBLE = "CUDA_VISIBLE_DEVICES"
SECONDS_BETWEEN_TRIES = 0.1


def visible_gpus() -> list[str]:
    if VISIBLE in os.environ:
        return [
            gpu for gpu in os.environ[VISIBLE].replace(" ", "").split(",") if gpu not in ("", "-1")
        ]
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
    # Slurm numbers each allocation's GPUs from 0, so there the numbers mean nothing outside it.
    scope = f"geneloom-{os.getuid()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    with ExitStack() as stack:
        locks = {
            gpu: stack.enter_context(Path(tempfile.gettempdir(), f"{scope}-gpu-{name}").open("a"))
            for gpu in visible_gpus()
            for name in [gpu.replace("/", "-")]
        }
        for tries in count() if locks else ():
            if gpu := next((gpu for gpu, lock in locks.items() if _take(lock.fileno())), None):
                os.environ[VISIBLE] = gpu
                break
            if tries == 0:
                log.info("waiting for a free GPU")
            time.sleep(SECONDS_BETWEEN_TRIES)
        yield


def _take(lock: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
