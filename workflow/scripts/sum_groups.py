from pathlib import Path

from geneloom.study.job import job
from geneloom.study.unpack import counted_catalogue, counts_files, fill_in_biom, optional_inputs
from geneloom.sums.tables import sum_groups

output, params = snakemake.output, snakemake.params
with job(snakemake) as hardware:
    sum_groups(
        counted_catalogue(snakemake),
        counts_files(snakemake),
        Path(output[0]).parent,
        hardware.host,
        group_column=params.group_column,
        amplicons=params.amplicons,
        **optional_inputs(snakemake, "groups", "found", "members", "contigs", "taxonomy"),
    )
    fill_in_biom(snakemake)
