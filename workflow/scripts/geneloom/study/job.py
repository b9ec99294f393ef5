"""The setting of a rule's script: its log, its hardware, and a receipt for what it did."""

import gc
import resource
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.boundary import error_boundary
from geneloom.files import remove_partials, write_json
from geneloom.formats.records import Lane, Sample
from geneloom.kernels import Hardware
from geneloom.kernels.building import check_compiler
from geneloom.study.checksums import Checksums
from geneloom.study.gpus import own_gpu
from geneloom.study.receipts import Receipts, Recipe

if TYPE_CHECKING:
    from geneloom.abundance.table import Catalogue


@contextmanager
def job(snakemake: Any) -> Iterator[Hardware]:
    """Run a script's body, while the checksums of its inputs are taken."""
    started, log, resources = time.monotonic(), Path(snakemake.log[0]), snakemake.resources
    recipe, note = Recipe(**snakemake.params.recipe), log.with_suffix(".json")
    with ExitStack() as stack:
        stack.enter_context(error_boundary(stack.enter_context(log.open("w", encoding="utf-8"))))
        for output in (*snakemake.output, *(Path(recipe.out, name) for name in recipe.extras)):
            remove_partials(output)
        receipts = Receipts(Checksums([*Path(recipe.out).glob("logs/*.json"), note]))
        hasher = ThreadPoolExecutor(max(1, snakemake.threads // 4))
        stack.callback(hasher.shutdown, cancel_futures=True)
        hashed = hasher.map(receipts.checksums.of_input, recipe.given)

        # A job that asked its scheduler for no GPU may still see one, and must leave it alone.
        choice = resources.get("device", "cpu") if _asks_for_gpu(resources) else "cpu"
        if choice != "cpu":
            stack.enter_context(own_gpu())
        hardware = Hardware(choice, snakemake.threads, resources.get("device_mb") or None)
        hardware.grant(resources.mem_mb, enforced=resources.place == "cluster")
        check_compiler(hardware.host)
        yield hardware

        list(hashed)
        receipt = receipts.of(recipe)
        used = {
            "device": (hardware.host if choice == "cpu" else hardware.device).name,
            "seconds": round(time.monotonic() - started, 2),
            "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000,
            "asked_mb": resources.mem_mb,
        }
        write_json(note, used | {"seen": receipts.checksums.seen})
        write_json(recipe.receipt, receipt)
    gc.freeze()  # the process ends next, and need not spend time collecting its modules


def _asks_for_gpu(resources: Mapping[str, Any]) -> bool:
    """Some Slurm sites take only `--gres=gpu:...`, and there `gpu` must be 0."""
    return bool(resources.get("gpu")) or "gpu" in str(resources.get("gres", "")).lower()


def optional_inputs(snakemake: Any, *roles: str) -> dict[str, str | None]:
    """The file of each role, as keywords for a library's function."""
    return {role: snakemake.input.get(role) or None for role in roles}


def counted_catalogue(snakemake: Any) -> "Catalogue":
    """What the samples' counts refer to. Only a shotgun study has an index of it."""
    from geneloom.index.file_format import load_lengths

    inputs = snakemake.input
    return load_lengths(inputs.fm_index[0]) if inputs.fm_index else str(inputs.catalogue)


def samples_of(lanes: Iterable[tuple[str, bool, bool]], reads: Iterable[str]) -> list[Sample]:
    """The inverse of `Plan.lanes` and `Plan.read_files`."""
    files, samples = map(Path, reads), dict[str, list[Lane]]()
    for name, is_paired, interleaved in lanes:
        lane = Lane(next(files), next(files) if is_paired else None, interleaved)
        samples.setdefault(name, []).append(lane)
    return [Sample(name, tuple(lanes)) for name, lanes in samples.items()]
