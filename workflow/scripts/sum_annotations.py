from pathlib import Path

from geneloom.study.job import job
from geneloom.study.unpack import counted_catalogue, counts_files, fill_in_biom, optional_inputs
from geneloom.sums.tables import sum_annotations

inputs, output, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake) as hardware:
    sum_annotations(
        counted_catalogue(snakemake),
        counts_files(snakemake),
        Path(output[0]).parents[1],
        hardware.host,
        inputs.annotations,
        params.sum_by,
        group_column=params.group_column,
        amplicons=params.amplicons,
        **optional_inputs(snakemake, "groups", "found", "members", "contigs"),
    )
    fill_in_biom(snakemake)
