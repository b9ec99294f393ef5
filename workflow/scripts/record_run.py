from geneloom.study.job import job
from geneloom.study.receipts import Job
from geneloom.study.record import write_record

with job(snakemake):
    params = snakemake.params
    jobs = [Job(**each) for each in params.paths["jobs"]]
    write_record(snakemake.output.record, params.settings, jobs, params.paths["given"])
