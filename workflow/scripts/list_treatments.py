from geneloom.amplicon.uniques_file import list_treatments
from geneloom.study.batches import sample_files
from geneloom.study.job import job

with job(snakemake):
    uniques = sample_files(snakemake.input.uniques, snakemake.params.samples, ".uniques")
    list_treatments(uniques, snakemake.output.treatments)
