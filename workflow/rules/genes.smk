# From the demo, assemblies or genes to a shotgun study's catalogue.

from geneloom.demo import options as demo
from geneloom.genes.options import CALLED
from geneloom.study.assemblies import names_of, told_apart

CATALOGUE = result("catalogue/catalogue.fa")
CLUSTER_FILES = results("catalogue/catalogue", [".fa", ".clstr", ".uc", ".tsv"])
if TOP.is_demo:
    GENES = [result("demo", demo.GENES)]
else:
    GENES = [result("genes/genes.fa")] if STUDY.calls_genes else [*TOP.genes]
MEMBERS = result("catalogue/catalogue.tsv") if GENES else None
# A catalogue that an earlier run left in this folder stays where it is.
IMPORTS_CATALOGUE = TOP.catalogue and Path(TOP.catalogue).resolve() != Path(CATALOGUE).resolve()
# A job that can read the user's own file need not wait for our copy of it.
EARLIEST_CATALOGUE = TOP.catalogue if IMPORTS_CATALOGUE else CATALOGUE


rule simulate_demo:
    """With no input named, simulate a community whose truth is known."""
    input:
        tracked("simulate_demo", when=TOP.is_demo),
    output:
        sheet=result("demo", demo.SHEET),
        reads=[file for batch in STUDY.batches for file in STUDY.reads(batch) if TOP.is_demo],
        files=[result("demo", name) for name in (demo.GENES, demo.TRUE_COUNTS, demo.TRUE_EDGES)],
        receipt=result("receipts/simulate_demo.json"),
    log:
        result("logs/simulate_demo.log"),
    benchmark:
        result("benchmarks/simulate_demo.tsv")
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(2000),
        runtime=by_input_size(10),
    params:
        revision=2,
        demo=OPTIONS["demo"],
    script:
        "../scripts/simulate_demo.py"


rule split_contigs:
    """Cut a large assembly into pieces."""
    input:
        tracked(
            "split_contigs",
            for_each=lambda: [key for key, each in STUDY.assemblies.items() if each.is_split],
            contigs=lambda wildcards: STUDY.assemblies[wildcards.part].path,
        ),
    output:
        pieces=directory(result("genes/pieces/{part}")),
        receipt=result("receipts/split_contigs/{part}.json"),
    log:
        result("logs/split_contigs/{part}.log"),
    benchmark:
        result("benchmarks/split_contigs/{part}.tsv")
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(2000, contigs=2500),
        runtime=by_input_size(10, contigs=2),
    params:
        revision=1,
        pieces=lambda wildcards: len(STUDY.assemblies[wildcards.part].pieces),
    script:
        "../scripts/split_contigs.py"


rule call_genes:
    """Find the genes of each assembly."""
    input:
        tracked(
            "call_genes",
            for_each=lambda: STUDY.pieces,
            contigs=lambda wildcards: STUDY.contigs_of(wildcards.part),
        ),
    output:
        results("genes/called/{part}", CALLED),
        receipt=result("receipts/call_genes/{part}.json"),
    log:
        result("logs/call_genes/{part}.log"),
    benchmark:
        result("benchmarks/call_genes/{part}.tsv")
    conda:
        CPU_ENV
    threads: threads_to_call_genes
    resources:
        gpu=0,
        mem_mb=by_input_size(6000),
        runtime=by_input_size(120),
    params:
        revision=2,
        min_gene_length=OPTIONS["coding"]["min_gene_length"],
    script:
        "../scripts/call_genes.py"


rule merge_genes:
    """Join the assemblies' genes."""
    input:
        tracked(
            "merge_genes",
            when=STUDY.calls_genes,
            called=lambda _: [
                result("genes/called", piece + end) for piece in STUDY.pieces for end in CALLED
            ],
        ),
    output:
        genes=result("genes/genes.fa"),
        contigs=result("genes/contigs.tsv"),
        receipt=result("receipts/merge_genes.json"),
    log:
        result("logs/merge_genes.log"),
    benchmark:
        result("benchmarks/merge_genes.tsv")
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(4000, called=600),
        runtime=by_input_size(10, called=1),
    params:
        revision=2,
        names=lambda _: names_of(STUDY.assemblies.values()),
        by_sample=lambda _: [bool(each.sample) for each in STUDY.assemblies.values()],
        paths=lambda _: [
            (each.path, each.pieces, each.sample) for each in STUDY.assemblies.values()
        ],
    script:
        "../scripts/merge_genes.py"


rule cluster:
    """Reduce the genes to a non-redundant catalogue."""
    input:
        tracked("cluster", when=GENES, genes=GENES),
    output:
        CLUSTER_FILES,
        receipt=result("receipts/cluster.json"),
    log:
        result("logs/cluster.log"),
    benchmark:
        result("benchmarks/cluster.tsv")
    conda:
        GPU_ENV
    threads: TOP.threads
    resources:
        gpu=GPU,
        mem_mb=by_input_size(4000, on_cpu=if_on_cpu(3), genes=700),
        runtime=by_input_size(15, genes=30),
    params:
        revision=1,
        cluster=OPTIONS["cluster"],
        names=told_apart(GENES) if OPTIONS["cluster"]["prefix_collisions"] else [],
    script:
        "../scripts/cluster_genes.py"


rule import_catalogue:
    """Check the user's catalogue, and take it as it is."""
    input:
        tracked("import_catalogue", when=IMPORTS_CATALOGUE, catalogue=TOP.catalogue),
    output:
        catalogue=CATALOGUE,
        receipt=result("receipts/import_catalogue.json"),
    log:
        result("logs/import_catalogue.log"),
    benchmark:
        result("benchmarks/import_catalogue.tsv")
    conda:
        CPU_ENV
    threads: beside_gpu(0.25)
    resources:
        gpu=0,
        mem_mb=by_input_size(2000, catalogue=600),
        runtime=by_input_size(10, catalogue=2),
    params:
        revision=1,
    script:
        "../scripts/import_catalogue.py"


rule describe_catalogue:
    """Write the catalogue's proteins and the table of its genes."""
    input:
        tracked(
            "describe_catalogue",
            when=IS_SHOTGUN and not TOP.genomes,
            catalogue=CATALOGUE,
            members=MEMBERS,
        ),
    output:
        proteins=result("catalogue/catalogue.faa"),
        genes=result("catalogue/genes.tsv"),
        receipt=result("receipts/describe_catalogue.json"),
    log:
        result("logs/describe_catalogue.log"),
    benchmark:
        result("benchmarks/describe_catalogue.tsv")
    conda:
        CPU_ENV
    threads: beside_gpu(0.25)
    resources:
        gpu=0,
        mem_mb=by_input_size(3000, members=2500),
        runtime=by_input_size(10, catalogue=2),
    params:
        revision=2,
        genetic_code=None if STUDY.calls_genes else OPTIONS["coding"]["genetic_code"],
    script:
        "../scripts/describe_catalogue.py"
