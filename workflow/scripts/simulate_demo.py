from pathlib import Path

from geneloom.demo.simulate import simulate
from geneloom.study.job import job
from geneloom.study.unpack import options_of

with job(snakemake):
    folder = Path(snakemake.output.sheet).parent
    simulate(folder, options_of(snakemake, "demo"), snakemake.threads)
