rule record_run:
    """Write down the run's versions, options, devices and input checksums."""
    input:
        results=plan.results,
        metadata=plan.all_metadata,
    output:
        plan.path("run.json"),
    log:
        plan.path("logs/record_run.log"),
    benchmark:
        plan.path("benchmarks/record_run.tsv")
    localrule: True
    conda:
        CPU_ENV
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings=plan.settings,
        logs=plan.logs,
        given=plan.given,
        marks=plan.marks(*plan.all_metadata),
        current=plan.current,
    script:
        "../scripts/record_run.py"


rule report:
    """One page about the whole run, and a table for MultiQC."""
    input:
        plan.results,
        rules.record_run.output,
        counts=plan.batch_folders("counts"),
        table=plan.table if plan.top.reaches("network") else [],
        metadata=plan.all_metadata,
    output:
        page=report(plan.path("report.html"), caption="../report/page.rst", category="Study"),
        multiqc=plan.path("geneloom_mqc.tsv"),
    log:
        plan.path("logs/report.log"),
    benchmark:
        plan.path("benchmarks/report.tsv")
    conda:
        CPU_ENV
    threads: plan.top.threads
    resources:
        mem_mb=growing(8000, table=8000),
        runtime=growing(20, table=10),
    params:
        count_files=plan.sample_files("counts", ".counts"),
        own_table=bool(plan.top.table),
        samples_in_rows=plan.options["network"]["samples_in_rows"],
        revision=REVISIONS["report"],
    script:
        "../scripts/write_report.py"
