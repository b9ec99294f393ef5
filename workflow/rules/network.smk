rule network:
    """Find the direct associations between features, or say why there are none."""
    input:
        table=verbatim(plan.table),
        metadata=verbatim(plan.network_metadata),
        groups=verbatim(plan.top.groups or []),
        annotations=verbatim(plan.top.annotations or []),
    output:
        plan.network_files,
    log:
        plan.path("logs/network.log"),
    benchmark:
        plan.path("benchmarks/network.tsv")
    conda:
        DEVICE_ENV
    threads: plan.top.threads
    resources:
        **plan.device,
        mem_mb=growing(16000, table=12000),
        runtime=growing(60, table=60),
    params:
        network=verbatim(plan.options["network"]),
        co_abundance=plan.co_abundance,
        revision=REVISIONS["network"],
    script:
        "../scripts/infer_network.py"
