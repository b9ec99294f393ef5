from geneloom.cluster.files import cluster_files
from geneloom.study.job import job
from geneloom.study.unpack import options_of

with job(snakemake) as hardware:
    prefix = snakemake.output[0].removesuffix(".fa")
    options = options_of(snakemake, "cluster")
    cluster_files(snakemake.input.genes, prefix, options, hardware)
