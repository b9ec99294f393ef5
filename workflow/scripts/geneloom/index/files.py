"""From a FASTA file to an index file."""

import logging
from pathlib import Path

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath, refuse_overwriting
from geneloom.formats.fastx.fasta import Collected, StreamedStrings
from geneloom.formats.fastx.sequences import read_into
from geneloom.index.build import check_shard_bases, with_shards
from geneloom.index.compact import Index
from geneloom.index.file_format import save_index
from geneloom.index.packing import PackedLetters
from geneloom.kernels import Device, Hardware, Strings

log = logging.getLogger(__name__)


def index_file(
    fasta: StrPath, out: StrPath, hardware: Hardware, shard_bases: int | None = None
) -> None:
    """Index the sequences of `fasta` into the file `out`; see `build_index` for `shard_bases`."""
    check_shard_bases(shard_bases)
    refuse_overwriting([fasta], [out])
    catalogue, letters = _read_packed(fasta, hardware.host)
    if not len(catalogue):
        raise InputError(f"{fasta} holds no sequences, so there is nothing to index.")
    index = with_shards(hardware.device, catalogue, letters, shard_bases)
    del letters
    save_index(out, index)
    counts = f"{len(index):,} sequences, {index.offsets[-1]:,} bases, shards: {len(index.shards):,}"
    log.info("wrote %s (%s)", out, counts)


def _read_packed(fasta: StrPath, host: Device) -> tuple[Index, PackedLetters]:
    """The catalogue with no shards yet, and its letters, which are packed as they are read."""
    packed = PackedLetters(host, min(Path(fasta).stat().st_size, host.budget))
    offsets = [np.zeros(1, np.int64)]

    def pack(_: int, letters: Strings) -> None:
        offsets.append(packed.length + letters.offsets[1:])
        packed.append(letters.data)

    stream = StreamedStrings(pack)
    ids = read_into([fasta], host, Collected(letters=stream)).ids
    stream.end()
    return Index(ids, np.concatenate(offsets), ()), packed
