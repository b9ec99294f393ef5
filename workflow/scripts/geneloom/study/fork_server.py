"""A process that imports the library once, and forks to run each job's script.

Most jobs of an ordinary study would spend longer on their imports than on their work. The server
of `multiprocessing` does not fit: it runs its caller's main module again in every child, and
serves none until all imports are done.
"""

import atexit
import gc
import multiprocessing
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple

import geneloom
from geneloom.driver import has_driver

CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive it
EVERY_JOB_IMPORTS = ("snakemake.iocontainers", "geneloom.study.job", "geneloom.kernels.building")
GPU_MODULE = "geneloom.kernels.gpu"  # importing it does not start CUDA, which no fork survives
NO_JOB_IMPORTS = ("geneloom.__main__", "geneloom.cli")

Step = Callable[[], object]


class Forked(NamedTuple):
    """A script's process."""

    pid: int
    parent: Connection

    def wait(self) -> int:
        """As `Popen.wait`. It counts as killed if its parent was."""
        with self.parent, suppress(EOFError):
            return self.parent.recv()
        return -signal.SIGKILL


class ForkServer:
    """The server, as its client sees it. `device` and `threads` are those of the run's config."""

    def __init__(self, device: str, threads: int) -> None:
        self._channel, theirs = socket.socketpair()
        code = f"from {__name__} import serve; serve({theirs.fileno()}, {device != 'cpu'})"
        # BLAS counts its threads when it loads, before any job's are known.
        blas = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                pass_fds=[theirs.fileno()],
                env=os.environ | blas,
            )
        self._is_used = False

    def start(self, script: str, environment: Mapping[str, str]) -> Forked:
        """Run `script` in this folder. Raises EOFError or ConnectionError if the server is gone."""
        self._is_used = True
        ours, theirs = Pipe()
        with theirs:
            socket.send_fds(self._channel, [b"\n"], [theirs.fileno()])
        ours.send((script, environment, Path.cwd()))
        return Forked(ours.recv(), ours)

    def close(self) -> None:
        """Waiting makes the jobs' time and memory count as this process's, as `time` shows them."""
        self._channel.close()
        if not self._is_used:
            self._process.kill()  # it may be in a long import
        self._process.wait()


@cache
def fork_server(device: str, threads: int) -> ForkServer:
    """This process's server. The first call starts it."""
    server = ForkServer(device, threads)
    atexit.register(server.close)
    return server


def serve(descriptor: int, wants_gpu: bool) -> None:
    """The server's life. Like a shell, it leaves it to the jobs to act on an interrupt."""
    stops = {each: signal.signal(each, signal.SIG_IGN) for each in (signal.SIGINT, signal.SIGTERM)}
    gc.disable()
    with socket.socket(fileno=descriptor) as channel:
        client = _fork_on_request(channel, _preparations(wants_gpu and has_driver()))
    # Only a job's parent can learn how it ended, so each job has a parent that does no more.
    if client:
        with suppress(EOFError, ConnectionError):
            job = multiprocessing.get_context("fork").Process(
                target=_run, args=(*client.recv(), stops)
            )
            job.start()
            client.send(job.pid)
            job.join()
            client.send(job.exitcode)
    os._exit(0)  # spares the unloading of every module


def _fork_on_request(channel: socket.socket, preparations: Iterator[Step]) -> Connection | None:
    """Prepare while no request waits. A child returns its client, and the server None."""
    while True:
        while not select.select([channel], [], [], 0)[0] and (step := next(preparations, None)):
            with suppress(Exception):  # a job that needs this step meets the fault itself
                step()
        descriptors = socket.recv_fds(channel, 1, 1)[1]
        with suppress(ChildProcessError):  # reap the children that have ended; at the end, all
            while os.waitpid(-1, os.WNOHANG if descriptors else 0)[0]:
                pass
        if not descriptors:
            return None
        if not os.fork():
            return Connection(descriptors[0])
        os.close(descriptors[0])


def _preparations(with_gpu: bool) -> Iterator[Step]:
    """What jobs would each do first. What most of them need comes soonest.

    Any step may fail: where jobs run in Conda, this interpreter need not have NumPy.
    """
    yield from (partial(import_module, name) for name in EVERY_JOB_IMPORTS)
    if with_gpu:
        yield lambda: import_module("geneloom.kernels.hardware").move_cupy_cache()
        yield partial(import_module, GPU_MODULE)
    yield lambda: import_module("geneloom.kernels.cpu").toolchain()
    for module in pkgutil.walk_packages(geneloom.__path__, "geneloom.", onerror=lambda _: None):
        if not module.name.startswith((*NO_JOB_IMPORTS, GPU_MODULE)):
            yield partial(import_module, module.name)


def _run(
    script: str, environment: Mapping[str, str], folder: Path, handlers: Mapping[int, Any]
) -> None:
    from geneloom.kernels import profile

    for number, handler in handlers.items():
        signal.signal(number, handler)
    gc.freeze()
    gc.enable()
    os.chdir(folder)
    os.environ.update(environment)
    tempfile.tempdir = None  # the job may have a TMPDIR of its own
    runpy.run_path(script, run_name="__main__")
    profile.report()  # a forked process calls no exit handlers
