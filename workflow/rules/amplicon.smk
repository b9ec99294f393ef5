if plan.top.study == "amplicon":

    rule dereplicate:
        """Trim, merge and filter a batch of samples, and collapse each one's equal reads."""
        input:
            reads=batch_reads,
            host=plan.host_index,
        output:
            directory(plan.path("batches/{batch}/uniques")),
        log:
            plan.path("logs/dereplicate/{batch}.log"),
        benchmark:
            plan.path("benchmarks/dereplicate/{batch}.tsv")
        conda:
            DEVICE_ENV
        threads: plan.top.threads
        resources:
            **plan.device,
            mem_mb=growing(12000, host=3000),
            runtime=growing(15, reads=1),
        params:
            lanes=batch_lanes,
            marks=batch_marks,
            reads=plan.options["reads"],
            amplicon=plan.amplicon_options("reads"),
            revision=REVISIONS["reads"],
        script:
            "../scripts/dereplicate.py"

    rule count_amplicons:
        """Count every filtered read of a batch on its best match."""
        input:
            uniques=rules.dereplicate.output,
            catalogue=plan.catalogue,
        output:
            directory(plan.path("batches/{batch}/counts")),
        log:
            plan.path("logs/count_amplicons/{batch}.log"),
        benchmark:
            plan.path("benchmarks/count_amplicons/{batch}.tsv")
        conda:
            DEVICE_ENV
        threads: plan.top.threads
        resources:
            **plan.device,
            mem_mb=growing(4000, uniques=8000),
            runtime=growing(15, uniques=30),
        params:
            samples=batch_samples,
            amplicon=plan.amplicon_options("counts"),
            revision=REVISIONS["counts"],
        script:
            "../scripts/count_amplicons.py"


if plan.top.study == "amplicon" and not plan.top.catalogue:

    rule pick_otus:
        """Cluster or denoise the samples' pooled reads, and remove chimeras."""
        input:
            uniques=plan.batch_folders("uniques"),
        output:
            plan.catalogue_files,
        log:
            plan.path("logs/pick_otus.log"),
        benchmark:
            plan.path("benchmarks/pick_otus.tsv")
        conda:
            DEVICE_ENV
        threads: plan.top.threads
        resources:
            **plan.device,
            mem_mb=growing(4000, uniques=8000),
            runtime=growing(20, uniques=30),
        params:
            files=plan.sample_files("uniques", ".uniques"),
            amplicon=plan.amplicon_options("catalogue"),
            revision=REVISIONS["catalogue"],
        script:
            "../scripts/pick_otus.py"
