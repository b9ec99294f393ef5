"""What features.py times. `{genes}` is the folder that feature_inputs.genes fills, and so on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    interface: str
    feature: str
    text: str  # the words after `geneloom` or `geneloom run`, or Python code
    continues: str | None = None  # the feature whose results folder it starts from
    reads: str | None = None  # the files that it must read, if not all that the text names
    on_device: bool = True


MATES = "{reads}/r_1.fq.gz {reads}/r_2.fq.gz"
ALIGN = "align {index}/genes.index"
GENES = "--samples {gene_study}/samples.tsv --genes {genes}/genes.fa"
SUMS = f"{GENES} --annotations {{genes}}/annotations.tsv --sum-by KO"
CONTIGS = "--samples {gene_study}/samples.tsv --contigs {contigs}/contigs.fa"
GENOMES = "--samples {genome_study}/samples.tsv --genomes {bins}"
NAMES = "{references}/genomes {references}/lineages.tsv"
SITES = "{tables}/sites.tsv --metadata {tables}/design.tsv"

COMMANDS = {
    "cluster": "cluster {genes}/genes.fa --out {out}/c",
    "search": "search {amplicons}/truth.fa --catalogue {markers}/16S.fa --out {out}/hits",
    "index": "index {genes}/genes.fa --out {out}/i",
    "counts": f"{ALIGN} {MATES} --counts {{out}}/counts.tsv",
    "host-filter": f"{ALIGN} {MATES} --tables {{out}} --host-index {{host}}/host.index",
    "sorted-bam": f"{ALIGN} {MATES} --out {{out}}/r.bam --sort",
    "depths": f"{ALIGN} {MATES} --depths {{out}}/depths.tsv",
    **{
        f"reads-{ending}": f"{ALIGN} {{packed}}/r_1.fq.{ending} {{packed}}/r_2.fq.{ending} "
        "--counts {out}/counts.tsv"
        for ending in ("plain", "gz", "bgzf", "zstd", "xz", "xz-one-block", "bzip2")
    },
    "dereplicate": "dereplicate {bins} --out {out}",
    "classify": "classify {amplicons}/truth.fa --taxonomy {markers}/16S.fa --out {out}/names.tsv",
    "network": "network {tables}/otus.tsv --out {out}/n",
    "design": f"network {SITES} --out {{out}}/n",
    "compare": f"network {SITES} --compare arm --out {{out}}/n",
    "two-tables": "network {tables}/otus.tsv {tables}/sites.tsv --out {out}/n",
    "species": "network {gene_table}/genes.tsv --co-abundance "
    "--annotations {gene_table}/genes.species.tsv --out {out}/n",
}
PYTHON = {  # each may use `hardware`
    "cluster": "from geneloom.cluster import *\n"
    "cluster_files('{genes}/genes.fa', '{out}/c', ClusterOptions(), hardware)",
    "search": "from geneloom.cluster import *\n"
    "search_files('{amplicons}/truth.fa', '{markers}/16S.fa', '{out}/h', MatchOptions(), hardware)",
    "index": "from geneloom.index import index_file\n"
    "index_file('{genes}/genes.fa', '{out}/i', hardware)",
    "counts": "from geneloom.mapping import *\n"
    "sample = Sample('r', (Lane(Path('{reads}/r_1.fq.gz'), Path('{reads}/r_2.fq.gz')),))\n"
    "outputs = Outputs(counts='{out}/counts.tsv')\n"
    "align_files('{index}/genes.index', [sample], outputs, MappingOptions(), hardware)",
    "dereplicate": "from geneloom.genomes.dereplicate import dereplicate_files\n"
    "dereplicate_files('{bins}', '{out}', None, hardware)",
    "classify": "from geneloom.taxonomy.files import classify_file\n"
    "classify_file('{amplicons}/truth.fa', '{markers}/16S.fa', '{out}/names.tsv', None, hardware)",
    "network": "from geneloom.network import network_file\n"
    "network_file('{tables}/otus.tsv', '{out}/n', None, hardware)",
}
READ_TABLE = (
    "from geneloom.formats.tables import read_table\n"
    "read_table('{gene_table}/genes.tsv', hardware.host)"
)
WORKFLOWS = {
    "genomes": GENOMES,
    "amplicons": "--study amplicon --samples {amplicons}/samples.tsv",
    "long-reads": "--study amplicon --samples {long_amplicons}/samples.tsv",
    "blanks": "--table {tables}/otus.tsv --metadata {tables}/blanks.tsv",
    "host-and-bam": f"{GENES} --host {{host}}/host.fa --bam --until abundance",
}

CASES = (
    *(Case("command", *case) for case in COMMANDS.items()),
    Case("workflow", "genes", f"{GENES} --until network"),
    Case("workflow", "report", GENES, "genes", "{out}/abundance {out}/network", on_device=False),
    Case("workflow", "rerun", GENES, "report", "", on_device=False),
    Case("workflow", "sum-by", SUMS, "rerun", "{out}/abundance {genes}/annotations.tsv"),
    Case("workflow", "gene-calling", f"{CONTIGS} --until catalogue", reads="{contigs}"),
    *(Case("workflow", *case) for case in WORKFLOWS.items()),
    Case(
        "workflow", "names", f"{GENOMES} --taxonomy {NAMES}", "genomes", f"{NAMES} {{out}}/genomes"
    ),
    *(Case("python", *case) for case in PYTHON.items()),
    Case("python", "read-table", READ_TABLE, on_device=False),
)
