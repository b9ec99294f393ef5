if not plan.top.table:

    rule tabulate:
        """Join the samples' counts into tables."""
        input:
            catalogue=plan.catalogue,
            counts=plan.batch_folders("counts"),
        output:
            plan.table_files,
        log:
            plan.path("logs/tabulate.log"),
        benchmark:
            plan.path("benchmarks/tabulate.tsv")
        conda:
            CPU_ENV
        threads: plan.top.threads
        resources:
            mem_mb=growing(8000, catalogue=3000),
            runtime=growing(15, counts=3),
        params:
            files=plan.sample_files("counts", ".counts"),
            biom_type="OTU table" if plan.top.study == "amplicon" else "Gene table",
            revision=REVISIONS["tables"],
        script:
            "../scripts/tabulate_counts.py"
