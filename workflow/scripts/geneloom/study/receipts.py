"""A job's receipt: its revision and options, what each input held, and what it wrote.

A receipt names no path outside the run's folder, so it stays true when folders are moved or copied.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

from geneloom.study.checksums import Checksums, files_in, read_json

FORMAT, VERSION = "geneloom receipt", 1
# The params that are no options. `extras` has patterns, from the run's folder, of files that a job
# writes only for some inputs. `paths` tells a script where files are, and decides no result.
NO_OPTIONS = ("revision", "extras", "paths")

Receipt = dict[str, Any]


def trigger_of(out: str) -> str:
    """The file that each run writes anew, so that it is newer than any result."""
    return f".snakemake/geneloom/{quote_plus(out)[-200:]}.json"


def listed(files: str | Iterable[str] | None) -> list[str]:
    return [str(file) for file in ([files] if isinstance(files, str) else files or ())]


def matcher(places: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a file is one of `places`, lies in one, or fits one that is a pattern."""
    names = set(places)
    patterns = [name for name in names if "*" in name]
    return lambda name: (
        name in names or name.rpartition("/")[0] in names or any(map(Path(name).match, patterns))
    )


@dataclass(frozen=True)
class Job:
    """One job of a rule, as the plan expects it to run, or as its script finds it."""

    out: str  # the run's folder
    inputs: Mapping[str, list[str]]  # by their names in the rule
    outputs: list[str]
    receipt: str
    log: str
    params: Mapping[str, Any]
    # For each input that is a result, the receipt of the job that makes it.
    makers: Mapping[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """The stage, and its part if it has several jobs: `index`, or `align/0001`."""
        return str(Path(*Path(self.name(self.receipt)).with_suffix("").parts[1:]))

    @property
    def stage(self) -> str:
        return self.key.partition("/")[0]

    @property
    def is_repeatable(self) -> bool:
        """Or else its results tell of the jobs before it, and its receipt lies with the logs."""
        return self.receipt.endswith(".json")

    @property
    def note(self) -> Path:
        """What varies from run to run: the device, the time, the libraries' versions."""
        return Path(self.out, "logs", f"{self.key}.json")

    @property
    def benchmark(self) -> Path:
        return Path(self.out, "benchmarks", f"{self.key}.tsv")

    @property
    def files(self) -> list[str]:
        return [path for files in self.inputs.values() for path in files]

    @property
    def given(self) -> list[str]:
        return [path for path in self.files if path not in self.makers]

    @property
    def head(self) -> Receipt:
        options = {key: value for key, value in self.params.items() if key not in NO_OPTIONS}
        return {
            "format": FORMAT,
            "version": VERSION,
            "revision": self.params.get("revision"),
            "options": json.loads(json.dumps(options, default=str)),
        }

    @property
    def places(self) -> list[str]:
        """Where it may write, from the run's folder: files, folders and patterns."""
        return [*map(self.name, self.outputs), *self.params.get("extras", ())]

    def name(self, path: str | Path) -> str:
        return str(Path(path).relative_to(self.out))

    def written(self) -> Iterator[Path]:
        """The files that lie at its outputs now."""
        patterns = self.params.get("extras", ())
        extras = (path for pattern in patterns for path in sorted(Path(self.out).glob(pattern)))
        return (file for path in (*map(Path, self.outputs), *extras) for file in files_in(path))


class Receipts:
    """The receipts of one folder, each read once."""

    def __init__(self, checksums: Checksums) -> None:
        self.checksums = checksums
        self.read = cache(lambda path: read_json(Path(path)))
        self._origin = cache(self._origin_of)

    def inputs(self, job: Job) -> dict[str, list[str]]:
        """A user's file stands for its bytes, and a result for its bytes and how it was made."""
        return {role: [self._mark(job, path) for path in job.inputs[role]] for role in job.inputs}

    def outputs(self, job: Job, threads: int = 1) -> dict[str, str]:
        paths = list(job.written())
        with ThreadPoolExecutor(threads) as pool:
            marks = (pool.map if threads > 1 else map)(self.checksums.of_result, paths)
            return dict(zip(map(job.name, paths), marks, strict=True))

    def recorded(self, receipt: str | Path) -> dict[str, str]:
        """The checksum of each file that a job wrote. A damaged receipt names none."""
        outputs = self.read(str(receipt)).get("outputs")
        return outputs if isinstance(outputs, dict) else {}

    def _mark(self, job: Job, path: str) -> str:
        if maker := job.makers.get(path):
            return self._origin(maker, job.name(path))
        return self.checksums.of_input(path)

    def _origin_of(self, maker: str, name: str) -> str:
        written = self.recorded(maker)
        held: Any = written.get(name) or [
            mark for file, mark in written.items() if file.startswith(f"{name}/")
        ]
        if name.endswith(".index"):  # its shards follow the budget, and change no result
            held = None
        facts = [held, *map(self.read(maker).get, ("revision", "options", "inputs"))]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]
