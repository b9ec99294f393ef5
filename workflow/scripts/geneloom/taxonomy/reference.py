"""A taxonomic reference in memory."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.fastx.ahead import ReadAhead
from geneloom.formats.fastx.blocks import text_blocks
from geneloom.formats.fastx.fasta import Collected, GrowingStrings, collect_fasta
from geneloom.formats.fastx.sequences import AHEAD_BYTES
from geneloom.formats.fastx.sniff import sniff
from geneloom.kernels import Device, Integers, Strings
from geneloom.taxonomy.columns import read_lineage_column
from geneloom.taxonomy.formats import ADVICE, check_references, last_level, lineage_in, unpacked
from geneloom.taxonomy.lineages import HOW_TO_MARK, NO_LINEAGE, Lineage, parse_lineages

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reference:
    letters: Strings
    lineages: list[Lineage]  # each once, sorted, so that those of a taxon stand together
    of_sequence: Integers

    @classmethod
    def of(cls, letters: Strings, lineages: Sequence[Lineage], numbers: Integers) -> "Reference":
        """Sequence i has `lineages[numbers[i]]`."""
        in_order = sorted(dict.fromkeys(lineages), key="\0".join)  # strings sort faster than tuples
        places = {lineage: place for place, lineage in enumerate(in_order)}
        return cls(letters, list(places), np.array([places[x] for x in lineages])[numbers])


def read_reference(paths: Sequence[StrPath], host: Device) -> Reference:
    """A FASTA file with lineages in its headers, or one with ids and a table of their lineages."""
    fasta, table = check_references(paths)
    headers, letters = _records(fasta, host)
    if table is None:
        places = {"": -1}
        numbers = np.array(
            [places.setdefault(x, len(places) - 1) for x in map(lineage_in, headers)]
        )
        texts = list(places)[1:]
        remedy = ADVICE
    else:
        ids = Strings.of("".join(header.split(maxsplit=1)[:1]) for header in headers)
        found = read_lineage_column(table, host, ids, None, required=True)
        assert found
        texts, numbers = found
        remedy = f"Is {table} of the same release?"
    if (lacking := numbers < 0).any():
        first = int(lacking.argmax())
        raise InputError(
            f"{fasta}, record {first + 1:,} ({headers[first][:80]!r}) has no lineage, like "
            f"{lacking.sum():,} of its {len(headers):,} sequences in all. {remedy}"
        )
    lineages, ranked = parse_lineages(texts, None if table else last_level(headers))
    if not ranked:
        raise InputError(f"{table or fasta} {HOW_TO_MARK}: --taxonomy SEQUENCES LINEAGES")
    if set(lineages) == {NO_LINEAGE}:
        raise InputError(f"{table or fasta} names no taxon. {ADVICE}")
    if nameless := np.count_nonzero(np.array([x == NO_LINEAGE for x in lineages])[numbers]):
        log.warning("%s sequences of %s have no name of a known rank", f"{nameless:,}", fasta)
    reference = Reference.of(letters, lineages, numbers)
    log.info(
        "the reference has %s sequences of %s taxa",
        *(f"{len(counted):,}" for counted in (letters, reference.lineages)),
    )
    return reference


def _records(path: StrPath, host: Device) -> tuple[list[str], Strings]:
    """Headers may repeat here, unlike in other files of sequences."""
    with unpacked(path) as plain:
        room = min(Path(plain).stat().st_size, host.budget)
        records = Collected(letters=GrowingStrings(room))
        with closing(ReadAhead(text_blocks(plain, host.threads, mapped=True), AHEAD_BYTES)) as text:
            collect_fasta(plain, sniff(plain, text)[1], host, records)
    headers = [header.decode(errors="replace") for header in records.headers.strings().tolist()]
    return headers, records.letters.strings()
