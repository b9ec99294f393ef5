from geneloom.study.job import job

params, folder = snakemake.params, snakemake.output[0]
with job(snakemake) as hardware:
    from geneloom.amplicon.files import dereplicate_samples
    from geneloom.study.batches import sample_file, samples_of, store_batch
    from geneloom.study.unpack import options_of

    samples = samples_of(params.lanes, snakemake.input.reads)
    store_batch(folder, [sample.name for sample in samples])
    dereplicate_samples(
        samples,
        [sample_file(folder, sample.name, ".uniques") for sample in samples],
        options_of(snakemake, "amplicon"),
        options_of(snakemake, "reads"),
        hardware,
        snakemake.input.host or None,
    )
