from geneloom.amplicon.files import catalogue_files
from geneloom.study.batches import sample_files
from geneloom.study.job import job
from geneloom.study.unpack import options_of

with job(snakemake) as hardware:
    prefix = snakemake.output[0].removesuffix(".fa")
    options = options_of(snakemake, "amplicon")
    uniques = sample_files(snakemake.input.uniques, snakemake.params.samples, ".uniques")
    catalogue_files(uniques, prefix, options, hardware)
