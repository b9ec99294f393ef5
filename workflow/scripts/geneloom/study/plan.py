"""Which jobs must run: those whose receipts do not show their results to be current."""

import graphlib
import os
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

from geneloom.study.checksums import ALWAYS_READ_BYTES, MISSING, Checksums
from geneloom.study.options import with_defaults
from geneloom.study.receipts import Job, Receipts


def trigger_of(out: str) -> str:
    """The file that each run writes anew, so that it is newer than any result."""
    trigger = Path(".snakemake/geneloom", f"{quote_plus(out)[-200:]}.json")
    return str(trigger.absolute() if Path(out).is_absolute() else trigger)  # a prefix leaves it so


class Plan:
    """A job is changed, damaged or current. A changed one outdates the jobs after it.

    A damaged one only lost some of its results, and mends them. Without `may_mend` it counts as
    changed, as do the jobs whose receipts are `forced`. `is_made` says whether Snakemake may make
    a given file anew in this run, by a rule that keeps no receipt.
    """

    def __init__(
        self,
        jobs: Iterable[Job],
        checksums: Checksums,
        forced: Collection[str] = (),
        is_made: Callable[[str], bool] = lambda path: False,
        may_mend: bool = True,
    ) -> None:
        self.jobs = {job.receipt: job for job in jobs}
        self.receipts, self._is_made = Receipts(checksums), is_made
        self.to_run: set[str] = set()
        self._below_parent: set[str] = set()  # Snakemake may start these for a parent's rule
        self._waits_for: dict[str, set[str]] = {}  # the nearest earlier jobs that run
        changed: set[str] = set()
        makers_of = {receipt: {*job.makers.values()} for receipt, job in self.jobs.items()}
        for receipt in graphlib.TopologicalSorter(makers_of).static_order():
            job, makers = self.jobs[receipt], makers_of[receipt]
            beyond = (self._waits_for[maker] for maker in makers - self.to_run)
            self._waits_for[receipt] = (makers & self.to_run).union(*beyond)
            if makers & self._below_parent or any(map(is_made, job.given)):
                self._below_parent.add(receipt)
            causes = changed if job.is_repeatable else self.to_run
            if receipt in forced or makers & causes or not self._has_run_so(job):
                changed.add(receipt)
                self.to_run.add(receipt)
            elif not self._is_whole(job):
                self.to_run.add(receipt)
                if not may_mend or receipt in self._below_parent or not self._is_exact(job):
                    changed.add(receipt)

    def inputs(self, job: Job, trigger: str) -> tuple[dict[str, list[str]], set[str]]:
        """The inputs to give Snakemake, and those to mark `ancient`, so that it follows the plan.

        A job that must run has none marked, and its trigger starts it. Snakemake does not examine
        the jobs below a running one, so it also names the receipts of those that it waits for.
        """
        makers = {*job.makers.values()}
        if job.receipt in self.to_run:
            earlier = sorted(makers | self._waits_for[job.receipt])
            return {**job.inputs, "after": [trigger, *earlier]}, set()
        # Snakemake would rerun a job for an input that is lost, so the trigger stands in for it.
        lost = {path for path in job.makers if not Path(path).exists()}
        inputs = {
            role: [trigger if path in lost else path for path in files]
            for role, files in job.inputs.items()
        }
        # Through these files Snakemake passes on what it starts by itself.
        plain = {*filter(self._is_made, job.given)}
        oldest = min(map(_earliest_date, (*job.outputs, job.receipt, job.benchmark)))
        for maker in makers - self.to_run:
            latest = max(Path(maker).stat().st_mtime, Path(maker).lstat().st_mtime)
            if maker in self._below_parent or latest <= oldest:
                plain.add(maker)
        return inputs | {"after": [trigger, *sorted(makers)]}, {
            trigger,
            *job.files,
            *makers,
        } - plain

    def _has_run_so(self, job: Job) -> bool:
        """Whether the job last ran with these options, on inputs that held the same.

        An option or an input that a later release added changes nothing while it is not used.
        """
        receipt, head = self.receipts.read(job.receipt), job.head
        if any(receipt.get(key) != head[key] for key in ("format", "version", "revision")):
            return False
        if not all(isinstance(receipt.get(key), dict) for key in ("options", "inputs", "outputs")):
            return False
        if _used(with_defaults(receipt["options"])) != _used(with_defaults(head["options"])):
            return False
        was = _used(receipt["inputs"])
        sizes = {mark.partition(":")[0] for marks in was.values() for mark in marks}
        present = [*filter(os.path.isfile, job.given)]
        if any(str(Path(path).stat().st_size) not in sizes for path in present):
            return False
        large = [path for path in present if Path(path).stat().st_size > ALWAYS_READ_BYTES]
        with ThreadPoolExecutor() as pool:  # of files that were copied, every byte is read
            list(pool.map(self.receipts.checksums.of_input, large))
        now = _used(self.receipts.inputs(job))
        # A file that is missing is a parent's temporary one. Snakemake knows whether it changes.
        return now.keys() == was.keys() and all(
            len(marks) == len(was[role])
            and all(mark in (old, MISSING) for mark, old in zip(marks, was[role], strict=True))
            for role, marks in now.items()
        )

    def _is_whole(self, job: Job) -> bool:
        """Results that are no longer asked for do not matter."""
        wanted, extras = {*map(job.name, job.outputs)}, job.params.get("extras", ())
        recorded = {
            name: mark
            for name, mark in self.receipts.recorded(job.receipt).items()
            if {name, str(Path(name).parent)} & wanted or any(map(Path(name).match, extras))
        }
        return all(map(os.path.exists, job.outputs)) and recorded == self.receipts.outputs(job)

    def _is_exact(self, job: Job) -> bool:
        """Whether a new receipt would say what the old one does, which later receipts quote."""
        receipt = self.receipts.read(job.receipt)
        now = job.head["options"], self.receipts.inputs(job)
        return (receipt["options"], receipt["inputs"]) == now


def _used(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value not in (None, [])}


def _earliest_date(output: str | Path) -> float:
    """No later than the date that Snakemake takes for an output."""
    paths = filter(Path.exists, (Path(output), Path(output, ".snakemake_timestamp")))
    dates = (facts.st_mtime for path in paths for facts in (path.stat(), path.lstat()))
    return min(dates, default=float("inf"))
