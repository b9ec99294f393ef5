"""A taxonomic reference in memory."""

import logging
from collections.abc import Callable, Sequence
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
from geneloom.formats.lookup import NameIndex
from geneloom.kernels import Device, Integers, Strings
from geneloom.taxonomy.columns import read_lineage_column
from geneloom.taxonomy.formats import ADVICE, check_references, last_level, lineage_in, unpacked
from geneloom.taxonomy.lineages import (
    HOW_TO_MARK,
    NO_LINEAGE,
    Lineage,
    have_marked_domains,
    parse_lineages,
    parse_marked,
)

log = logging.getLogger(__name__)

SAMPLED_HEADERS = 1000  # enough to tell what the lineages end in


@dataclass(frozen=True)
class Reference:
    letters: Strings
    of_sequence: Integers  # the number of each one's lineage
    lineage: Callable[[int], Lineage]  # by its number


def read_reference(paths: Sequence[StrPath], host: Device) -> Reference:
    """A FASTA file with lineages in its headers, or one with ids and a table of their lineages."""
    fasta, table = check_references(paths)
    headers, letters = _records(fasta, host)
    if table is None:
        texts, numbers = _lineages_in(headers, host)
        remedy = ADVICE
    else:
        ids = Strings.of("".join(header.split(maxsplit=1)[:1]) for header in _decoded(headers))
        found = read_lineage_column(table, host, ids, None, required=True)
        assert found
        texts, numbers = found
        remedy = f"Is {table} of the same release?"
    if (lacking := numbers < 0).any():
        first = int(lacking.argmax())
        header = headers[first].decode(errors="replace")
        raise InputError(
            f"{fasta}, record {first + 1:,} ({header[:80]!r}) has no lineage, like "
            f"{lacking.sum():,} of its {len(headers):,} sequences in all. {remedy}"
        )
    log.info(
        "the reference has %s sequences of %s lineages", f"{len(letters):,}", f"{len(texts):,}"
    )
    if have_marked_domains(texts):  # then only those that get a vote need to be parsed
        return Reference(letters, numbers, lambda number: parse_marked(texts[number]))
    sample = headers.take(host, np.arange(0, len(headers), len(headers) // SAMPLED_HEADERS + 1))
    lineages, ranked = parse_lineages(texts, None if table else last_level(_decoded(sample)))
    if not ranked:
        raise InputError(f"{table or fasta} {HOW_TO_MARK}: --taxonomy SEQUENCES LINEAGES")
    is_nameless = np.array([lineage == NO_LINEAGE for lineage in lineages])
    if is_nameless.all():
        raise InputError(f"{table or fasta} names no taxon. {ADVICE}")
    if nameless := np.count_nonzero(is_nameless[numbers]):
        log.warning("%s sequences of %s have no name of a known rank", f"{nameless:,}", fasta)
    return Reference(letters, numbers, lineages.__getitem__)


def _lineages_in(headers: Strings, host: Device) -> tuple[list[str], Integers]:
    """The different lineages, and which of them each header has, or -1."""
    rows, of_header = np.unique(NameIndex(host, headers).firsts, return_inverse=True)
    places = {"": -1}
    found = map(lineage_in, _decoded(headers.take(host, rows)))
    numbers = np.array([places.setdefault(text, len(places) - 1) for text in found])
    return list(places)[1:], numbers[of_header]


def _decoded(headers: Strings) -> list[str]:
    return [header.decode(errors="replace") for header in headers.tolist()]


def _records(path: StrPath, host: Device) -> tuple[Strings, Strings]:
    """Headers may repeat here, unlike in other files of sequences."""
    with unpacked(path) as plain:
        room = min(Path(plain).stat().st_size, host.budget)
        records = Collected(letters=GrowingStrings(room))
        with closing(ReadAhead(text_blocks(plain, host.threads, mapped=True), AHEAD_BYTES)) as text:
            collect_fasta(plain, sniff(plain, text)[1], host, records)
    return records.headers.strings(), records.letters.strings()
