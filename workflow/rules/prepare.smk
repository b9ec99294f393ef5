if plan.top.contigs:

    rule call_genes:
        """Find the genes in one share of the contigs."""
        input:
            contigs=plan.top.contigs,
        output:
            temp(plan.path("genes/shard-{shard}.fa")),
        log:
            plan.path("logs/call_genes/{shard}.log"),
        benchmark:
            plan.path("benchmarks/call_genes/{shard}.tsv")
        conda:
            CPU_ENV
        threads: plan.top.threads
        resources:
            mem_mb=growing(4000, contigs=2500),
            runtime=growing(30, contigs=120 / plan.shards),
        params:
            marks=plan.marks(*plan.top.contigs),
            shards=plan.shards,
            prefix_ids=plan.options["cluster"]["prefix_collisions"],
            revision=REVISIONS["genes"],
        script:
            "../scripts/call_genes.py"

    rule merge_genes:
        """Join the shards, in the order of the contigs."""
        input:
            shards=expand(rules.call_genes.output, shard=range(plan.shards)),
        output:
            plan.genes,
        log:
            plan.path("logs/merge_genes.log"),
        benchmark:
            plan.path("benchmarks/merge_genes.tsv")
        conda:
            CPU_ENV
        threads: 1
        resources:
            mem_mb=growing(1000),
            runtime=growing(10, shards=1),
        script:
            "../scripts/merge_genes.py"
