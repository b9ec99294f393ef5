# From a catalogue and shotgun reads to each sample's counts.

from geneloom.genomes.options import WINDOW
from geneloom.study.batches import sample_file
from geneloom.study.options import SECTIONS

LARGEST_SHARD_MB = 26_000  # to sort 2^31 bases, at 12 bytes each
INDEX = result("index/catalogue.index")
HOST_INDEX = result("index/host.index") if TOP.host else None
BAM_ENDINGS = [".bam", ".bam.bai"] if OPTIONS["sam"]["sort"] else [".bam"]


rule index:
    """Build the catalogue's FM index."""
    input:
        tracked("index", when=IS_SHOTGUN and TOP.reaches("index"), sequences=EARLIEST_CATALOGUE),
    output:
        fm_index=INDEX,
        receipt=result("receipts/index.json"),
    log:
        result("logs/index.log"),
    benchmark:
        result("benchmarks/index.tsv")
    conda:
        GPU_ENV
    threads: beside_gpu(0.75)
    resources:
        gpu=GPU,
        mem_mb=by_input_size(4000, if_on_cpu(5), LARGEST_SHARD_MB, sequences=3000),
        runtime=by_input_size(15, sequences=10),
    params:
        revision=1,
    script:
        "../scripts/index_sequences.py"


rule index_host:
    """Index the genome whose reads are to be removed."""
    input:
        tracked("index_host", when=TOP.host and STUDY.takes_reads, sequences=TOP.host),
    output:
        fm_index=result("index/host.index"),
        receipt=result("receipts/index_host.json"),
    log:
        result("logs/index_host.log"),
    benchmark:
        result("benchmarks/index_host.tsv")
    conda:
        GPU_ENV
    threads: TOP.threads
    resources:
        gpu=GPU,
        mem_mb=by_input_size(4000, if_on_cpu(5), LARGEST_SHARD_MB, sequences=3000),
        runtime=by_input_size(15, sequences=10),
    params:
        revision=1,
    script:
        "../scripts/index_sequences.py"


rule align:
    """Trim, align and count a batch of samples, with one load of the index."""
    input:
        tracked(
            "align",
            when=IS_SHOTGUN and STUDY.is_counted,
            for_each=STUDY.batches,
            reads=lambda wildcards: STUDY.reads(wildcards.part),
            fm_index=INDEX,
            host=HOST_INDEX,
        ),
    output:
        counts=directory(result("batches/{part}/counts")),
        alignments=directory(result("batches/{part}/alignments")) if TOP.bam else [],
        receipt=result("receipts/align/{part}.json"),
    log:
        result("logs/align/{part}.log"),
    benchmark:
        result("benchmarks/align/{part}.tsv")
    conda:
        GPU_ENV
    threads: beside_gpu(0.75)
    resources:
        gpu=GPU,
        mem_mb=by_input_size(12000, fm_index=3000, host=3000),
        runtime=by_input_size(20, on_cpu=if_on_cpu(3), reads=1),
    params:
        revision=2,
        lanes=lambda wildcards: STUDY.lanes(wildcards.part),
        reads=OPTIONS["reads"],
        align=OPTIONS["align"],
        counting=OPTIONS["count"],
        window=WINDOW if TOP.genomes else None,
        # With no alignments the defaults stand, so that dropping `bam` realigns nothing.
        sam=OPTIONS["sam"] if TOP.bam else asdict(SECTIONS["sam"]),
    script:
        "../scripts/align_samples.py"


rule link_alignments:
    """Show every batch's alignments in one folder."""
    input:
        tracked(
            "link_alignments",
            when=TOP.bam and STUDY.is_counted,
            alignments=of_batches("alignments"),
        ),
    output:
        links=[
            result(sample_file("alignments", name, end))
            for end in BAM_ENDINGS
            for name in STUDY.samples
            if TOP.bam
        ],
        receipt=result("receipts/link_alignments.json"),
    log:
        result("logs/link_alignments.log"),
    benchmark:
        result("benchmarks/link_alignments.tsv")
    localrule: True
    conda:
        CPU_ENV
    resources:
        gpu=0,
        mem_mb=by_input_size(1000),
        runtime=by_input_size(10),
    params:
        revision=1,
    script:
        "../scripts/link_alignments.py"
