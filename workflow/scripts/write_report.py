from pathlib import Path

from geneloom.report.page import write_report
from geneloom.study.job import job

with job(snakemake) as hardware:
    write_report(
        Path(snakemake.output.page).parent,
        hardware.host,
        metadata=snakemake.input.metadata,
        table=snakemake.input.table if snakemake.params.own_table else None,
        samples_in_rows=snakemake.params.samples_in_rows,
        count_files=snakemake.params.count_files,
    )
