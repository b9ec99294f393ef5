# From bins or genomes to a catalogue of species and their tables; and names by reference genomes.

from geneloom.abundance.options import folder_of
from geneloom.genomes import options as genomes

REPRESENTATIVES = result("genomes", genomes.SUMMARY)
SKETCHED = result("references/references.sketches")
# What names a shotgun study's genomes or species.
REFERENCES = dict(
    sketches=[*STUDY.taxonomy.sketches, *[SKETCHED] * bool(STUDY.taxonomy.genomes)],
    lineages=STUDY.taxonomy.tables,
)
NAMES_SPECIES = IS_SHOTGUN and TOP.taxonomy and not TOP.genomes
SPECIES_TAXONOMY = result("network/network.taxonomy.tsv") if NAMES_SPECIES else None
GENOME_TAXONOMY = result("abundance/genomes/taxonomy.tsv")
# The lineages of the rows of the table of counts. Genes have none.
TAXONOMY = None
if TOP.taxonomy and not NAMES_SPECIES:
    TAXONOMY = GENOME_TAXONOMY if TOP.genomes else AMPLICON_TAXONOMY


rule dereplicate_genomes:
    """Choose a genome for each species, and join those into the catalogue."""
    input:
        tracked(
            "dereplicate_genomes",
            when=TOP.genomes,
            genomes=lambda _: [*STUDY.genomes.values()],
            quality=TOP.quality,
        ),
    output:
        clusters=result("genomes", genomes.CLUSTERS),
        representatives=REPRESENTATIVES,
        copies=directory(result("genomes", genomes.COPIES)),
        catalogue=CATALOGUE,
        receipt=result("receipts/dereplicate_genomes.json"),
    log:
        result("logs/dereplicate_genomes.log"),
    benchmark:
        result("benchmarks/dereplicate_genomes.tsv")
    conda:
        GPU_ENV
    threads: TOP.threads
    resources:
        gpu=GPU,
        mem_mb=by_input_size(4000, genomes=90),
        runtime=by_input_size(15, genomes=1),
    params:
        revision=1,
        dereplicate=OPTIONS["dereplicate"],
        names=lambda _: [*STUDY.genomes],
    script:
        "../scripts/dereplicate_genomes.py"


rule sketch_references:
    """Sketch the reference genomes, into a file that later studies can take in their place."""
    input:
        tracked(
            "sketch_references",
            when=STUDY.taxonomy.genomes,
            genomes=lambda _: [*STUDY.references.values()],
        ),
    output:
        sketches=SKETCHED,
        receipt=result("receipts/sketch_references.json"),
    log:
        result("logs/sketch_references.log"),
    benchmark:
        result("benchmarks/sketch_references.tsv")
    conda:
        CPU_ENV
    threads: beside_gpu(0.25)
    resources:
        gpu=0,
        mem_mb=by_input_size(4000),
        runtime=by_input_size(15, genomes=1),
    params:
        revision=1,
        names=lambda _: [*STUDY.references],
    script:
        "../scripts/sketch_references.py"


rule name_genomes:
    """Give each representative the lineage of its closest reference."""
    input:
        tracked(
            "name_genomes",
            when=TOP.genomes and TOP.taxonomy,
            representatives=REPRESENTATIVES,
            copies=result("genomes", genomes.COPIES),
            **REFERENCES,
        ),
    output:
        taxonomy=GENOME_TAXONOMY,
        receipt=result("receipts/name_genomes.json"),
    log:
        result("logs/name_genomes.log"),
    benchmark:
        result("benchmarks/name_genomes.tsv")
    conda:
        GPU_ENV
    threads: TOP.threads
    resources:
        gpu=GPU,
        mem_mb=by_input_size(4000, copies=90),
        runtime=by_input_size(15, sketches=2),
    params:
        revision=1,
    script:
        "../scripts/name_genomes.py"


rule tabulate_genomes:
    """Decide which genomes each sample has, and write their tables."""
    input:
        tracked(
            "tabulate_genomes",
            when=TOP.genomes and STUDY.is_counted,
            fm_index=INDEX,
            counts=of_batches("counts"),
            taxonomy=TAXONOMY,
        ),
    output:
        tables_in(["abundance/genomes"], [*genomes.DECIMALS, "absent"]),
        [
            result("abundance", folder_of(RANK), f"{measure}.tsv")
            for measure in genomes.SUMMED
            if TOP.genomes and TOP.taxonomy
        ],
        fate=result("abundance/read_fate.tsv"),
        receipt=result("receipts/tabulate_genomes.json"),
    log:
        result("logs/tabulate_genomes.log"),
    benchmark:
        result("benchmarks/tabulate_genomes.tsv")
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(8000, counts=1000),
        runtime=by_input_size(15, counts=3),
    params:
        revision=1,
        samples=as_typed([*STUDY.samples]),
        rank=RANK,
        min_identity=OPTIONS["count"]["min_identity"],
    script:
        "../scripts/tabulate_genomes.py"
