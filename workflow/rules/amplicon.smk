# From amplicon reads to a catalogue, its names and each sample's counts.

from geneloom.amplicon import options as amplicon

IDS = result("catalogue/ids.tsv")
AMPLICON_TAXONOMY = result("catalogue/taxonomy.tsv")
# An amplicon study's tables of features may be keyed by sequence or MD5.
JOINED = {
    role: result(f"catalogue/joined/{role}.tsv")
    for role in ("groups", "annotations")
    if IS_AMPLICON and STUDY.is_counted and config[role]
}


rule dereplicate:
    """Survey, trim, merge and filter a batch of amplicon samples, and collapse equal reads."""
    input:
        tracked(
            "dereplicate",
            when=IS_AMPLICON and STUDY.takes_reads,
            for_each=STUDY.batches,
            reads=lambda wildcards: STUDY.reads(wildcards.part),
            host=HOST_INDEX,
        ),
    output:
        uniques=directory(result("batches/{part}/uniques")),
        receipt=result("receipts/dereplicate/{part}.json"),
    log:
        result("logs/dereplicate/{part}.log"),
    benchmark:
        result("benchmarks/dereplicate/{part}.tsv")
    conda:
        GPU_ENV
    threads: TOP.threads
    resources:
        gpu=GPU,
        mem_mb=by_input_size(12000, host=3000),
        runtime=by_input_size(15, reads=1),
    params:
        revision=5,
        lanes=lambda wildcards: STUDY.lanes(wildcards.part),
        reads=OPTIONS["reads"],
        amplicon=section("amplicon", amplicon.READ_OPTIONS),
    script:
        "../scripts/dereplicate.py"


rule list_treatments:
    """List how each amplicon sample's reads were treated."""
    input:
        tracked(
            "list_treatments",
            when=IS_AMPLICON and STUDY.takes_reads,
            uniques=of_batches("uniques"),
        ),
    output:
        treatments=result("abundance/treatments.tsv"),
        receipt=result("receipts/list_treatments.json"),
    log:
        result("logs/list_treatments.log"),
    benchmark:
        result("benchmarks/list_treatments.tsv")
    priority: 1
    conda:
        CPU_ENV
    threads: 1
    resources:
        gpu=0,
        mem_mb=by_input_size(1000),
        runtime=by_input_size(10),
    params:
        revision=1,
        samples=as_typed([*STUDY.samples]),
    script:
        "../scripts/list_treatments.py"


rule pick_otus:
    """Cluster or denoise the samples' pooled reads, and remove chimeras."""
    input:
        tracked("pick_otus", when=IS_AMPLICON and not TOP.catalogue, uniques=of_batches("uniques")),
    output:
        CLUSTER_FILES,
        chimeras=result("catalogue/catalogue.chimeras.tsv"),
        ids=IDS,
        receipt=result("receipts/pick_otus.json"),
    log:
        result("logs/pick_otus.log"),
    benchmark:
        result("benchmarks/pick_otus.tsv")
    conda:
        GPU_ENV
    threads: beside_gpu(0.95)
    resources:
        gpu=GPU,
        mem_mb=by_input_size(4000, uniques=8000),
        runtime=by_input_size(20, uniques=30),
    params:
        revision=5,
        samples=as_typed([*STUDY.samples]),
        amplicon=section("amplicon", amplicon.CATALOGUE_OPTIONS),
    script:
        "../scripts/pick_otus.py"


rule list_ids:
    """List the MD5 of each sequence in the user's catalogue."""
    input:
        tracked("list_ids", when=IS_AMPLICON and TOP.catalogue, catalogue=CATALOGUE),
    output:
        ids=IDS,
        receipt=result("receipts/list_ids.json"),
    log:
        result("logs/list_ids.log"),
    benchmark:
        result("benchmarks/list_ids.tsv")
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(2000, catalogue=8000),
        runtime=by_input_size(10),
    params:
        revision=1,
    script:
        "../scripts/list_ids.py"


rule classify:
    """Name the catalogue's sequences by the taxonomic reference."""
    input:
        tracked(
            "classify",
            when=IS_AMPLICON and TOP.taxonomy,
            catalogue=CATALOGUE,
            reference=TOP.taxonomy,
        ),
    output:
        taxonomy=AMPLICON_TAXONOMY,
        receipt=result("receipts/classify.json"),
    log:
        result("logs/classify.log"),
    benchmark:
        result("benchmarks/classify.tsv")
    conda:
        GPU_ENV
    threads: TOP.threads
    resources:
        gpu=GPU,
        mem_mb=by_input_size(4000, reference=4000),
        runtime=by_input_size(20, on_cpu=if_on_cpu(10), reference=10),
    params:
        revision=1,
        classify=OPTIONS["classify"],
    script:
        "../scripts/classify_catalogue.py"


rule join_tables:
    """Key the user's groups and annotations by the catalogue's ids."""
    input:
        tracked("join_tables", when=JOINED, ids=IDS, **{role: config[role] for role in JOINED}),
    output:
        **JOINED,
        receipt=result("receipts/join_tables.json"),
    log:
        result("logs/join_tables.log"),
    benchmark:
        result("benchmarks/join_tables.tsv")
    priority: 1
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(4000),
        runtime=by_input_size(10),
    params:
        revision=1,
        extras=["catalogue/used_tables/*.tsv"],
    script:
        "../scripts/join_tables.py"


rule count_amplicons:
    """Count every read of a batch on its best match."""
    input:
        tracked(
            "count_amplicons",
            when=IS_AMPLICON and STUDY.is_counted,
            for_each=STUDY.batches,
            uniques=result("batches/{part}/uniques"),
            catalogue=CATALOGUE,
        ),
    output:
        counts=directory(result("batches/{part}/counts")),
        receipt=result("receipts/count_amplicons/{part}.json"),
    log:
        result("logs/count_amplicons/{part}.log"),
    benchmark:
        result("benchmarks/count_amplicons/{part}.tsv")
    conda:
        GPU_ENV
    threads: TOP.threads
    resources:
        gpu=GPU,
        mem_mb=by_input_size(4000, uniques=8000),
        runtime=by_input_size(15, uniques=30),
    params:
        revision=4,
        samples=lambda wildcards: STUDY.batches[wildcards.part],
        amplicon=section("amplicon", amplicon.COUNT_OPTIONS),
    script:
        "../scripts/count_amplicons.py"
