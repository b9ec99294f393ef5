from geneloom.study.job import job

params, output = snakemake.params, snakemake.output
with job(snakemake) as hardware:
    from geneloom.mapping.options import MappingOptions
    from geneloom.mapping.samples import SampleTask, map_samples
    from geneloom.study.batches import sample_file, samples_of, store_batch
    from geneloom.study.unpack import options_of

    samples = samples_of(params.lanes, snakemake.input.reads)
    store_batch(output.counts, [sample.name for sample in samples])
    bam = output.get("alignments")
    tasks = [
        SampleTask(
            sample,
            sample_file(output.counts, sample.name, ".counts"),
            sample_file(bam, sample.name, ".bam") if bam else None,
        )
        for sample in samples
    ]
    options = MappingOptions(
        reads=options_of(snakemake, "reads"),
        align=options_of(snakemake, "align"),
        count=options_of(snakemake, "counting"),
        sam=options_of(snakemake, "sam"),
        window=params.window,
    )
    map_samples(snakemake.input.fm_index, tasks, options, hardware, snakemake.input.host or None)
