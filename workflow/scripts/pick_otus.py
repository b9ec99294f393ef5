from geneloom.study.job import job

with job(snakemake) as hardware:
    from geneloom.amplicon.files import catalogue_files
    from geneloom.study.batches import sample_files
    from geneloom.study.unpack import options_of

    prefix = snakemake.output[0].removesuffix(".fa")
    options = options_of(snakemake, "amplicon")
    uniques = sample_files(snakemake.input.uniques, snakemake.params.samples, ".uniques")
    catalogue_files(uniques, prefix, options, hardware)
