# From a table to the network of its direct associations.

from geneloom.network.options import COMPARISON, OUTPUTS, SEPARATING_SETS

TABLE = TOP.table or result("abundance", "genomes" if TOP.genomes else "", "counts.tsv")


rule network:
    """Find the direct associations between features."""
    input:
        tracked(
            "network",
            when=TOP.reaches("network"),
            table=TABLE,
            further_tables=TOP.further_tables,
            parts=STUDY.table_parts,
            metadata=STUDY.all_metadata[-1:],
            sheet=STUDY.sheet if TOP.metadata else None,
            **LABELS,
            genes=result("catalogue/genes.tsv") if STUDY.calls_genes else None,
            taxonomy=TAXONOMY,
            catalogue=CATALOGUE if IS_AMPLICON or NAMES_SPECIES else None,
            **REFERENCES if NAMES_SPECIES else {},
        ),
    output:
        results("network/network", OUTPUTS),
        [result(f"network/network{SEPARATING_SETS}")] * OPTIONS["network"]["separating_sets"],
        [result(f"network/network{COMPARISON}")] * (OPTIONS["network"]["compare"] is not None),
        taxonomy=SPECIES_TAXONOMY or [],
        receipt=result("receipts/network.json"),
    log:
        result("logs/network.log"),
    benchmark:
        result("benchmarks/network.tsv")
    conda:
        GPU_ENV
    threads: TOP.threads
    resources:
        gpu=GPU,
        mem_mb=by_input_size(
            16000, table=12000, further_tables=12000, annotations=4000, groups=4000, members=4000
        ),
        runtime=by_input_size(60, table=60, annotations=5),
    params:
        revision=6,
        network=OPTIONS["network"],
        co_abundance=STUDY.co_abundance,
        counts=not TOP.table,
    script:
        "../scripts/infer_network.py"
