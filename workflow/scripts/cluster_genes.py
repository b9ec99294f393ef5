from geneloom.study.job import job

with job(snakemake) as hardware:
    from geneloom.cluster.files import cluster_files
    from geneloom.study.unpack import options_of

    prefix = snakemake.output[0].removesuffix(".fa")
    options = options_of(snakemake, "cluster")
    cluster_files(snakemake.input.genes, prefix, options, hardware)
