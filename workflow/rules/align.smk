if plan.top.study == "shotgun":

    rule align:
        """Trim, align and count a batch of samples, with one load of the index."""
        input:
            reads=batch_reads,
            fm_index=rules.index.output,
            host=plan.host_index,
        output:
            counts=directory(plan.path("batches/{batch}/counts")),
            alignments=[directory(plan.path("batches/{batch}/alignments"))] * plan.top.bam,
        log:
            plan.path("logs/align/{batch}.log"),
        benchmark:
            plan.path("benchmarks/align/{batch}.tsv")
        conda:
            DEVICE_ENV
        threads: plan.top.threads
        resources:
            **plan.device,
            mem_mb=growing(12000, fm_index=3000, host=3000),
            runtime=growing(20, reads=1 if plan.device["gpu"] else 3),
        params:
            lanes=batch_lanes,
            marks=batch_marks,
            reads=plan.options["reads"],
            align=plan.options["align"],
            counting=plan.options["count"],
            sam=plan.sam_options,
            revision=(REVISIONS["reads"], REVISIONS["counts"]),
        script:
            "../scripts/align_samples.py"


if plan.top.bam:

    rule link_alignments:
        """Show every batch's alignments in one folder."""
        input:
            plan.batch_folders("alignments"),
        output:
            list(plan.alignment_links),
        log:
            plan.path("logs/link_alignments.log"),
        benchmark:
            plan.path("benchmarks/link_alignments.tsv")
        localrule: True
        conda:
            CPU_ENV
        threads: 1
        resources:
            mem_mb=growing(1000),
            runtime=growing(10),
        params:
            links=plan.alignment_links,
        script:
            "../scripts/link_alignments.py"
