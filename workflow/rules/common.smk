# The config and the study, and what several rules share.

import glob
import os
import sys
import time
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path

import yaml

sys.path.insert(0, f"{workflow.current_basedir}/../scripts")

from geneloom.driver import has_driver
from geneloom.errors import GeneloomError
from geneloom.study.logs import show_causes
from geneloom.study.process import hasten_exit, share_library_with_scripts
from geneloom.study.resources import by_input_size
from geneloom.study.study import Study

STARTED = time.time()
# `geneloom run` gives the whole config, and works in the folder of results.
IS_LAUNCHED = config.pop("launched", False)
if not IS_LAUNCHED and Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


def read_study():
    """In a module, `__name__` is the module's name, and relative paths may have a prefix."""
    paths = workflow.modifier.path_modifier
    values = (value if isinstance(value, list) else [value] for value in config.values())
    if any("storage_object" in getattr(x, "flags", ()) for x in sum(values, [paths.modify("x")])):
        raise WorkflowError("geneloom takes no storage plugin: its files must be on a file system")
    schema = Path(workflow.source_path("../schemas/samples.schema.yaml")).read_bytes()
    made = (lambda path: bool(as_parent_names(path))) if __name__ else None
    try:
        study = Study(config, yaml.safe_load(schema), paths.prefix or "", made)
    except GeneloomError as error:
        raise WorkflowError(str(error)) from None
    if set("{}") & set(study.top.out):
        raise WorkflowError(f"Snakemake reads the braces in out ({study.top.out}) as a pattern")
    return study


share_library_with_scripts()
STUDY = read_study()
TOP, OPTIONS, result = STUDY.top, STUDY.options, STUDY.path
config = asdict(TOP) | OPTIONS  # as the scripts get it: checked, and with every default
IS_SHOTGUN, IS_AMPLICON = (TOP.study == kind and not TOP.table for kind in ("shotgun", "amplicon"))
GPU = int(TOP.device != "cpu")
CPU_ENV = "../../envs/cpu.yaml"
GPU_ENV = "../../envs/gpu.yaml" if GPU else CPU_ENV


def as_typed(value):
    """For a param with the user's text, in which Snakemake would read braces as a pattern."""
    return lambda wildcards: value


def section(name, keys):
    """Only the keys that decide a stage, so that a change of another does not rerun it."""
    return {getattr(key, "name", key): OPTIONS[name][getattr(key, "name", key)] for key in keys}


def of_batches(kind):
    return [result("batches", batch, kind) for batch in STUDY.batches]


def tables_in(folders, names):
    files = [*(f"{name}.tsv" for name in names), "counts.biom"]
    return [result(folder, file) for folder in folders for file in files]


def parts_in(folders):
    """Where tables too large for text are kept."""
    return [f"{glob.escape(folder)}/parts/*.biom" for folder in folders]


def if_on_cpu(factor):
    """How much more a job needs, unless it is sure of a GPU."""
    return 1 if TOP.device == "gpu" else factor


def is_remote():
    """Whether this process runs a job for another Snakemake, as on a cluster's node."""
    return bool(workflow.dag_settings.target_jobs)


def local_cores():
    """Those of a run on one machine, or else 0. Some of Snakemake's tasks have no executor."""
    executor = workflow.executor_plugin
    is_local = executor and executor.common_settings.local_exec and not is_remote()
    return workflow.cores if is_local else 0


def beside_gpu(share):
    """Threads that leave room for another job, on a machine whose GPU does most of the work."""

    def threads(wildcards):
        is_first = wildcards.get("part") in (None, next(iter(STUDY.batches), None))
        if is_first and GPU and local_cores() >= 4 and has_driver():
            return min(TOP.threads, int(local_cores() * share))
        return TOP.threads

    return threads


def threads_to_call_genes(wildcards):
    """A genome may be one contig, which is one thread's work, so genomes share the threads."""
    genomes = genome_jobs()
    if wildcards.part not in genomes:
        return TOP.threads
    cores = local_cores()
    sharing = (
        sum(job.receipt in plan().to_run for job in genomes.values()) if cores else len(genomes)
    )
    return max(1, min(TOP.threads, cores or TOP.threads) // max(1, sharing))


@cache
def genome_jobs():
    return {
        part: job for part, job in jobs_of("call_genes").items() if STUDY.pieces[part].is_genome
    }
