"""A stage's jobs, as the directives of a Snakemake rule."""

import gc
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient, directory, report

from geneloom.driver import has_driver
from geneloom.study.plan import Plan
from geneloom.study.receipts import Recipe
from geneloom.study.stages.record import BESIDE_GPU, PART, Files, Job, Stage, listed


class Directives:
    """Snakemake's own signs of change would miss some and imagine others, so we decide for it.

    The inputs of a job that is current are `ancient`. Any other job's are not, and one of them is
    `trigger`, a file newer than any result.
    """

    def __init__(
        self, workflow: Any, plan: Plan, stage: Stage, to_run: Mapping[str, set[str]], trigger: str
    ) -> None:
        self._workflow = workflow
        self._plan, self._stage, self._to_run, self._trigger = plan, stage, to_run, trigger
        self._jobs = {job.part: job for job in plan.jobs[stage.name]}
        self._first = plan.jobs[stage.name][0]
        self._part = PART if self._first.part else ""
        self._serial = [job.part for job in self._jobs.values() if job.may_be_serial]
        self._serial_to_run = sum(plan.path(stage.receipt(part)) in to_run for part in self._serial)
        self.asks_for_gpu = stage.on_device and plan.top.device != "cpu"

    def _recipe(self, wildcards: Any) -> Recipe:
        log = self._stage.file("logs", self._job(wildcards).part, ".log")
        return self._plan.recipes[self._plan.path(log)]

    def _job(self, wildcards: Any) -> Job:
        return self._jobs[wildcards.get("part", "")]

    def file(self, folder: str, ending: str) -> str:
        return self._plan.path(self._stage.file(folder, self._part, ending))

    def input(self, wildcards: Any) -> dict[str, Any]:
        recipe = self._recipe(wildcards)
        earlier = {*recipe.makers, *self._to_run.get(recipe.receipt, ())}
        files = {**self._job(wildcards).inputs, "after": [self._trigger, *sorted(earlier)]}
        if recipe.receipt in self._to_run:
            return _each(str, files)
        if _forces_nothing(self._workflow):  # Snakemake reruns a job for an input that was lost
            files = {role: _present(paths) for role, paths in files.items()}
        return _each(ancient, files)

    @property
    def output(self) -> dict[str, Any]:
        receipt = self._plan.path(self._stage.receipt(self._part))
        return _each(_flagged, {**self._first.outputs, "receipt": receipt})

    def threads(self, wildcards: Any) -> int:
        """Snakemake starts jobs side by side only if their threads fit the machine's cores.

        A job on a cluster works this out again, and must come to the number that it was given.
        """
        top, stage = self._plan.top, self._stage
        job, cores = self._job(wildcards), _local_cores(self._workflow)
        if stage.is_local:
            return 1
        if job.may_be_serial:
            sharing = self._serial_to_run if cores else len(self._serial)
            return max(1, min(top.threads, cores or top.threads) // max(1, sharing))
        has_room = job is self._first and cores * BESIDE_GPU >= 1
        if has_room and top.device != "cpu" and has_driver():
            return min(top.threads, int(cores * stage.share_of_cores))
        return top.threads

    @property
    def resources(self) -> dict[str, Any]:
        """These rerun nothing when they change."""
        top, stage = self._plan.top, self._stage
        device = {"gpu": int(self.asks_for_gpu), "device": top.device}
        return {
            **(device if stage.on_device else {}),
            "device_mb": (top.memory_mb or 0) * (stage.on_device or top.device == "cpu"),
            "mem_mb": stage.mem_mb.resource(top.device == "gpu"),
            "runtime": stage.runtime.resource(top.device == "gpu"),
        }

    @property
    def params(self) -> dict[str, Any]:
        """Functions, since Snakemake would read the braces in a value as a pattern."""

        def value(key: str) -> Callable[[Any], Any]:
            return lambda wildcards: {**(job := self._job(wildcards)).options, **job.paths}[key]

        return {
            **{key: value(key) for key in (*self._first.options, *self._first.paths)},
            "recipe": lambda wildcards: vars(self._recipe(wildcards)),
            "script": self._stage.script,
        }


def hasten_exit() -> None:
    """Snakemake would wait a second for its rate limiter's timers, and then collect its modules."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
    gc.freeze()


def _present(files: Files) -> Files:
    found = [*filter(os.path.exists, listed(files))]
    return files if found == listed(files) else found


def _forces_nothing(workflow: Any) -> bool:
    """Whether Snakemake will leave alone every job that we find current."""
    asked = workflow.dag_settings
    if asked is None or asked.forceall or asked.forcerun or asked.forcetargets:
        return False
    return {trigger.name for trigger in asked.rerun_triggers} == {"MTIME"}


def _local_cores(workflow: Any) -> int:
    """Those of a run on one machine, or else 0."""
    if workflow.local_exec and not workflow.remote_exec:
        with suppress(WorkflowError):  # some of Snakemake's tasks are given no cores
            return int(workflow.cores)
    return 0


def _each(flag: Callable[[str], Any], files: Mapping[str, Files]) -> dict[str, Any]:
    return {
        role: flag(paths) if isinstance(paths, str) else [*map(flag, listed(paths))]
        for role, paths in files.items()
    }


def _flagged(path: str) -> Any:
    if path.endswith(".html"):
        return report(path, caption="../report/page.rst", category="Study")
    return directory(path.rstrip("/")) if path.endswith("/") else path
