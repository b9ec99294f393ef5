if plan.genes:

    rule cluster:
        """Reduce the genes to a non-redundant catalogue."""
        input:
            genes=plan.genes,
        output:
            plan.catalogue_files,
        log:
            plan.path("logs/cluster.log"),
        benchmark:
            plan.path("benchmarks/cluster.tsv")
        conda:
            DEVICE_ENV
        threads: plan.top.threads
        resources:
            **plan.device,
            mem_mb=growing(4000, genes=5000),
            runtime=growing(15, genes=30),
        params:
            marks=plan.marks(*plan.genes),
            cluster=plan.options["cluster"],
            revision=REVISIONS["catalogue"],
        script:
            "../scripts/cluster_genes.py"


if plan.imports_catalogue:

    rule import_catalogue:
        """Check the user's catalogue, and take it as it is."""
        input:
            catalogue=plan.top.catalogue,
        output:
            plan.catalogue,
        log:
            plan.path("logs/import_catalogue.log"),
        benchmark:
            plan.path("benchmarks/import_catalogue.tsv")
        conda:
            CPU_ENV
        threads: plan.top.threads
        resources:
            mem_mb=growing(2000, catalogue=3000),
            runtime=growing(10, catalogue=2),
        params:
            marks=plan.marks(plan.top.catalogue),
            revision=REVISIONS["catalogue"],
        script:
            "../scripts/import_catalogue.py"
