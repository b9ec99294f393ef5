"""Reference genomes, sketched once into a file, and their lineages.

The file is a container whose header lists the genomes' names. Blocks of genomes follow, each as
8-byte integers: the seeds' counts, the lengths and the N50s; the seeds; and the CRC-32 of all that.
"""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.files import StrPath, refuse_overwriting
from geneloom.formats.array_checksum import array_checksum
from geneloom.formats.container import Container
from geneloom.formats.names import as_bytes
from geneloom.genomes.inputs import genome_files
from geneloom.genomes.sketch import Sketches, sketch_files
from geneloom.kernels import Device, Strings
from geneloom.taxonomy.columns import read_lineage_column
from geneloom.taxonomy.lineages import NO_LINEAGE, Lineage, parse_lineages

log = logging.getLogger(__name__)

REMEDY = "Sketch the reference genomes again, by giving their folder."
FORMAT = Container(b"geneloom sketch\n", 1, "a file of geneloom's sketches", REMEDY, alignment=8)
BLOCK_GENOMES = 1000
ACCESSION = re.compile(r"GC[AF]_\d{9}\.\d+")


def sketch_references(genomes: StrPath | Iterable[StrPath], out: StrPath, host: Device) -> None:
    """Write the sketches of these files or folders to `out`."""
    files = genome_files(genomes)
    paths = list(files.values())
    refuse_overwriting(paths, [out])

    def arrays() -> Iterator[NDArray[Any]]:
        for first in range(0, len(paths), BLOCK_GENOMES):
            block = sketch_files(host, paths[first : first + BLOCK_GENOMES])
            spans = zip(block.starts, block.starts + block.counts, strict=True)
            parts: list[NDArray[Any]] = [np.stack([block.counts, block.lengths, block.n50])]
            parts += [block.seeds[start:end] for start, end in spans]
            yield from (*parts, np.array([array_checksum(parts)], "<u8"))

    FORMAT.write(out, {"genomes": list(files), "block_genomes": BLOCK_GENOMES}, arrays())
    log.info("sketched %s reference genomes", f"{len(paths):,}")


class SketchFile:
    """A saved reference, of which only the names have been read."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with self.path.open("rb") as file:
            header = FORMAT.read_header(file)
            self._start = file.tell()
        self.names: list[str] = header["genomes"]
        self._block_genomes: int = header["block_genomes"]

    def blocks(self) -> Iterator[Sketches]:
        at, size = self._start, self.path.stat().st_size
        with self.path.open("rb") as file:
            for first in range(0, len(self.names), self._block_genomes):
                columns = np.empty((3, min(self._block_genomes, len(self.names) - first)), "<i8")
                FORMAT.read_into(file, at, columns.ravel())
                counts, lengths, n50 = columns
                if counts.min() < 0 or counts.max() > size or 8 * counts.sum() > size:
                    raise FORMAT.damaged(self.path, "it is cut short or changed")
                words = np.empty(counts.sum() + 1, "<u8")
                FORMAT.read_into(file, at + columns.nbytes, words)
                if array_checksum([columns, words[:-1]]) != words[-1]:
                    raise FORMAT.damaged(self.path)
                at += columns.nbytes + words.nbytes
                yield Sketches(words[:-1], counts.cumsum() - counts, counts, lengths, n50)


def read_lineages(tables: Sequence[StrPath], host: Device, names: Sequence[str]) -> list[Lineage]:
    """Each genome's lineage, by its name or its accession, from the first table that has it."""
    asked = Strings.of(as_bytes(spelling) for name in names for spelling in _spellings(name))
    lineages = [NO_LINEAGE] * len(names)
    for table in reversed(tables):
        texts, rows = read_lineage_column(table, host, asked, None, required=True) or ([], [])
        parsed, _ = parse_lineages(texts)
        for genome, row in enumerate(np.reshape(rows, (len(names), -1)).max(axis=1)):
            lineages[genome] = parsed[row] if row >= 0 else lineages[genome]
    if lineages.count(NO_LINEAGE) == len(names):
        raise InputError(
            f"{', '.join(map(str, tables))} has a lineage for none of the genomes, such as "
            f"{names[0]!r}. Its first column must hold their files' names, or their accessions. "
            "A table of reference genomes goes with their folder: --taxonomy FOLDER TABLE"
        )
    return lineages


def _spellings(name: str) -> tuple[str, str, str]:
    """GTDB's files are called GCF_000005845.2_genomic.fna.gz, and its rows RS_GCF_000005845.2."""
    found = ACCESSION.search(name)
    accession = found[0] if found else name
    return name, accession, {"GCF_": "RS_", "GCA_": "GB_"}.get(accession[:4], "") + accession
