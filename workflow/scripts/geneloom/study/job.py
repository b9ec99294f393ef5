"""The setting of a rule's script: its log, its hardware, and a receipt for what it did."""

import gc
import glob
import resource
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.boundary import error_boundary
from geneloom.driver import wake_driver
from geneloom.errors import InputError
from geneloom.files import remove_partials, write_json
from geneloom.study.checksums import SHARED_FOLDER, Checksums, files_in, status
from geneloom.study.gpus import own_gpu
from geneloom.study.receipts import Job, Receipts, listed, trigger_of
from geneloom.study.versions import imported_versions

if TYPE_CHECKING:
    from geneloom.kernels import Hardware

AGAIN = "Run the same command again."


@contextmanager
def job(snakemake: Any) -> Iterator["Hardware"]:
    """Run a script's body, and write the receipt of what Snakemake really gave it.

    The inputs are hashed beside the body. If one changes before both end, the job fails. The
    GPU opens beside it too, so a script that uses one imports its engine in the body.
    """
    started, out = time.monotonic(), snakemake.config["out"]
    with ExitStack() as stack:
        log = stack.enter_context(Path(snakemake.log[0]).open("w", encoding="utf-8"))
        stack.enter_context(error_boundary(log))
        receipts = Receipts(Checksums(Path(out).glob("logs/*.json"), SHARED_FOLDER))
        this = _as_given(snakemake, receipts)
        note = stack.enter_context(_noted(this, receipts))
        _complete_inputs(snakemake.input, snakemake.config["input_is_list"][this.stage])
        before = _statuses(this)
        hasher = ThreadPoolExecutor(max(1, snakemake.threads // 4))
        stack.callback(hasher.shutdown, cancel_futures=True)
        hashed = hasher.map(lambda path: _take_in(this, path, receipts), this.files)

        # A job that asked its scheduler for no GPU may still see one, and must leave it alone.
        choice = snakemake.config["device"] if _asks_for_gpu(snakemake.resources) else "cpu"
        if choice != "cpu":
            stack.enter_context(own_gpu())
            wake_driver()
        hardware = _hardware(snakemake, choice, is_first=not this.makers)
        yield hardware

        list(hashed)
        outputs = receipts.outputs(this, snakemake.threads)
        marks = {"inputs": receipts.inputs(this), "outputs": outputs}
        if changed := sorted(dict(_statuses(this).items() ^ before.items())):
            raise InputError(f"{changed[0]} changed while {this.stage} read it. {AGAIN}")
        note["outputs"] = outputs
        note["device"] = (hardware.host if choice == "cpu" else hardware.device).name
        note["seconds"] = round(time.monotonic() - started, 2)
        note["asked_mb"] = snakemake.resources.get("mem_mb")
        write_json(this.receipt, this.head | marks)
    gc.freeze()  # the process ends next, and need not spend time collecting its modules


def _hardware(snakemake: Any, choice: str, is_first: bool) -> "Hardware":
    """A study's first jobs try the compiler on every kernel, before time goes into any stage."""
    from geneloom.kernels import Hardware
    from geneloom.kernels.building import check_compiler

    config = snakemake.config
    budget = config["memory_mb"] if choice == config["device"] else None
    hardware = Hardware(choice, snakemake.threads, budget)
    if memory_mb := snakemake.resources.get("mem_mb"):
        hardware.grant(memory_mb, enforced=config.get("is_remote", False))
    if is_first:
        check_compiler(hardware.host)
    return hardware


def _as_given(snakemake: Any, receipts: Receipts) -> Job:
    """The receipts in the input `after` tell the results among its inputs from the user's files."""
    inputs = {role: listed(files) for role, files in snakemake.input.items()}
    trigger, *earlier = inputs.pop("after", [""])
    out, receipt = snakemake.config["out"], snakemake.output.receipt
    outputs = [path for path in snakemake.output if path != receipt]
    this = Job(out, inputs, outputs, receipt, snakemake.log[0], dict(snakemake.params.items()))
    if trigger in this.files:
        raise InputError(f"{this.stage} was started before one of its inputs was mended. {AGAIN}")
    made = {maker: maker for maker in earlier}
    for maker in earlier:
        for file in (Path(out, name) for name in receipts.recorded(maker)):
            made[str(file)] = made[str(file.parent)] = maker
    return replace(this, makers={path: made[path] for path in this.files if path in made})


def _complete_inputs(inputs: Any, is_list: Mapping[str, bool]) -> None:
    """A parent that replaces a rule's inputs may leave some out, or give one file for a list."""
    for role in is_list:
        if is_list[role] or not inputs.get(role):
            setattr(inputs, role, listed(inputs.get(role)))


@contextmanager
def _noted(this: Job, receipts: Receipts) -> Iterator[dict[str, Any]]:
    """The job's note. However the job ends, that shows a later run which files are geneloom's."""
    receipts.checksums.recall(this.note)
    planned = receipts.read(trigger_of(this.out)).get("to_run", {})
    earlier = planned.get(this.receipt, {}) | receipts.recorded(this.note)
    unfinished = {*receipts.read(str(this.note)).get("unfinished", ())}  # by a job that was killed
    write_json(this.note, {"outputs": earlier, "unfinished": sorted({*unfinished, *this.places})})
    this.benchmark.unlink(missing_ok=True)  # Snakemake would write through a link
    for place in (*this.places, this.name(this.receipt)):
        remove_partials(this.out, place if "*" in place else glob.escape(place))
    note: dict[str, Any] = {}
    try:
        yield note
    finally:
        note["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
        written = note["outputs"] if "outputs" in note else receipts.outputs(this)  # if it failed
        note |= {"versions": imported_versions(), "outputs": earlier | written}
        note["unfinished"] = sorted(unfinished.difference(this.places))
        write_json(this.note, note | {"seen": receipts.checksums.seen})


def _statuses(this: Job) -> dict[Path, str]:
    return {file: status(file) for path in this.files for file in files_in(Path(path))}


def _take_in(this: Job, path: str, receipts: Receipts) -> None:
    """Hash a user's file, or see that a result is what its receipt says; in a folder, by size."""
    if path not in this.makers:
        receipts.checksums.of_input(path)
    elif path != this.makers[path]:
        recorded = receipts.recorded(this.makers[path])
        for file in files_in(Path(path)):
            is_alone = str(file) == path
            mark = receipts.checksums.of_result(file) if is_alone else f"{file.stat().st_size}:"
            if not recorded.get(this.name(file), "").startswith(mark):
                raise InputError(f"{file} has changed since it was made. {AGAIN}")


def _asks_for_gpu(resources: Mapping[str, Any]) -> bool:
    """Some Slurm sites take only `--gres=gpu:...`, and there `gpu` must be 0."""
    return bool(resources.get("gpu")) or "gpu" in str(resources.get("gres", "")).lower()
