"""From a FASTA file to an index file."""

import logging
import os
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.index.build import build_index, check_shard_bases
from geneloom.index.store import save_index
from geneloom.kernels import Hardware

log = logging.getLogger(__name__)


def index_file(
    fasta: StrPath, out: StrPath, hardware: Hardware, shard_bases: int | None = None
) -> None:
    """Index the sequences of `fasta` into the file `out`; see `build_index` for `shard_bases`."""
    check_shard_bases(shard_bases)
    if Path(out).is_dir() or os.fspath(out).endswith("/"):
        raise InputError(f"the output {os.fspath(out)!r} is a folder. Name a file for the index.")
    if Path(out).exists() and Path(out).samefile(fasta):
        raise InputError(f"the index would overwrite its own input, {fasta}. Give it another name.")
    sequences = read_sequences([fasta], hardware.host)
    if not len(sequences):
        raise InputError(f"{fasta} holds no sequences, so there is nothing to index.")
    index = build_index(hardware.device, sequences, shard_bases)
    save_index(out, index)
    counts = f"{len(index):,} sequences, {index.offsets[-1]:,} bases, shards: {len(index.shards):,}"
    log.info("wrote %s (%s)", out, counts)
