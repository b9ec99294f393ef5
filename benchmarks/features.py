"""Every feature through each interface, beside its floor: start-up, and moving its bytes.

    python benchmarks/features.py                       all cases, small and large, on a fresh seed
    python benchmarks/features.py 'workflow/*' '*/cluster' --sizes large --seed 7

A time is of one whole process; run `geneloom doctor` first, so that the kernels are compiled.
Start-up is that of a process that only opens the device, and for the workflow also the import
of Snakemake. Bytes count as stored, at one thread's rates in the page cache.
Inputs stay in GENELOOM_BENCH_DATA; the large ones take about 6 GB for each seed.
"""

import argparse
import json
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from feature_cases import CASES, Case
from feature_inputs import MAKERS, Inputs
from harness import DATA, GENELOOM, Cost, median_seconds, row, timed

PYTHON = """
from pathlib import Path
from geneloom.kernels import Hardware
hardware = Hardware({!r})
"""
NAMED_PATH = re.compile(r"\{(\w+)\}[\w/.]*")
PROBE_BYTES = 1 << 24  # kept small, since a child's peak memory starts from its parent's


@dataclass(frozen=True)
class Floors:
    host_start: float
    device_start: float
    snakemake_start: float
    read_rate: float
    write_rate: float

    @classmethod
    def measure(cls, device: str, scratch: Path) -> "Floors":
        def seconds(*words: object) -> float:
            return min(timed(sys.executable, *words, quiet=True).seconds for _ in range(2))

        probe, data = scratch / "probe", bytearray(PROBE_BYTES)
        wake = "from geneloom.driver import wake_driver; wake_driver()" * (device != "cpu")
        with probe.open("w+b", buffering=0) as file:
            writing = median_seconds(16, lambda: file.write(data))
            file.seek(0)
            reading = median_seconds(16, lambda: file.readinto(data))
        probe.unlink()
        return cls(
            seconds("-c", PYTHON.format("cpu") + "hardware.host"),
            seconds("-c", wake + PYTHON.format(device) + "hardware.device"),
            seconds("-c", "import gc; gc.disable(); import snakemake.cli; gc.freeze()"),
            PROBE_BYTES / reading,
            PROBE_BYTES / writing,
        )

    def of(self, case: Case, read: int, written: int) -> float:
        start = self.device_start if case.on_device else self.host_start
        start += self.snakemake_start * (case.interface == "workflow")
        return start + read / self.read_rate + written / self.write_rate

    def __str__(self) -> str:
        return (
            f"start-up: {self.host_start:.2f} s, {self.device_start:.2f} s with the device, "
            f"{self.snakemake_start:.2f} s more for Snakemake; "
            f"GB/s: {self.read_rate / 1e9:.1f} read, {self.write_rate / 1e9:.1f} written"
        )


def chosen(patterns: list[str]) -> list[Case]:
    """The cases that match, with those that they continue."""
    cases: list[Case] = []
    for case in reversed(CASES):
        needed = any((c.interface, c.continues) == (case.interface, case.feature) for c in cases)
        if needed or any(fnmatch(f"{case.interface}/{case.feature}", p) for p in patterns):
            cases.insert(0, case)
    return cases


def make_inputs(inputs: Inputs, cases: list[Case]) -> dict[str, Path]:
    names = [name for name in MAKERS if any(f"{{{name}}}" in case.text for case in cases)]
    with ProcessPoolExecutor(len(names)) as pool:
        return dict(zip(names, pool.map(inputs.__getitem__, names), strict=True))


def stored_bytes(path: Path, since: float = 0) -> int:
    """Of the files at or under a path that changed since then. A sheet stands for its folder."""
    path = path.parent if path.name == "samples.tsv" else path
    stats = (file.stat() for file in (path, *path.rglob("*")) if file.is_file())
    return sum(stat.st_size for stat in stats if stat.st_mtime >= since)


def command(case: Case, folders: dict[str, Path], device: str) -> tuple[object, ...]:
    if case.interface == "python":
        device = device if case.on_device else "cpu"
        return sys.executable, "-c", PYTHON.format(device) + case.text.format_map(folders)
    words = f"run {case.text} --out {{out}}" if case.interface == "workflow" else case.text
    return *GENELOOM, *(word.format_map(folders) for word in words.split()), "--device", device


def slowest_stages(out: Path, since: float) -> str:
    seconds: dict[str, float] = defaultdict(float)
    for path in out.glob("logs/**/*.json"):
        if path.stat().st_mtime >= since:
            stage = path.relative_to(out).parts[1].removesuffix(".json")
            seconds[stage] += json.loads(path.read_text())["seconds"]
    return ", ".join(f"{stage} {spent:.1f}" for stage, spent in Counter(seconds).most_common())


def run(case: Case, folders: dict[str, Path], args: argparse.Namespace) -> Cost | None:
    """Prints the end of the log if the case fails."""
    with tempfile.TemporaryFile("w+") as log:
        try:
            return timed("timeout", args.timeout, *command(case, folders, args.device), log=log)
        except subprocess.CalledProcessError as error:
            log.seek(0)
            row(case.interface, case.feature, f"failed with {error.returncode}", log.read()[-1000:])
            return None


def time_cases(size: str, floors: Floors, scratch: Path, args: argparse.Namespace) -> bool:
    cases, succeeded = chosen(args.cases), True
    folders = make_inputs(Inputs(size, args.seed, args.device), cases)
    results: dict[tuple[str, str | None], Path] = {}
    for case in cases:
        out = results.get((case.interface, case.continues)) or Path(tempfile.mkdtemp(dir=scratch))
        folders["out"] = results[case.interface, case.feature] = out
        named = NAMED_PATH.finditer(case.text if case.reads is None else case.reads)
        read = sum(stored_bytes(Path(path[0].format_map(folders))) for path in named)
        started = time.time()
        if cost := run(case, folders, args):
            written = stored_bytes(out, started)
            floor = floors.of(case, read, written)
            times = (f"{number:.2f}" for number in (cost.seconds, floor))
            row(
                *(case.interface, case.feature, size, *times, f"{cost.seconds / floor:.1f}"),
                *(
                    f"{cost.cpu_seconds:.1f}",
                    f"{cost.host_mb:.0f}",
                    read // 10**6,
                    written // 10**6,
                ),
                slowest_stages(out, started),
            )
        succeeded &= cost is not None
        if not any(other.continues == case.feature for other in cases):
            shutil.rmtree(out)
    return succeeded


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=["*"], metavar="INTERFACE/FEATURE")
    parser.add_argument(
        "--sizes", nargs="+", choices=("small", "large"), default=["small", "large"]
    )
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--timeout", type=int, default=600, help="seconds for each case")
    args = parser.parse_args()
    if not chosen(args.cases):
        parser.error("the cases are " + " ".join(f"{c.interface}/{c.feature}" for c in CASES))
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        floors = Floors.measure(args.device, Path(scratch))
        row(f"seed {args.seed}", floors)
        row("interface | feature | size | s | floor | ratio | CPU s | peak MB | MB in | MB out")
        succeeded = [time_cases(size, floors, Path(scratch), args) for size in args.sizes]
    sys.exit(not all(succeeded))


if __name__ == "__main__":
    main()
