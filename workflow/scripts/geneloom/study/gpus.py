"""One GPU to a job. Snakemake counts a machine's GPUs but does not assign them."""

import logging
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, takewhile
from pathlib import Path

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

    Enter it before CUDA starts. The GPU stays taken until the process ends, however it does, since
    only then is its memory free for the next job.
    """
    # Nodes may share TMPDIR, and Slurm numbers each allocation's GPUs from 0.
    scope = f"{os.getuid()}-{socket.gethostname()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    gpus = visible_gpus()
    with ExitStack() as stack:
        for tries in count() if gpus else ():
            gpu = gpus[tries % len(gpus)]
            lock = Path(tempfile.gettempdir(), f"geneloom-{scope}-gpu-{gpu.replace('/', '-')}")
            try:
                # This copy of the descriptor is never closed, so the lock outlasts the block.
                os.dup(stack.enter_context(locked(lock, "waiting for a free GPU")))
            except LockedError as refusal:
                if tries == len(gpus) - 1:
                    log.info("%s", refusal)
                if gpu == gpus[-1]:
                    time.sleep(SECONDS_BETWEEN_TRIES)
            else:
                os.environ[VISIBLE] = gpu
                break
        yield
