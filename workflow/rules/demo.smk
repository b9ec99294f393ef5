if plan.top.is_demo:

    rule simulate_demo:
        """With no input named, simulate a community whose truth is known."""
        output:
            plan.read_files(plan.batches),
            plan.genes,
            sheet=plan.sheet,
            truth=[plan.path("demo/counts.tsv"), plan.path("demo/edges.tsv")],
        log:
            plan.path("logs/simulate_demo.log"),
        benchmark:
            plan.path("benchmarks/simulate_demo.tsv")
        conda:
            CPU_ENV
        threads: plan.top.threads
        resources:
            mem_mb=growing(2000),
            runtime=growing(10),
        params:
            demo=plan.options["demo"],
            revision=REVISIONS["simulate"],
        script:
            "../scripts/simulate_demo.py"
