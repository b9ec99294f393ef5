"""Which jobs must run: those whose receipts do not show their results to be current."""

import graphlib
import os
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from geneloom.study.checksums import ALWAYS_READ_BYTES, MISSING, Checksums, read_json
from geneloom.study.logs import messages
from geneloom.study.options import with_defaults
from geneloom.study.receipts import Job, Receipts, matcher

MISREAD = ("look like Phred+64", "they count twice")  # in the warnings of 62920a9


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
        self.below_parent: set[str] = set()  # Snakemake may start these for a parent's rule
        changed: set[str] = set()
        makers_of = {receipt: {*job.makers.values()} for receipt, job in self.jobs.items()}
        for receipt in graphlib.TopologicalSorter(makers_of).static_order():
            job, makers = self.jobs[receipt], makers_of[receipt]
            if is_below := bool(makers & self.below_parent) or any(map(is_made, job.given)):
                self.below_parent.add(receipt)
            causes = changed if job.is_repeatable and not is_below else self.to_run
            if receipt in forced or makers & causes or not self._has_run_so(job):
                changed.add(receipt)
                self.to_run.add(receipt)
            elif not self._is_whole(job):
                self.to_run.add(receipt)
                if not may_mend or is_below or not self._is_exact(job):
                    changed.add(receipt)

    def inputs(self, job: Job, trigger: str) -> tuple[dict[str, list[str]], set[str]]:
        """The inputs to give Snakemake, and those to mark `ancient`, so that it follows the plan.

        A job that must run has none marked, and its trigger starts it. For a current job, the
        trigger stands in for the results that are being mended: Snakemake would rerun the job for
        a lost one, and does not examine the jobs below a running one.
        """
        makers = {*job.makers.values()}
        if job.receipt in self.to_run:
            return {**job.inputs, "after": [trigger, *sorted(makers)]}, set()
        makers -= self.to_run
        inputs = {
            role: [trigger if job.makers.get(path) in self.to_run else path for path in files]
            for role, files in job.inputs.items()
        }
        # Through these files Snakemake passes on what it starts by itself.
        plain = {*filter(self._is_made, job.given)}
        oldest = min(date for path in dated_outputs(job) for date in _dates(path))
        for maker in makers:
            if maker in self.below_parent or max(_dates(Path(maker))) <= oldest:
                plain.add(maker)
        ancient = {trigger, *job.files, *makers} - plain
        return inputs | {"after": [trigger, *sorted(makers)]}, ancient

    def _has_run_so(self, job: Job) -> bool:
        """Whether the job last ran with these options, on inputs that held the same.

        An option or an input that a later release added changes nothing while it is not used.
        """
        receipt, head = self.receipts.read(job.receipt), job.head
        if any(receipt.get(key) != head[key] for key in ("format", "version", "revision")):
            return False
        if not all(isinstance(receipt.get(key), dict) for key in ("options", "inputs", "outputs")):
            return False
        options = _in_todays_terms(receipt["options"], job)
        if options is None or _used(with_defaults(options)) != _used(
            with_defaults(head["options"])
        ):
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
        is_wanted, written = matcher(job.places), self.receipts.recorded(job.receipt)
        recorded = {name: mark for name, mark in written.items() if is_wanted(name)}
        return all(map(os.path.exists, job.outputs)) and recorded == self.receipts.outputs(job)

    def _is_exact(self, job: Job) -> bool:
        """Whether a new receipt would say what the old one does, which later receipts quote."""
        receipt = self.receipts.read(job.receipt)
        now = job.head["options"], self.receipts.inputs(job)
        return (receipt["options"], receipt["inputs"]) == now


def _in_todays_terms(options: dict[str, Any], job: Job) -> dict[str, Any] | None:
    """A receipt's options, or None if its job misread a file that is now read rightly.

    62920a9 only warned of such files, and its `phred64: false` was a default and no choice. A new
    revision would align every study again for the sake of those few.
    """
    if "reads" not in options or "versions" in read_json(job.note):
        return options
    if any(sign in text for text in messages([job.log]) for sign in MISREAD):
        return None
    is_default = job.params["reads"].get("phred64") is None and not options["reads"].get("phred64")
    return options | {"reads": options["reads"] | {"phred64": None}} if is_default else options


def _used(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value not in (None, [])}


def dated_outputs(job: Job) -> list[Path]:
    """The files whose dates Snakemake may take for those of the job's outputs."""
    paths = [*map(Path, job.outputs), Path(job.receipt), job.benchmark]
    stamps = [path / ".snakemake_timestamp" for path in paths if path.is_dir()]
    return [path for path in (*paths, *stamps) if path.exists()]


def _dates(path: Path) -> list[float]:
    """A link has its own date, and that of its file."""
    return [path.stat().st_mtime, path.lstat().st_mtime]
