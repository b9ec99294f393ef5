rule index:
    """Build the catalogue's FM index."""
    input:
        sequences=plan.catalogue,
    output:
        plan.path("index/catalogue.index"),
    log:
        plan.path("logs/index.log"),
    benchmark:
        plan.path("benchmarks/index.tsv")
    conda:
        DEVICE_ENV
    threads: plan.top.threads
    resources:
        **plan.device,
        mem_mb=growing(4000, sequences=14000),
        runtime=growing(15, sequences=10),
    params:
        revision=REVISIONS["index"],
    script:
        "../scripts/index_sequences.py"


if plan.top.host:

    use rule index as index_host with:
        input:
            sequences=plan.top.host,
        output:
            plan.host_index,
        log:
            plan.path("logs/index_host.log"),
        benchmark:
            plan.path("benchmarks/index_host.tsv")
        params:
            marks=plan.marks(plan.top.host),
            revision=REVISIONS["index"],
