from geneloom.study.job import job
from geneloom.study.unpack import options_of
from geneloom.taxonomy.files import classify_file

inputs, output, params = snakemake.input, snakemake.output, snakemake.params
with job(snakemake) as hardware:
    options = options_of(snakemake, "classify")
    classify_file(inputs.catalogue, inputs.reference, output.taxonomy, options, hardware)
