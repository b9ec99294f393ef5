from geneloom.study.job import job

with job(snakemake) as hardware:
    from geneloom.index.files import index_file

    index_file(snakemake.input.sequences, snakemake.output[0], hardware)
