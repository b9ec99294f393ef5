"""Files of genes, contigs or a catalogue."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.files import StrPath, atomic, refuse_repeated_files
from geneloom.formats.fastx.ahead import Block, ReadAhead
from geneloom.formats.fastx.blocks import text_blocks
from geneloom.formats.fastx.fasta import (
    Collected,
    GrowingStrings,
    StreamedStrings,
    collect_fasta,
    formatted,
)
from geneloom.formats.fastx.fastq import ReadParser, Rules, Window
from geneloom.formats.fastx.flat_files import as_fasta
from geneloom.formats.fastx.ids import Sources, ids_and_headers, spans, unique_ids
from geneloom.formats.fastx.sniff import ALIGNMENTS, sniff
from geneloom.formats.records import Sequences
from geneloom.kernels import Device, Strings

AHEAD_BYTES = 64 << 20
FASTQ_RULES = Rules(longest_read=20_000_000, whole_headers=True)
FASTQ_BATCH_READS = 1 << 16


def listed(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def read_sequences(
    paths: StrPath | Sequence[StrPath], host: Device, prefix_collisions: bool = False
) -> Sequences:
    """Every record of FASTA, FASTQ, GenBank or EMBL files, compressed or not, in order.

    An id that occurs twice is refused. With `prefix_collisions`, one that occurs in several files
    gets each file's name in front instead.
    """
    paths = listed(paths)
    size = sum(Path(path).stat().st_size for path in paths)
    records = Collected(letters=GrowingStrings(room=min(size, host.budget)))
    return read_into(paths, host, records, prefix_collisions)


def read_lengths(path: StrPath, host: Device) -> tuple[Strings, NDArray[np.int64]]:
    """The ids and lengths that `read_sequences` would give, without holding the letters."""
    found = read_into([path], host, Collected(letters=GrowingStrings(keep_bytes=False)))
    return found.ids, found.letters.lengths


def read_into(
    paths: Sequence[StrPath], host: Device, records: Collected, prefix_collisions: bool = False
) -> Sequences:
    refuse_repeated_files(paths)
    starts = [0]
    for path in paths:
        with closing(ReadAhead(text_blocks(path, host.threads, mapped=True), AHEAD_BYTES)) as text:
            found, blocks = sniff(path, text)
            if found == "FASTQ":
                blocks = _fastq_as_fasta(path, blocks, host)
            elif found == "BAM":
                raise InputError(f"{path} {ALIGNMENTS}")
            elif found != "FASTA":
                blocks = as_fasta(path, blocks, found)
            collect_fasta(path, blocks, host, records)
        starts.append(len(records.headers))
    sources = Sources(paths, np.array(starts))
    ids, headers = unique_ids(host, records.headers.strings(), sources, prefix_collisions)
    return Sequences(ids, headers, records.letters.strings())


def _fastq_as_fasta(path: StrPath, blocks: Iterator[Block], host: Device) -> Iterator[Block]:
    parser = ReadParser(host, [Window(path, blocks, is_fasta=False)], FASTQ_RULES, paired=False)
    text = np.empty(FASTQ_RULES.fragment_bytes, np.uint8)
    while not parser.ended:
        piece = parser.take(text, FASTQ_BATCH_READS)
        name_start, name_length, bases_start, _, length, _ = piece.places.astype(np.int64)
        headers = spans(host, text, name_start, name_length)
        yield from formatted(
            host, headers, spans(host, text, bases_start, length), np.arange(len(piece))
        )


def write_fasta(
    path: StrPath,
    host: Device,
    headers: Strings,
    letters: Strings,
    order: NDArray[np.integer] | None = None,
) -> None:
    """Write all records, or those numbered by `order`, with each sequence on one line."""
    if len(headers) != len(letters):
        raise ValueError(f"{len(headers)} headers were given for {len(letters)} sequences")
    chosen = np.arange(len(headers))
    with atomic(path) as partial, partial.open("wb") as file:
        for block in formatted(host, headers, letters, chosen if order is None else chosen[order]):
            file.write(block.data)


def copy_as_fasta(source: StrPath, path: StrPath, host: Device) -> None:
    """Write what `read_sequences` would give, while holding few of its letters at a time."""
    headers = GrowingStrings()
    with atomic(path) as partial, partial.open("wb") as file:

        def write(first: int, letters: Strings) -> None:
            _, own = ids_and_headers(host, headers.strings().slice(first, first + len(letters)))
            for block in formatted(host, own, letters, np.arange(len(letters))):
                file.write(block.data)

        letters = StreamedStrings(write)
        read_into([source], host, Collected(headers, letters))
        letters.end()
