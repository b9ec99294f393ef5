"""The abundance tables of a study, from the counts of its samples."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.fate import fate_table, warn_of_empty
from geneloom.abundance.options import DECIMALS, MEASURES, RichnessOptions
from geneloom.abundance.richness import Spectrum, richness_table
from geneloom.abundance.table_rows import (
    Block,
    StudyRows,
    Tally,
    block_of,
    for_each_sample,
    total_depth,
)
from geneloom.errors import InputError
from geneloom.files import StrPath, atomic
from geneloom.formats.fastx.sequences import read_lengths
from geneloom.formats.names import SPREADSHEET
from geneloom.formats.sample_counts import CountsFile, SampleCounts
from geneloom.formats.tables.parts import parts_index
from geneloom.formats.tables.table import SparseRows
from geneloom.formats.tables.writer import table_lines
from geneloom.formats.tsv import tsv_line
from geneloom.kernels import Device, Integers, Strings
from geneloom.progress import progress

log = logging.getLogger(__name__)

MOST_DENSE_CELLS = 200_000_000  # above this, sparse parts replace the text tables and counts.biom
PART_ENTRIES = 1 << 22
PART_ROWS = 1 << 20
BLOCK_CELLS = 1 << 22
WORKING_BYTES_PER_ENTRY = 160
WORKING_BYTES_PER_LINEAGE = 600  # a Python object for each of its ranks

Catalogue = StrPath | tuple[Strings, Integers]  # a FASTA file, or its ids and lengths


@dataclass(frozen=True)
class Tables:
    """What a folder of tables is made from. Its rows are genes, or sums of them."""

    host: Device
    ids: Strings
    samples: Sequence[str]
    rows: StudyRows
    biom_type: str
    taxonomy: Strings | None = None  # each row's lineage, for BIOM

    @property
    def held_bytes(self) -> int:
        """The ids, with their offsets, lengths and places."""
        return len(self.ids.data) + 28 * len(self.ids)


def write_tables(
    catalogue: Catalogue,
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    biom_type: str = "Gene table",
    richness_depth: int | None = None,
    taxonomy: Strings | None = None,
) -> None:
    """Write a table for each of `TABLES`, and counts.biom or parts/.

    Rows follow `catalogue`, and columns `count_files`.
    """
    RichnessOptions(richness_depth=richness_depth)
    files = counts_files(count_files)
    ids, lengths = ids_and_lengths(catalogue, host)
    tally = Tally(host, lengths, len(files))

    def take_in(at: int) -> Spectrum:
        sample = files[at].load()
        tally.add(at, sample.rows, sample.counts, total_depth(host, lengths, sample))
        return Spectrum.of(tally.whole_counts(at, sample))

    spectra = for_each_sample(host, take_in, range(len(files)), files)
    samples = [file.sample for file in files]
    summaries = {
        "read_fate": fate_table({file.sample: file.fate for file in files}),
        "richness": richness_table(dict(zip(samples, spectra, strict=True)), richness_depth),
    }
    tables = Tables(host, ids, samples, StudyRows(host, tally, files), biom_type, taxonomy)
    write_folder(tables, Path(folder), summaries)
    warn_of_empty({file.sample: file.fate for file in files if not file.entries})


def counts_files(paths: Sequence[StrPath]) -> list[CountsFile]:
    files = [CountsFile(path) for path in paths]
    for sample, uses in Counter(file.sample for file in files).items():
        if uses > 1:
            raise InputError(f"{uses} files of counts are of sample {sample!r}. Give it once.")
    return files


def ids_and_lengths(catalogue: Catalogue, host: Device) -> tuple[Strings, Integers]:
    ids, lengths = catalogue if isinstance(catalogue, tuple) else read_lengths(catalogue, host)
    return ids, lengths.astype(np.int64, copy=False)


def write_folder(tables: Tables, folder: Path, summaries: Mapping[str, bytes]) -> None:
    """Each measure's table, and a file for each of `summaries`. They appear together."""
    with ExitStack() as outputs:
        paths = {
            name: outputs.enter_context(atomic(folder / f"{name}.tsv"))
            for name in (*MEASURES, *summaries)
        }
        for name, text in summaries.items():
            paths[name].write_bytes(text)
        if len(tables.ids) * len(tables.samples) <= MOST_DENSE_CELLS:
            written = [folder / "counts.biom"]
            biom = outputs.enter_context(atomic(written[0]))
            with ExitStack() as opened:
                texts = {name: opened.enter_context(paths[name].open("wb")) for name in MEASURES}
                _write_dense(tables, texts, biom)
        else:
            parts = _write_parts(tables, folder, outputs)
            written = [folder / name for name in parts]
            for name in MEASURES:
                paths[name].write_bytes(parts_index("data" if name == "counts" else name, parts))
    for earlier in {folder / "counts.biom", *folder.glob("parts/part-*.biom")}.difference(written):
        earlier.unlink(missing_ok=True)


