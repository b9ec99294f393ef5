from pathlib import Path

from geneloom.demo.options import DemoOptions
from geneloom.demo.simulate import simulate
from geneloom.study.job import job

with job(snakemake):
    folder = Path(snakemake.output.sheet).parent
    simulate(folder, DemoOptions(**snakemake.params.demo), snakemake.threads)
