from pathlib import Path

from geneloom.formats.tables.options import TableOptions
from geneloom.report.page import write_report
from geneloom.study.job import job
from geneloom.study.unpack import counts_files, optional_inputs

with job(snakemake) as hardware:
    write_report(
        Path(snakemake.output.page).parent,
        hardware.host,
        metadata=snakemake.input.metadata,
        table=snakemake.input.table if snakemake.params.own_table else None,
        reading=TableOptions(**snakemake.params.reading),
        count_files=counts_files(snakemake),
        **optional_inputs(snakemake, "taxonomy", "annotations"),
    )
