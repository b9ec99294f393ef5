from pathlib import Path

from geneloom.genes.merging import Assembly, merge_genes
from geneloom.study.job import job

output, params = snakemake.output, snakemake.params
with job(snakemake) as hardware:
    called = Path(snakemake.input.called[0]).parent
    assemblies = [
        Assembly(path, [called / piece for piece in pieces], sample)
        for path, pieces, sample in params.paths
    ]
    merge_genes(assemblies, output.genes, output.contigs, hardware.host)
