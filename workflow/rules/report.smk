# The table without contaminants; and the record of a run and its report, which tell of times, so
# that their receipts lie with the logs.

from geneloom.formats.tables.options import TableOptions

# The network tests whole species and bins against the blanks.
TESTS_GROUPS = TOP.reaches("network") and bool(
    STUDY.co_abundance or GROUPS or OPTIONS["network"]["group_column"]
)


rule decontaminate:
    """Write the table without the contaminants that its blanks reveal."""
    input:
        tracked(
            "decontaminate",
            when=lambda: TOP.reaches("abundance") and may_have_blanks(),
            table=TABLE,
            parts=STUDY.table_parts,
            metadata=STUDY.all_metadata,
            dropped=result("network/network.dropped.tsv") if TESTS_GROUPS else None,
        ),
    output:
        table=result("abundance/decontaminated.tsv"),
        receipt=result("receipts/decontaminate.json"),
    log:
        result("logs/decontaminate.log"),
    benchmark:
        result("benchmarks/decontaminate.tsv")
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(8000, table=12000),
        runtime=by_input_size(20, table=10),
    params:
        revision=4,
        extras=["abundance/decontaminated/part-*.biom"],
        blanks=as_typed(OPTIONS["network"]["blanks"]),
        own_table=bool(TOP.table),
        reading=section("network", fields(TableOptions)),
    script:
        "../scripts/decontaminate.py"


rule record_run:
    """Write down the run's versions, options, devices and input checksums."""
    input:
        tracked(
            "record_run",
            results=lambda _: [job.receipt for job in jobs_to_record()],
            metadata=STUDY.all_metadata,
            others=lambda _: STUDY.given_but_unread(jobs_to_record()),
        ),
    output:
        record=result("run.json"),
        receipt=result("logs/record_run.receipt"),
    log:
        result("logs/record_run.log"),
    benchmark:
        result("benchmarks/record_run.tsv")
    localrule: True
    conda:
        CPU_ENV
    resources:
        gpu=0,
        mem_mb=by_input_size(1000),
        runtime=by_input_size(10),
    params:
        revision=2,
        settings=STUDY.settings,
        paths=lambda _: {"jobs": [*map(vars, jobs_to_record())], "given": STUDY.given},
    script:
        "../scripts/record_run.py"


rule report:
    """One page about the whole run, and a table for MultiQC."""
    input:
        tracked(
            "report",
            when=TOP.reaches("report"),
            record=result("run.json"),
            table=TABLE,
            parts=STUDY.table_parts,
            counts=of_batches("counts"),
            taxonomy=TAXONOMY or GROUP_TAXONOMY,
            annotations=ANNOTATIONS,
            metadata=STUDY.all_metadata,
        ),
    output:
        page=report(result("report.html"), caption="../report/page.rst", category="Study"),
        multiqc=result("geneloom_mqc.tsv"),
        receipt=result("logs/report.receipt"),
    log:
        result("logs/report.log"),
    benchmark:
        result("benchmarks/report.tsv")
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(8000, table=8000),
        runtime=by_input_size(20, table=10),
    params:
        revision=6,
        samples=as_typed([*STUDY.samples]),
        own_table=bool(TOP.table),
        reading=section("network", fields(TableOptions)),
    script:
        "../scripts/write_report.py"
