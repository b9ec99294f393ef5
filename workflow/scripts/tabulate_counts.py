from pathlib import Path

from geneloom.abundance.table import write_tables
from geneloom.study.job import job
from geneloom.study.unpack import counted_catalogue, counts_files, fill_in_biom
from geneloom.taxonomy.taxa import written_lineages

inputs, output, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake) as hardware:
    host, catalogue = hardware.host, inputs.catalogue
    write_tables(
        counted_catalogue(snakemake),
        counts_files(snakemake),
        Path(output[0]).parent,
        host,
        params.biom_type,
        richness_depth=params.richness_depth,
        taxonomy=written_lineages(catalogue, inputs.taxonomy, host) if inputs.taxonomy else None,
    )
    fill_in_biom(snakemake)
