from pathlib import Path

from geneloom.study.job import job
from geneloom.study.unpack import (
    counts_files,
    fill_in_biom,
    optional_inputs,
)
from geneloom.taxonomy.options import TaxonOptions
from geneloom.taxonomy.sums import sum_taxa

inputs, output, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake) as hardware:
    sum_taxa(
        inputs.catalogue,
        counts_files(snakemake),
        Path(output[0]).parent,
        hardware.host,
        params.rank,
        TaxonOptions(**params.taxa),
        **optional_inputs(snakemake, "taxonomy", "annotations"),
    )
    fill_in_biom(snakemake)
