"""The called genes of all assemblies in one file, under ids that tell the assemblies apart."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import some_of
from geneloom.files import StrPath, atomic, with_ending
from geneloom.formats.fastx.fasta import formatted
from geneloom.formats.fastx.sequences import read_lengths, read_sequences
from geneloom.formats.file_names import source_prefixes
from geneloom.formats.lookup import NameIndex
from geneloom.formats.names import SPREADSHEET, as_bytes, as_text
from geneloom.formats.tsv import tsv_line
from geneloom.genes.names import KERNELS, contigs_of, with_prefixes
from geneloom.genes.options import CALLED
from geneloom.kernels import Device, Integers, Strings
from geneloom.kernels.strings import concatenated
from geneloom.kernels.text import make_texts

log = logging.getLogger(__name__)

CONTIG_COLUMNS = ("contig", "assembly", "id_in_assembly")


@dataclass(frozen=True)
class Assembly:
    path: StrPath  # only its name is used
    called: Sequence[StrPath]  # the prefix that `call_genes` wrote for each piece, in order
    sample: str | None = None


def merge_genes(
    assemblies: Sequence[Assembly], genes: StrPath, contig_table: StrPath, host: Device
) -> None:
    """Write the genes as FASTA, and a table of all the contigs.

    A contig's id starts with the name of its assembly's sample. Without a sample it starts with
    its file's name, but only if another file has the same id.
    """
    pieces = [(at, prefix) for at, assembly in enumerate(assemblies) for prefix in assembly.called]
    parts = [read_lengths(with_ending(prefix, CALLED[1]), host)[0] for _, prefix in pieces]
    sizes = [len(part) for part in parts]
    given_ids, owner = concatenated(parts), np.repeat([at for at, _ in pieces], sizes)
    del parts
    names = _names_of(assemblies)
    prefix_of = _prefixes(host, assemblies, given_ids, owner)
    ids = with_prefixes(host, given_ids, names, prefix_of)
    _refuse_repeats(host, assemblies, ids, owner)

    counts = np.zeros(len(assemblies), np.int64)
    with (
        atomic(genes) as genes_path,
        atomic(contig_table) as table_path,
        genes_path.open("wb") as fasta,
        table_path.open("wb") as table,
    ):
        table.write(tsv_line(CONTIG_COLUMNS))
        runs = pairwise(np.cumsum([0, *sizes]).tolist())
        for (at, prefix), run in zip(pieces, runs, strict=True):
            own = given_ids.slice(*run)
            called = with_ending(prefix, CALLED[0])
            counts[at] += _copy_genes(host, called, fasta, own, names, prefix_of[slice(*run)])
            cells = map(SPREADSHEET.encode_all, (ids.slice(*run), names.slice(at, at + 1), own))
            table.write(make_texts(host, host.load(KERNELS).contig_lines, len(own), *cells).data)
        if not counts.any():
            raise InputError(
                "no gene of min_gene_length or more was found in the contigs. Check that they are "
                "assembled nucleotide sequences."
            )
    if empty := [str(assemblies[at].path) for at in np.flatnonzero(counts == 0).tolist()]:
        log.warning("%d of %d assemblies have no gene: %s", len(empty), len(counts), some_of(empty))
    log.info("%s genes on %s contigs", f"{counts.sum():,}", f"{len(ids):,}")


def _names_of(assemblies: Sequence[Assembly]) -> Strings:
    """What stands before a contig's id. An id ends at white space, so a name can hold none."""
    of_files = source_prefixes([assembly.path for assembly in assemblies])
    return Strings.of(
        as_bytes(re.sub(r"\s", "_", assembly.sample)) if assembly.sample else of_file[:-1]
        for assembly, of_file in zip(assemblies, of_files, strict=True)
    )


def _prefixes(
    host: Device, assemblies: Sequence[Assembly], ids: Strings, owner: Integers
) -> Integers:
    """For each contig, the assembly whose name goes before its id, or -1."""
    prefixed = np.array([bool(assembly.sample) for assembly in assemblies])[owner]
    if not prefixed.all():
        firsts = NameIndex(host, ids).firsts
        prefixed |= np.bincount(firsts)[firsts] > 1
    return np.where(prefixed, owner, -1)


def _refuse_repeats(
    host: Device, assemblies: Sequence[Assembly], ids: Strings, owner: Integers
) -> None:
    firsts = NameIndex(host, ids).firsts
    for contig in np.flatnonzero(firsts != np.arange(len(ids)))[:1].tolist():
        one, other = (assemblies[owner[at]].path for at in (firsts[contig], contig))
        raise InputError(
            f"a contig of {one} and one of {other} would both be called {as_text(ids[contig])!r}. "
            "Rename one of the contigs, or its sample or file."
        )


def _copy_genes(
    host: Device,
    called: StrPath,
    out: IO[bytes],
    contigs: Strings,
    prefixes: Strings,
    prefix_of: Integers,
) -> int:
    genes = read_sequences(called, host)
    contig_of = NameIndex(host, contigs).find(contigs_of(host, genes.ids))
    if (contig_of < 0).any():
        raise InputError(f"{called} is damaged. Delete it, and call the genes again.")
    headers = with_prefixes(host, genes.headers, prefixes, prefix_of[contig_of])
    blocks = formatted(host, headers, genes.letters, np.arange(len(genes)))
    out.writelines(block.data for block in blocks)
    return len(genes)
