from geneloom.study.job import job

feature_files = ("groups", "annotations", "taxonomy", "catalogue", "members", "contigs", "genes")

with job(snakemake) as hardware:
    from geneloom.genomes.naming import group_namer
    from geneloom.network.files import network_file
    from geneloom.study.unpack import optional_inputs, options_of

    inputs, name_groups = snakemake.input, None
    if names := snakemake.output.get("taxonomy"):
        name_groups = group_namer(
            inputs.catalogue, inputs.sketches, inputs.lineages, names, hardware
        )
    network_file(
        [inputs.table, *inputs.further_tables],
        snakemake.output[0].removesuffix(".tsv"),
        options_of(snakemake, "network"),
        hardware,
        metadata=next(iter(snakemake.input.metadata), None),
        sheet=snakemake.input.sheet or None,
        co_abundance=snakemake.params.co_abundance,
        skip_if_small=True,
        counts=snakemake.params.counts,
        name_groups=name_groups,
        **optional_inputs(snakemake, *feature_files),
    )
