"""What Snakemake's own process does for a run, before its first job and after its last."""

import gc
import os
import threading
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import write_json
from geneloom.study.checksums import SHARED_FOLDER, Checksums
from geneloom.study.ownership import refuse_losses
from geneloom.study.plan import Plan, dated_outputs
from geneloom.study.receipts import Job, trigger_of
from geneloom.study.study import Study

MOST_CLOCK_SKEW = 60  # seconds; a long job outlasts that


def start_run(
    study: Study,
    jobs: Collection[Job],
    forced: Collection[str],
    may_mend: bool,
    stages: Mapping[str, str],
    may_delete: bool,
) -> Plan:
    """Plan the run, and write its trigger, which also tells `geneloom run` the jobs and stages.

    With `may_delete`, Snakemake has some task other than running jobs, such as --delete-all-output.
    """
    out, trigger = Path(study.top.out), Path(trigger_of(study.top.out))
    checksums = Checksums([*out.glob("logs/**/*.json"), trigger], SHARED_FOLDER)
    ours = {path for job in jobs for path in job.outputs}
    plan = Plan(jobs, checksums, forced, lambda path: path in ours or study.is_made(path), may_mend)
    refuse_losses(plan, study.given, out, every_job=may_delete)
    # Snakemake passes over a newer file that holds what it held before, hence the token.
    content = {"token": os.urandom(8).hex(), "seen": checksums.seen, "stages": stages}
    listing = [{"receipt": job.receipt, "log": job.log, "outputs": job.outputs} for job in jobs]
    # Snakemake deletes a receipt before its job starts, and with it the list of earlier results.
    to_run = {receipt: plan.receipts.recorded(receipt) for receipt in sorted(plan.to_run)}
    write_json(trigger, content | {"jobs": listing, "to_run": to_run})
    now = trigger.stat().st_mtime  # by the file system's clock, which may not be this machine's
    if not may_delete:
        _refuse_future_inputs(plan, now)
    # A result dated in the future would keep its job from starting, and fail the jobs that read it.
    for path in (path for job in jobs if plan.to_run for path in dated_outputs(job)):
        if path.lstat().st_mtime > now:
            os.utime(path, (now - 1, now - 1), follow_symlinks=False)
    gc.freeze()  # what is loaded by now lives to the end, which with no job to run is near
    return plan


def _refuse_future_inputs(plan: Plan, now: float) -> None:
    """Snakemake would let the job finish, and then discard its results as older than its input."""
    for receipt in sorted(plan.to_run):
        for path in map(Path, plan.jobs[receipt].given):
            if path.exists() and path.stat().st_mtime > now + MOST_CLOCK_SKEW:
                raise InputError(
                    f"{path} is dated in the future ({time.ctime(path.stat().st_mtime)}), which "
                    "Snakemake does not allow. Give it, and any like it, today's date with `touch`."
                )


def hasten_exit() -> None:
    """Snakemake would wait a second for its rate limiter's timers, and then collect its modules."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
    gc.freeze()
