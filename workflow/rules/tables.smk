# From the samples' counts to tables: of the features, and of their sums.

from geneloom.abundance.options import MEASURES, TABLES, folder_of
from geneloom.taxonomy.options import TaxonOptions

HAS_FEATURES = STUDY.is_counted and not TOP.genomes  # a study of genomes has tables of its own
FINDS_SPECIES = STUDY.co_abundance and TOP.reaches("network")
BY_RANK = [f"abundance/{folder_of(RANK)}"]
BY_ANNOTATION = [f"abundance/{folder_of(column)}" for column in TOP.sum_by]

# Each of these files is None in a study that lacks it.
GROUPS = JOINED.get("groups", TOP.groups)
ANNOTATIONS = JOINED.get("annotations", TOP.annotations)
CONTIGS = result("genes/contigs.tsv") if STUDY.calls_genes else None
SPECIES = result("network/network.groups.tsv") if FINDS_SPECIES else None
GROUP_TAXONOMY = SPECIES_TAXONOMY if FINDS_SPECIES else None

# Inputs that go together: the samples' counts with what they refer to, and the user's labels with
# what maps the names in them to the catalogue's.
COUNTS = dict(
    catalogue=CATALOGUE, fm_index=INDEX if IS_SHOTGUN else None, counts=of_batches("counts")
)
LABELS = {}
if GROUPS or ANNOTATIONS:
    LABELS = dict(groups=GROUPS, annotations=ANNOTATIONS, members=MEMBERS, contigs=CONTIGS)
GROUPING = dict(LABELS, annotations=None, found=SPECIES)


rule check_labels:
    """Check the groups and annotations against the catalogue, before time goes into aligning."""
    input:
        tracked(
            "check_labels",
            when=HAS_FEATURES and LABELS and not JOINED,
            catalogue=EARLIEST_CATALOGUE,
            **LABELS,
        ),
    output:
        receipt=result("receipts/check_labels.json"),
    log:
        result("logs/check_labels.log"),
    benchmark:
        result("benchmarks/check_labels.tsv")
    priority: 1
    conda:
        CPU_ENV
    threads: beside_gpu(0.25)
    resources:
        gpu=0,
        mem_mb=by_input_size(4000, members=4000, groups=4000, annotations=4000),
        runtime=by_input_size(15, catalogue=1),
    params:
        revision=1,
        group_column=as_typed(OPTIONS["network"]["group_column"]),
        sum_by=as_typed(TOP.sum_by),
    script:
        "../scripts/check_labels.py"


rule tabulate:
    """Join the samples' counts into tables."""
    input:
        tracked("tabulate", when=HAS_FEATURES, **COUNTS, taxonomy=TAXONOMY),
    output:
        tables_in(["abundance"], TABLES),
        receipt=result("receipts/tabulate.json"),
    log:
        result("logs/tabulate.log"),
    benchmark:
        result("benchmarks/tabulate.tsv")
    conda:
        CPU_ENV
    threads: TOP.threads
    resources:
        gpu=0,
        mem_mb=by_input_size(8000, catalogue=300),
        runtime=by_input_size(15, counts=3),
    params:
        revision=4,
        samples=as_typed([*STUDY.samples]),
        biom_type="OTU table" if IS_AMPLICON else "Gene table",
        richness_depth=OPTIONS["abundance"]["richness_depth"],
        extras=parts_in(["abundance"]),
    script:
        "../scripts/tabulate_counts.py"


rule sum_groups:
    """Sum the genes of each species or bin."""
    input:
        tracked(
            "sum_groups",
            when=HAS_FEATURES and (GROUPS or SPECIES),
            **COUNTS,
            **GROUPING,
            taxonomy=GROUP_TAXONOMY,
        ),
    output:
        tables_in(["abundance/groups"], MEASURES),
        taxonomy=result("abundance/groups/taxonomy.tsv") if GROUP_TAXONOMY else [],
        receipt=result("receipts/sum_groups.json"),
    log:
        result("logs/sum_groups.log"),
    benchmark:
        result("benchmarks/sum_groups.tsv")
    conda:
        CPU_ENV
    threads: threads_to_sum
    resources:
        gpu=0,
        mem_mb=by_input_size(8000, members=4000, found=4000, groups=4000, annotations=4000),
        runtime=by_input_size(15, counts=3),
    params:
        revision=2,
        samples=as_typed([*STUDY.samples]),
        group_column=as_typed(OPTIONS["network"]["group_column"]),
        amplicons=IS_AMPLICON,
        extras=parts_in(["abundance/groups"]),
    script:
        "../scripts/sum_groups.py"


rule sum_annotations:
    """Sum the genes by their annotations."""
    input:
        tracked(
            "sum_annotations",
            when=HAS_FEATURES and TOP.sum_by,
            **COUNTS,
            **LABELS,
            found=SPECIES,
        ),
    output:
        tables_in(BY_ANNOTATION, MEASURES),
        receipt=result("receipts/sum_annotations.json"),
    log:
        result("logs/sum_annotations.log"),
    benchmark:
        result("benchmarks/sum_annotations.tsv")
    conda:
        CPU_ENV
    threads: threads_to_sum
    resources:
        gpu=0,
        mem_mb=by_input_size(8000, members=4000, found=4000, groups=4000, annotations=4000),
        runtime=by_input_size(15, counts=3),
    params:
        revision=2,
        samples=as_typed([*STUDY.samples]),
        group_column=as_typed(OPTIONS["network"]["group_column"]),
        sum_by=as_typed(TOP.sum_by),
        amplicons=IS_AMPLICON,
        extras=parts_in(BY_ANNOTATION),
    script:
        "../scripts/sum_annotations.py"


rule sum_taxa:
    """Sum the features by taxon."""
    input:
        tracked(
            "sum_taxa",
            when=HAS_FEATURES
            and (TAXONOMY or GROUP_TAXONOMY or (OPTIONS["network"]["rank"] and ANNOTATIONS))
            and RANK not in map(str.lower, TOP.sum_by),
            **COUNTS,
            **(GROUPING if GROUP_TAXONOMY else dict(annotations=ANNOTATIONS)),
            taxonomy=TAXONOMY,
            group_taxonomy=GROUP_TAXONOMY,
        ),
    output:
        tables_in(BY_RANK, [*MEASURES, "left_out"]),
        receipt=result("receipts/sum_taxa.json"),
    log:
        result("logs/sum_taxa.log"),
    benchmark:
        result("benchmarks/sum_taxa.tsv")
    conda:
        CPU_ENV
    threads: threads_to_sum
    resources:
        gpu=0,
        mem_mb=by_input_size(8000, members=4000, found=4000, groups=4000, annotations=4000),
        runtime=by_input_size(15, counts=3),
    params:
        revision=2,
        samples=as_typed([*STUDY.samples]),
        rank=RANK,
        group_column=as_typed(OPTIONS["network"]["group_column"] if GROUP_TAXONOMY else None),
        taxa=section("network", fields(TaxonOptions)),
        extras=parts_in(BY_RANK),
    script:
        "../scripts/sum_taxa.py"
