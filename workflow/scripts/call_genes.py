from pathlib import Path

from geneloom.genes.calling import call_genes
from geneloom.study.job import job

output, params = snakemake.output, snakemake.params
with job(snakemake) as hardware:
    contigs = Path(snakemake.input.contigs)
    if contigs.is_dir():  # the pieces of a large assembly; the job's part ends in its number
        contigs /= snakemake.wildcards.part.rpartition(".")[2] + ".fa"
    call_genes(contigs, output[0].removesuffix(".fa"), hardware.host, params.min_gene_length)
