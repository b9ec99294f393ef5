"""GenBank and EMBL entries as FASTA text."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from geneloom.files import StrPath
from geneloom.formats.fastx import faults
from geneloom.formats.fastx.ahead import Block

ENTRY_END = re.compile(rb"[\r\n]//[ \t]*[\r\n]")
NO_ACCESSION = re.compile(r"\.?|XXX.*|<?unknown.*")
LONGEST_ENTRY = 2 * faults.LONGEST_SEQUENCE


def as_fasta(path: StrPath, blocks: Iterable[Block], kind: str) -> Iterator[Block]:
    """Each entry's whole sequence, under its accession and description; features are ignored."""
    text, number = bytearray(), 1
    for block in _in_small_pieces(blocks):
        searched = max(0, len(text) - 80)
        text += block
        while end := ENTRY_END.search(text, searched):
            entry, searched = bytes(text[: end.end()]), 0
            try:
                yield np.frombuffer(_converted(entry, kind), np.uint8)
            except (ValueError, AssertionError, IndexError, Warning) as error:
                why = " ".join(str(error).split())[:300]
                cause = f"the {kind} entry cannot be read ({why}). Give its sequence as FASTA."
                raise faults.record_error(path, number, _name(entry), cause) from error
            del text[: len(entry)]
            number += 1
        if len(text) > LONGEST_ENTRY:
            cause = faults.long_sequence(faults.LONGEST_SEQUENCE)
            raise faults.record_error(path, number, _name(text), cause)
    if text.strip():
        raise faults.record_error(path, number, _name(text), faults.CUT_SHORT)


def _in_small_pieces(blocks: Iterable[Block], size: int = 1 << 20) -> Iterator[bytes]:
    for block in blocks:
        yield from (block[at : at + size].tobytes() for at in range(0, len(block), size))
    yield b"\n"


def _name(entry: bytes | bytearray) -> bytes:
    return b"".join(entry[:200].split()[1:2]).rstrip(b";")


def _converted(entry: bytes, kind: str) -> bytes:
    from Bio.GenBank.Scanner import EmblScanner, GenBankScanner

    scanner: Any = GenBankScanner() if kind == "GenBank" else EmblScanner()
    lines = io.StringIO(entry.decode(errors="surrogateescape"), newline=None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "Expected sequence length")
        record = scanner.parse(lines, do_features=False)
    if record is None:
        raise ValueError(f"it does not start with a line {scanner.RECORD_START.strip()}")
    if not record.seq.defined:
        raise ValueError("it holds no sequence")
    name = record.name if NO_ACCESSION.fullmatch(record.id) else record.id
    header = f">{name} {record.description}\n".encode(errors="surrogateescape")
    return header + bytes(record.seq) + b"\n"
