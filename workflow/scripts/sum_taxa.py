from pathlib import Path

from geneloom.study.job import job
from geneloom.study.unpack import counted_catalogue, counts_files, fill_in_biom, optional_inputs
from geneloom.taxonomy.group_sums import sum_group_taxa
from geneloom.taxonomy.options import TaxonOptions
from geneloom.taxonomy.sums import sum_taxa

inputs, output, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake) as hardware:
    files, folder = counts_files(snakemake), Path(output[0]).parent
    common = files, folder, hardware.host, params.rank, TaxonOptions(**params.taxa)
    if inputs.get("group_taxonomy"):
        sum_group_taxa(
            counted_catalogue(snakemake),
            *common,
            inputs.group_taxonomy,
            group_column=params.group_column,
            **optional_inputs(snakemake, "groups", "found", "members", "contigs"),
        )
    else:
        sum_taxa(inputs.catalogue, *common, **optional_inputs(snakemake, "taxonomy", "annotations"))
    fill_in_biom(snakemake)
