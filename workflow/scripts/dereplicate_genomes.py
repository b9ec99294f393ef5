from pathlib import Path

from geneloom.study.job import job

with job(snakemake) as hardware:
    from geneloom.genomes.catalogue import write_catalogue
    from geneloom.genomes.dereplicate import dereplicate_files
    from geneloom.study.unpack import optional_inputs, options_of

    representatives = dereplicate_files(
        snakemake.input.genomes,
        Path(snakemake.output.clusters).parent,
        options_of(snakemake, "dereplicate"),
        hardware,
        **optional_inputs(snakemake, "quality"),
    )
    write_catalogue(representatives, snakemake.output.catalogue, hardware.host)
