from geneloom.genomes.references import sketch_references
from geneloom.study.job import job

with job(snakemake) as hardware:
    sketch_references(snakemake.input.genomes, snakemake.output.sketches, hardware.host)
