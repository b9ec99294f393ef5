from geneloom.labels.checks import check_labels
from geneloom.study.job import job
from geneloom.study.unpack import optional_inputs

inputs, params = snakemake.input, snakemake.params
with job(snakemake) as hardware:
    check_labels(
        inputs.catalogue,
        hardware.host,
        group_column=params.group_column,
        sum_by=params.sum_by,
        **optional_inputs(snakemake, "groups", "annotations", "members", "contigs"),
    )
