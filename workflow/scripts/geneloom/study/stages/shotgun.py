"""From a catalogue and shotgun reads to each sample's counts."""

from pathlib import Path
from typing import TYPE_CHECKING

from geneloom.study.resources import Growing
from geneloom.study.stages.record import BESIDE_GPU, PART, Job, Jobs, stage

if TYPE_CHECKING:
    from geneloom.study.plan import Plan

LARGEST_SHARD_MB = 26_000  # to sort 2^31 bases, at 12 bytes each

INDEXING = {
    "revision": 1,
    "on_device": True,
    "mem_mb": Growing(4000, on_cpu=5, most_for_cpu=LARGEST_SHARD_MB, sequences=3000),
    "runtime": Growing(15, sequences=10),
}


@stage("index_sequences.py", share_of_cores=1 - BESIDE_GPU, **INDEXING)
def index(plan: "Plan") -> Jobs:
    """Build the catalogue's FM index."""
    if plan.top.study == "shotgun" and plan.top.reaches("index") and not plan.top.table:
        outputs = {"fm_index": plan.path("index/catalogue.index")}
        yield Job({"sequences": plan.earliest_catalogue}, outputs)


@stage("index_sequences.py", **INDEXING)
def index_host(plan: "Plan") -> Jobs:
    """Index the genome whose reads are to be removed."""
    if plan.top.host and plan.counted_batches | plan.amplicon_batches:
        yield Job({"sequences": plan.top.host}, {"fm_index": plan.path("index/host.index")})


@stage(
    "align_samples.py",
    revision=2,
    on_device=True,
    share_of_cores=1 - BESIDE_GPU,
    mem_mb=Growing(12000, fm_index=3000, host=3000),
    runtime=Growing(20, on_cpu=3, reads=1),
)
def align(plan: "Plan") -> Jobs:
    """Trim, align and count a batch of samples, with one load of the index."""
    indexes = {"fm_index": plan.made_by("index"), "host": plan.made_by("index_host")}
    kinds = ("counts", "alignments") if plan.top.bam else ("counts",)
    outputs = {kind: plan.path("batches", PART, kind) + "/" for kind in kinds}
    options = {key: plan.options[key] for key in ("reads", "align")}
    options |= {"counting": plan.options["count"], "sam": plan.sam_options}
    for batch in plan.counted_batches if plan.top.study == "shotgun" else ():
        inputs = {"reads": plan.read_files([batch]), **indexes}
        yield Job(inputs, outputs, {"lanes": plan.lanes(batch), **options}, part=batch)


@stage("link_alignments.py", revision=1, is_local=True, mem_mb=Growing(1000), runtime=Growing(10))
def link_alignments(plan: "Plan") -> Jobs:
    """Show every batch's alignments in one folder."""
    if plan.top.bam and plan.counted_batches:
        endings = (".bam", ".bam.bai") if plan.options["sam"]["sort"] else (".bam",)
        files = [file for ending in endings for file in plan.sample_files("alignments", ending)]
        links = [plan.path("alignments", Path(file).name) for file in files]
        inputs = {"alignments": plan.batch_folders("alignments")}
        yield Job(inputs, {"links": links}, paths={"files": files})
