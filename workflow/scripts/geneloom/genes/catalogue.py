"""A gene catalogue's proteins, and a table of what is known of each gene."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id
from numpy.typing import NDArray

from geneloom.files import StrPath, atomic, refuse_overwriting
from geneloom.formats.annotations import read_columns
from geneloom.formats.fastx.ahead import Block, ReadAhead
from geneloom.formats.fastx.blocks import text_blocks
from geneloom.formats.fastx.fasta import Collected, GrowingStrings, collect_fasta
from geneloom.formats.fastx.ids import Sources, unique_ids
from geneloom.formats.fastx.sequences import AHEAD_BYTES
from geneloom.formats.lookup import NameIndex
from geneloom.formats.names import SPREADSHEET, as_text
from geneloom.formats.pools import bounded_map
from geneloom.formats.records import Sequences
from geneloom.formats.tsv import tsv_line
from geneloom.genes.names import contigs_of
from geneloom.genes.options import BACTERIAL_CODE, GENETIC_CODES, GeneOptions
from geneloom.kernels import Device, Integers, Strings
from geneloom.kernels.cpu import Cpu
from geneloom.kernels.text import make_texts
from geneloom.progress import progress

log = logging.getLogger(__name__)

COLUMNS = (
    *("gene", "contig", "start", "end", "strand", "length", "partial"),
    *("genetic_code", "cluster_size"),
)
START_CODONS = ("ATG", "GTG", "TTG")  # Prodigal's. Rarer ones more often begin a partial gene.
LONG_FOR_A_GENE = 10_000  # ten times a bacterial gene's mean
# A selenoprotein has one TGA, and under 2% of a genome's genes are such. Most genes of code 4 have
# one or more, and over half of those have several.
MOST_SELENOPROTEINS, LEAST_WITH_SEVERAL_TGAS = 0.03, 0.1
TAIL_BYTES = 1 << 20
BYTES_PER_THREAD = 40 << 20  # a block of text, its genes and their proteins, twice over


@dataclass
class Stops:
    """Inner stop codons, tallied over a catalogue."""

    genes: int = 0
    bases: int = 0
    stops: int = 0
    stopped_genes: int = 0
    of_code_4: int = 0  # genes whose only inner stops were TGA
    with_several_tgas: int = 0  # of those
    long_stopped_bases: int = 0
    example: str = ""

    def add(self, genes: Sequences, stops: NDArray[np.int32], tgas: NDArray[np.int32]) -> None:
        lengths, stopped = genes.letters.lengths, stops > 0
        self.genes += len(genes)
        self.bases += int(lengths.sum())
        self.stops += int(stops.sum())
        self.stopped_genes += int(stopped.sum())
        self.of_code_4 += int((tgas > 0).sum())
        self.with_several_tgas += int((tgas > 1).sum())
        self.long_stopped_bases += int(lengths[stopped & (lengths >= LONG_FOR_A_GENE)].sum())
        if stopped.any() and not self.example:
            self.example = as_text(genes.ids[int(stopped.argmax())])

    @property
    def refutes_code_4(self) -> bool:
        """Whether the TGAs that were read through look like selenocysteines instead."""
        is_rare = self.of_code_4 < MOST_SELENOPROTEINS * self.genes
        return is_rare and self.with_several_tgas < LEAST_WITH_SEVERAL_TGAS * self.of_code_4

    def warning(self, code: int) -> str | None:
        if not self.stops:
            return None
        message = (
            f"{self.stopped_genes:,} of {self.genes:,} proteins have inner stops by genetic code "
            f"{code} ({self.stops:,} in all, written as *), such as {self.example!r}."
        )
        as_contigs = "To call their genes, give them with --contigs (the key contigs) instead."
        if 2 * self.long_stopped_bases > self.bases:
            return f"the catalogue looks like genomes or contigs, not genes: {message} {as_contigs}"
        if 2 * self.stopped_genes > self.genes:
            return f"{message} Are these contigs, not genes? {as_contigs}"
        return f"{message} They may be RNA genes, selenoproteins, pseudogenes or out of frame."


def describe_catalogue(
    catalogue: StrPath,
    proteins: StrPath,
    table: StrPath,
    host: Device,
    members: StrPath | None = None,
    genetic_code: int | None = None,
) -> None:
    """Write the proteins of a FASTA file that geneloom wrote, and a row for each gene.

    `members` is the clustering's table. A header's `transl_table=N` goes before `genetic_code`.
    Where that is 11, a gene whose only inner stops are TGA is read by code 4, unless the
    catalogue's few such genes look like selenoproteins. None is for called genes, whose headers
    name any code but 11.
    """
    usual = GeneOptions(genetic_code=genetic_code or BACTERIAL_CODE).genetic_code
    refuse_overwriting([catalogue, members], [proteins, table])
    tables = _translation_tables()
    codes = SimpleNamespace(
        tables=tables, size=len(tables), usual=usual, may_infer=bool(genetic_code)
    )
    cluster_sizes = _cluster_sizes(members, host)
    core = Cpu(1, host.budget)  # a batch is too small to share out, so each thread takes its own
    kernels = core.load("genes/catalogue.cpp")
    threads = max(1, min(host.threads, host.budget // BYTES_PER_THREAD))

    def described(blocks: list[Block]) -> tuple[Strings, Strings, Sequences, NDArray[np.int32]]:
        genes = _parsed(catalogue, blocks, core)
        size, ids, letters = len(genes), genes.ids, genes.letters
        facts = np.empty(size * kernels.sizeof("Facts"), np.uint8)
        kernels.read_facts(size, ids, genes.headers, letters, codes, facts)
        stops = np.empty((2, size), np.int32)
        records = make_texts(core, kernels.proteins, size, ids, letters, codes, facts, *stops)
        names = map(SPREADSHEET.encode_all, (ids, contigs_of(core, ids)))
        cells = (*names, letters, facts, cluster_sizes(ids))
        return records, make_texts(core, kernels.gene_lines, size, *cells), genes, stops

    def write(proteins_path: Path, table_path: Path) -> Stops:
        tally = Stops()
        with (
            proteins_path.open("wb") as fasta,
            table_path.open("wb") as rows,
            ThreadPoolExecutor(threads) as pool,
            progress("translating", None, "genes") as advance,
        ):
            rows.write(tsv_line(COLUMNS))
            batches = bounded_map(pool, described, _batches(catalogue), threads + 1)
            for records, lines, genes, stops in batches:
                fasta.write(records.data)
                rows.write(lines.data)
                tally.add(genes, *stops)
                advance(len(genes))
        return tally

    with atomic(proteins) as proteins_path, atomic(table) as table_path:
        tally = write(proteins_path, table_path)
        if tally.refutes_code_4:  # which only the whole catalogue shows
            codes.may_infer = False
            tally = write(proteins_path, table_path)
    log.info("translated %s genes", f"{tally.genes:,}")
    if tally.of_code_4:
        log.info(
            "%s genes have no inner stop but TGA, and were translated by genetic code 4, as in "
            "Mycoplasma",
            f"{tally.of_code_4:,}",
        )
    if warning := tally.warning(usual):
        log.warning("%s", warning)


def _translation_tables() -> NDArray[np.uint8]:
    """As the struct Codes has them."""
    codons = ["".join(bases) for bases in product("ACGT", repeat=3)]
    tables = np.zeros((max(GENETIC_CODES) + 1, 2 * len(codons)), np.uint8)
    for number in GENETIC_CODES:
        code = unambiguous_dna_by_id[number]
        first = code.forward_table | dict.fromkeys({*START_CODONS} & {*code.start_codons}, "M")
        tables[number] = [
            ord(letters.get(codon, "*"))
            for letters in (code.forward_table, first)
            for codon in codons
        ]
    return tables


def _cluster_sizes(members: StrPath | None, host: Device) -> Callable[[Strings], Integers]:
    """A function of the representatives' ids."""
    if members is None:
        return lambda ids: np.ones(len(ids), np.int64)
    column = read_columns(members, host, titles=["representative"]).column("representative")
    index = NameIndex(host, column)
    sizes = np.append(np.bincount(index.firsts), 1)
    return lambda ids: sizes[index.find(ids)]


def _batches(path: StrPath) -> Iterator[list[Block]]:
    """The text of some megabytes of whole records at a time."""
    waiting: list[Block] = []
    with closing(ReadAhead(text_blocks(path), AHEAD_BYTES)) as blocks:
        for block in blocks:
            if cut := _last_header(block):
                yield [*waiting, block[:cut]]
                waiting = []
            waiting.append(block[cut:])
    yield waiting


def _parsed(path: StrPath, blocks: list[Block], host: Device) -> Sequences:
    records = Collected(letters=GrowingStrings(room=sum(map(len, blocks))))
    collect_fasta(path, filter(len, blocks), host, records)
    sources = Sources([path], np.array([0, len(records.headers)]))
    ids, headers = unique_ids(host, records.headers.strings(), sources, False)
    return Sequences(ids, headers, records.letters.strings())


def _last_header(block: Block) -> int:
    """Where one starts near the block's end, or else 0."""
    start = max(0, len(block) - TAIL_BYTES)
    found = block[start:].tobytes().rfind(b"\n>")
    return start + found + 1 if found >= 0 else 0