def write_counts(
    path: StrPath, host: Device, ids: Strings, lengths: Integers, samples: Sequence[SampleCounts]
) -> None:
    """counts.tsv alone, of samples in memory."""
    counts = block_of(host, lengths.astype(np.int64), samples).measures["counts"]
    with atomic(path) as partial, partial.open("wb") as out:
        out.write(tsv_line(["feature", *(sample.sample for sample in samples)]))
        out.write(_lines(host, SPREADSHEET.encode_all(ids), counts, "counts", len(samples)))


def _lines(host: Device, names: Strings, rows: SparseRows, measure: str, width: int) -> memoryview:
    absent_decimals = DECIMALS[measure] if measure == "counts" else 0
    return table_lines(host, names, rows, [DECIMALS[measure]] * width, absent_decimals).data


def _write_dense(tables: Tables, texts: Mapping[str, IO[bytes]], biom_path: Path) -> None:
    from geneloom.formats.tables.biom import biom_writer

    host, ids, samples = tables.host, tables.ids, tables.samples
    rows, width = len(ids), len(samples)
    held = tables.held_bytes + WORKING_BYTES_PER_LINEAGE * len(tables.taxonomy or ())
    host.require(held + WORKING_BYTES_PER_ENTRY * width, "writing the abundance tables")
    step = max(
        1, min(BLOCK_CELLS, (host.budget - held) // WORKING_BYTES_PER_ENTRY) // max(1, width)
    )
    room = host.budget - held - WORKING_BYTES_PER_ENTRY * step * width

    def write(measure: str, block: Block, names: Strings) -> None:
        texts[measure].write(_lines(host, names, block.measures[measure], measure, width))

    for text in texts.values():
        text.write(tsv_line(["feature", *samples]))
    entries = int(tables.rows.row_starts[-1])
    with (
        biom_writer(biom_path, ids, samples, entries, tables.biom_type) as axes,
        ThreadPoolExecutor(host.threads) as pool,
        progress("writing tables", rows, "rows") as advance,
    ):
        if tables.taxonomy:
            axes[0].add_taxonomy(tables.taxonomy)
        for sample in tables.rows.counts_of_samples():
            axes[1].append(sample)
        for block in tables.rows.blocks([*range(0, rows, step), rows], room):
            names = SPREADSHEET.encode_all(ids.slice(block.first, block.end))
            writes = pool.map(write, texts, repeat(block), repeat(names))
            axes[0].append(block.measures["counts"])
            list(writes)
            advance(len(names))
            del block


def _write_parts(tables: Tables, folder: Path, outputs: ExitStack) -> dict[str, int]:
    """Returns each part's name and number of rows. The parts appear when `outputs` closes."""
    from geneloom.formats.tables.biom import biom_writer

    host, samples = tables.host, tables.samples
    needed = tables.held_bytes + WORKING_BYTES_PER_ENTRY * PART_ENTRIES
    needed += WORKING_BYTES_PER_LINEAGE * min(PART_ROWS, len(tables.taxonomy or ()))
    host.require(needed, "writing the sparse tables")
    log.info(
        "the tables have over %s cells, so they are kept as sparse parts", f"{MOST_DENSE_CELLS:,}"
    )
    parts: dict[str, int] = {}
    blocks = tables.rows.blocks(_part_bounds(tables.rows.row_starts), host.budget - needed)
    with (
        ThreadPoolExecutor(host.threads) as pool,
        progress("writing sparse tables", len(tables.ids), "rows") as advance,
    ):
        for block in blocks:
            name = f"parts/part-{len(parts) + 1:05}.biom"
            ids, counts = tables.ids.slice(block.first, block.end), block.measures["counts"]
            by_sample = pool.submit(counts.transposed, host, len(samples))
            layers = pool.map(_layer, repeat(block), MEASURES[1:])
            path = outputs.enter_context(atomic(folder / name))
            entries = len(counts.values)
            with biom_writer(path, ids, samples, entries, tables.biom_type, is_part=True) as axes:
                axes[0].append(counts)
                if tables.taxonomy:
                    axes[0].add_taxonomy(tables.taxonomy.slice(block.first, block.end))
                axes[0].add_flat_ids(ids)
                for measure, values in zip(MEASURES[1:], layers, strict=True):
                    axes[0].add_layer(measure, values)
                axes[1].append(by_sample.result())
            parts[name] = len(ids)
            advance(len(ids))
            del block, counts, by_sample
    return parts


def _layer(block: Block, measure: str) -> NDArray[Any]:
    """Whole numbers are kept exactly, in as few bytes as hold them."""
    values = block.measures[measure].values
    if DECIMALS[measure]:
        return values.astype(np.float32)
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def _part_bounds(row_starts: Integers) -> list[int]:
    """They follow from the counts alone, so the parts are the same on every machine."""
    bounds = [0]
    while (first := bounds[-1]) < len(row_starts) - 1:
        end = int(np.searchsorted(row_starts, row_starts[first] + PART_ENTRIES, "right")) - 1
        bounds.append(min(max(end, first + 1), first + PART_ROWS))
    return bounds
