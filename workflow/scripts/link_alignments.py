import os
from pathlib import Path

from geneloom.study.job import job

with job(snakemake):
    for earlier in Path(snakemake.output[0]).parent.iterdir():
        if earlier.is_symlink() and earlier.readlink().match("../batches/*/alignments/*"):
            earlier.unlink()  # of a sample that has left the sheet
    files = {
        file.name: file for batch in snakemake.input.alignments for file in Path(batch).iterdir()
    }
    for link in map(Path, snakemake.output.links):
        link.symlink_to(os.path.relpath(files[link.name], link.parent))
