from geneloom.controls.files import decontaminate_table
from geneloom.controls.options import ControlOptions
from geneloom.formats.tables.options import TableOptions
from geneloom.study.job import job

with job(snakemake) as hardware:
    decontaminate_table(
        snakemake.input.table,
        snakemake.input.metadata,
        snakemake.output.table,
        hardware.host,
        ControlOptions(blanks=snakemake.params.blanks),
        TableOptions(**snakemake.params.reading) if snakemake.params.own_table else None,
        snakemake.input.dropped or None,
    )
