from pathlib import Path

from geneloom.abundance.table import write_tables
from geneloom.study.job import job

with job(snakemake) as hardware:
    folder = Path(snakemake.output[0]).parent
    params = snakemake.params
    write_tables(snakemake.input.catalogue, params.files, folder, hardware.host, params.biom_type)
