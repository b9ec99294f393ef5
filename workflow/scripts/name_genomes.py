from pathlib import Path

from geneloom.study.job import job

inputs = snakemake.input
with job(snakemake) as hardware:
    from geneloom.genomes.dereplicate import read_representatives
    from geneloom.genomes.naming import name_genomes

    folder = Path(inputs.representatives).parent
    genomes = {row.genome: folder / row.file for row in read_representatives(folder)}
    name_genomes(genomes, inputs.sketches, inputs.lineages, snakemake.output.taxonomy, hardware)
