"""A run as its user sees it: the stages as they go by, in place of Snakemake's bookkeeping."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache

PLANNED = re.compile(r"(\w+) +(\d+)")
STARTED = re.compile(r"(?:local)?rule (\w+):")
FINISHED = re.compile(r"Finished jobid: \d+ \(Rule: (\w+)\)")
PROGRESS = re.compile(r"geneloom: ([^:]+: [\d,]+ (?:of [\d,]+ )?\w+)")
SECONDS_BETWEEN_LINES = 10.0


class StageDisplay:
    """Reads what Snakemake and its jobs write to standard error.

    `stages` gives what each stage does, once Snakemake has planned the run.
    """

    def __init__(self, stages: Callable[[], Mapping[str, str]]) -> None:
        self._stages = cache(stages)
        self.is_running = False  # not in a dry run, nor where Snakemake is asked for another task
        self.is_current = False
        self._left: Counter[str] = Counter()
        self._planned: dict[str, int] = {}
        self._started: dict[str, float] = {}
        self._last_shown = 0.0

    def read(self, line: str) -> None:
        self.is_running |= line.startswith("Select jobs to execute")
        self.is_current |= line.startswith("Nothing to be done")
        if (found := PLANNED.fullmatch(line)) and found[1] in self._stages():
            self._planned[found[1]] = self._left[found[1]] = int(found[2])
        elif (found := STARTED.fullmatch(line)) and found[1] in self._planned:
            self._start(found[1])
        elif (found := FINISHED.fullmatch(line)) and found[1] in self._started:
            self._finish(found[1])
        elif found := PROGRESS.fullmatch(line):
            self._show_now_and_then(found[1])

    def _start(self, name: str) -> None:
        if self.is_running and name not in self._started:
            self._started[name] = time.monotonic()
            jobs = self._planned[name]
            step = f"[{len(self._started)}/{len(self._planned)}]"
            about = self._stages()[name].removesuffix(".")
            about = about[:1].lower() + about[1:] + f" ({jobs:,} jobs)" * (jobs > 1)
            self._show(f"{step} {name}: {about}")

    def _finish(self, name: str) -> None:
        self._left[name] -= 1
        seconds, jobs = time.monotonic() - self._started[name], self._planned[name]
        if self._left[name]:
            self._show_now_and_then(f"{name}: {jobs - self._left[name]:,} of {jobs:,} jobs")
        elif seconds >= SECONDS_BETWEEN_LINES:
            self._show(f"      {name}: done in {seconds:,.0f} s")

    def _show_now_and_then(self, text: str) -> None:
        if time.monotonic() - self._last_shown >= SECONDS_BETWEEN_LINES:
            self._show(f"      {text}")

    def _show(self, text: str) -> None:
        self._last_shown = time.monotonic()
        print(text, file=sys.stderr, flush=True)
