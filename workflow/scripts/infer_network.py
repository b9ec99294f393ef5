from geneloom.network.files import network_file
from geneloom.study.job import job
from geneloom.study.unpack import (
    optional_inputs,
    options_of,
)

companions = ("groups", "annotations", "taxonomy", "catalogue", "members", "contigs", "genes")

with job(snakemake) as hardware:
    network_file(
        snakemake.input.table,
        snakemake.output[0].removesuffix(".tsv"),
        options_of(snakemake, "network"),
        hardware,
        metadata=next(iter(snakemake.input.metadata), None),
        sheet=snakemake.input.sheet or None,
        co_abundance=snakemake.params.co_abundance,
        skip_if_small=True,
        counts=snakemake.params.counts,
        **optional_inputs(snakemake, *companions),
    )
