from pathlib import Path

from geneloom.genomes.tables import write_genome_tables
from geneloom.study.job import job
from geneloom.study.unpack import counted_catalogue, counts_files, optional_inputs

with job(snakemake) as hardware:
    write_genome_tables(
        counted_catalogue(snakemake),
        counts_files(snakemake),
        Path(snakemake.output.fate).parent,
        hardware.host,
        rank=snakemake.params.rank,
        min_identity=snakemake.params.min_identity,
        **optional_inputs(snakemake, "taxonomy"),
    )
