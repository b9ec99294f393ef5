import os
from pathlib import Path

from geneloom.study.job import job

with job(snakemake):
    for link, target in snakemake.params.links.items():
        Path(link).symlink_to(os.path.relpath(target, Path(link).parent))
