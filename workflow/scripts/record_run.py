from geneloom.study.job import job
from geneloom.study.record import write_record

with job(snakemake):
    params = snakemake.params
    write_record(snakemake.output[0], params.settings, params.logs, params.given)
