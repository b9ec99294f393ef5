from pathlib import Path

from geneloom.study.job import job
from geneloom.study.record import write_record
from geneloom.study.staleness import warn_of_leftovers

with job(snakemake):
    params = snakemake.params
    write_record(snakemake.output[0], params.settings, params.logs, params.given)
    warn_of_leftovers(Path(snakemake.output[0]).parent, params.current)
