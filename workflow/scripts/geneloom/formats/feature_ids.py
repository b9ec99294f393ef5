"""ids.tsv: every name that an amplicon catalogue's sequence goes by."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from geneloom.files import StrPath, atomic, refuse_overwriting
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.formats.names import SPREADSHEET, as_bytes, as_text
from geneloom.formats.tsv import rows_under
from geneloom.kernels import Device


class FeatureIds(NamedTuple):
    id: str  # as the catalogue has it
    numbered_id: str  # by abundance, so that it changes with the samples
    md5: str
    sequence: str


def md5_id(sequence: str) -> str:
    """As QIIME 2 names a sequence."""
    return hashlib.md5(sequence.upper().encode(), usedforsecurity=False).hexdigest()


def write_ids(path: Path, features: Iterable[FeatureIds]) -> None:
    """As `tsv.write_rows` would, but an MD5 and a sequence have nothing to escape."""
    rows = (
        f"{SPREADSHEET.encode(name)}\t{SPREADSHEET.encode(numbered)}\t{md5}\t{sequence}\n"
        for name, numbered, md5, sequence in (FeatureIds._fields, *features)
    )
    path.write_bytes(as_bytes("".join(rows)))


def read_ids(path: StrPath) -> list[FeatureIds]:
    return list(map(FeatureIds._make, rows_under(path, FeatureIds._fields)))


def list_ids(catalogue: StrPath, out: StrPath, host: Device) -> None:
    """Write ids.tsv for a user's own catalogue, whose ids stand for the numbered ones."""
    refuse_overwriting([catalogue], [out])
    found = read_sequences(catalogue, host)
    names, letters = map(as_text, found.ids.tolist()), found.letters.tolist()
    pairs = zip(names, (sequence.decode().upper() for sequence in letters), strict=True)
    with atomic(out) as partial:
        write_ids(partial, (FeatureIds(name, name, md5_id(bases), bases) for name, bases in pairs))
