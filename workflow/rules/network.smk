rule network:
    """Find the direct associations between features, or say why there are none."""
    input:
        table=plan.table,
        metadata=plan.network_metadata,
        groups=plan.top.groups or [],
        annotations=plan.top.annotations or [],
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
        marks=plan.marks(plan.top.table, plan.top.groups, plan.top.annotations),
        metadata_marks=plan.marks(*plan.network_metadata),
        network=plan.network_options,
        co_abundance=plan.co_abundance,
        revision=REVISIONS["network"],
    script:
        "../scripts/infer_network.py"
