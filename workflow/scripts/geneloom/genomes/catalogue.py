"""The representatives as one catalogue, whose sequences are their contigs."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath, atomic
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.formats.names import Escaping, as_bytes, as_text
from geneloom.formats.pools import bounded_map
from geneloom.genomes.sketch import fasta_text
from geneloom.kernels import Device, Integers, Strings
from geneloom.kernels.cpu import Cpu

# A contig's id is GENOME|CONTIG. These are the characters that would end an id, or its first part.
GENOME_IN_ID = Escaping(r"\x00-\x20|\x80-\U0010ffff")
UNASSIGNED = "unassigned"


def write_catalogue(genomes: Mapping[str, Path], out: StrPath, host: Device) -> None:
    """Contigs without a base are left out."""
    if UNASSIGNED in genomes:
        raise InputError(f"{genomes[UNASSIGNED]} has the name of the tables' last row. Rename it.")

    core = Cpu(1, host.budget)  # each thread takes a genome of its own

    def text_of(name: str) -> bytes:
        contigs, prefix = read_sequences(genomes[name], core), as_bytes(GENOME_IN_ID.encode(name))
        ids = Strings.of(b"%s|%s" % (prefix, own) for own in contigs.ids.tolist())
        return fasta_text(core, ids, contigs.letters, np.flatnonzero(contigs.letters.lengths))

    with (
        atomic(out) as partial,
        partial.open("wb") as file,
        ThreadPoolExecutor(host.threads) as pool,
    ):
        file.writelines(bounded_map(pool, text_of, genomes, 4 * host.threads))


def genomes_of(ids: Strings) -> tuple[list[str], Integers]:
    """The genomes of a catalogue's contigs; and where each one's start, then their end."""
    owners = np.array([contig.partition(b"|")[0] for contig in ids.tolist()], object)
    firsts = np.flatnonzero(np.append(True, owners[1:] != owners[:-1]))
    names = [GENOME_IN_ID.decode(as_text(name)) for name in owners[firsts]]
    return names, np.append(firsts, len(ids))
