from geneloom.amplicon.files import catalogue_files
from geneloom.amplicon.options import AmpliconOptions
from geneloom.study.job import job

with job(snakemake) as hardware:
    prefix = snakemake.output[0].removesuffix(".fa")
    options = AmpliconOptions(**snakemake.params.amplicon)
    catalogue_files(snakemake.params.files, prefix, options, hardware)
