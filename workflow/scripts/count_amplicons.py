from geneloom.study.job import job

samples = snakemake.params.samples
with job(snakemake) as hardware:
    from geneloom.amplicon.files import count_samples
    from geneloom.study.batches import sample_file
    from geneloom.study.unpack import options_of

    count_samples(
        [sample_file(snakemake.input[0], name, ".uniques") for name in samples],
        snakemake.input.catalogue,
        [sample_file(snakemake.output[0], name, ".counts") for name in samples],
        options_of(snakemake, "amplicon"),
        hardware,
    )
