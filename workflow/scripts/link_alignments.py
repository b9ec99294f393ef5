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
        # A sequence of 2^29 bases gets a CSI index, which htslib reads under either name.
        file = files.get(link.name) or files[link.with_suffix(".csi").name]
        for name in {link, link.with_name(file.name)}:
            if not os.path.lexists(name):
                name.symlink_to(os.path.relpath(file, link.parent))
