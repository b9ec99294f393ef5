from geneloom.study.job import job

inputs, output, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake) as hardware:
    from geneloom.study.unpack import options_of
    from geneloom.taxonomy.files import classify_file

    options = options_of(snakemake, "classify")
    classify_file(inputs.catalogue, inputs.reference, output.taxonomy, options, hardware)
