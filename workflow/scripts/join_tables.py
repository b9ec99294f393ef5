from pathlib import Path

from geneloom.amplicon.joining import join_table
from geneloom.study.job import job
from geneloom.study.unpack import optional_inputs

inputs, output = snakemake.input, snakemake.output
history = Path(snakemake.config["out"], "catalogue/used_tables")
with job(snakemake) as hardware:
    for role, table in optional_inputs(snakemake, "groups", "annotations").items():
        if table:
            join_table(table, inputs.ids, output[role], history, hardware.host)
