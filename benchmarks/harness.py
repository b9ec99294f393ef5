"""What the benchmarks share: seeded inputs, timed processes and rows of results."""

import fcntl
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("GENELOOM_SHARED", ROOT.parent / "shared"))
DATA = Path(os.environ.get("GENELOOM_BENCH_DATA", Path(tempfile.gettempdir(), "geneloom-bench")))
GENELOOM = (sys.executable, "-m", "geneloom")


def made(name: str, make: Callable[[Path], object]) -> Path:
    """The input `name` in the data folder; `make` writes it the first time."""
    path, stamp = DATA / name, DATA / f"{name}.done"
    DATA.mkdir(parents=True, exist_ok=True)
    with (DATA / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            make(path)
            stamp.touch()
    return path


def workload(name: str, kind: str, *inputs: Path, **options: int | bool) -> Path:
    """`workloads.py KIND INPUTS NAME OPTIONS`, made once."""
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
    script = Path(__file__).with_name("workloads.py")
    return made(name, lambda path: timed(sys.executable, script, kind, *inputs, path, *flags))


def genes(count: int = 200_000) -> Path:
    return workload(f"genes-{count}.fa", "genes", count=count)


def reads(pairs: int = 2_000_000, reference: Path | None = None) -> tuple[Path, Path]:
    """From the benchmark's genes, unless there is a reference."""
    reference = reference or genes()
    prefix = workload(f"reads-{reference.stem}-{pairs}", "reads", reference, pairs=pairs, gzip=True)
    return Path(f"{prefix}_1.fq.gz"), Path(f"{prefix}_2.fq.gz")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    host_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.1f} CPU s, {self.host_mb:,.0f} MB of host"


def timed(*command: object, quiet: bool = False, log: IO[str] | None = None) -> Cost:
    """Run a whole process to its end. Its standard output is dropped; with `quiet`, its log too."""
    started = time.perf_counter()
    words = [str(word) for word in command]
    stderr = subprocess.DEVNULL if quiet else log
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, cpu_seconds, usage.ru_maxrss / 1000)


def median_cost(costs: Iterable[Cost]) -> Cost:
    """That of the run with the median time, or the slower of two."""
    by_time = sorted(costs, key=lambda cost: cost.seconds)
    return by_time[len(by_time) // 2]


def median_seconds(repeats: int, work: Callable[[], object]) -> float:
    """Of so many calls; `work` must wait for the device before it returns."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median_high(times)


def table_total(path: Path) -> float:
    lines = path.read_text().splitlines()[1:]
    return sum(float(cell) for line in lines for cell in line.split("\t")[1:])


def row(*cells: object) -> None:
    print(" | ".join(map(str, cells)), flush=True)
