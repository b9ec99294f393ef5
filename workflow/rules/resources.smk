# What the rules ask for: a GPU, software and threads.

from geneloom.driver import has_driver
from geneloom.study.resources import by_input_size

GPU = int(TOP.device != "cpu")
CPU_ENV = "../../envs/cpu.yaml"
GPU_ENV = "../../envs/gpu.yaml" if GPU else CPU_ENV


def if_on_cpu(factor):
    """How much more a job needs, unless it is sure of a GPU."""
    return 1 if TOP.device == "gpu" else factor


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
    assembly = STUDY.pieces.get(wildcards.part)
    return threads_of_a_genome() if assembly and assembly.is_genome else TOP.threads


@cache
def threads_of_a_genome():
    jobs = [job for part, job in jobs_of("call_genes").items() if STUDY.pieces[part].is_genome]
    if cores := local_cores():
        jobs = [job for job in jobs if job.receipt in plan().to_run]
    return max(1, min(TOP.threads, cores or TOP.threads) // max(1, len(jobs)))


def threads_to_sum(wildcards):
    """Much of a sum is one thread's work, so on a large machine the sums run side by side."""
    if local_cores() < 8:
        return TOP.threads
    stages = ("sum_groups", "sum_annotations", "sum_taxa")
    sums = sum(job.receipt in plan().to_run for stage in stages for job in jobs_of(stage).values())
    return min(TOP.threads, local_cores() // max(1, sums))
