"""The abundance tables of a study, from the counts of its samples."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.fate import fate_table, warn_of_empty
from geneloom.abundance.table_rows import DECIMALS, Block, StudyCounts, block_of, printed_counts
from geneloom.errors import InputError
from geneloom.files import StrPath, atomic
from geneloom.formats.fastx.sequences import read_lengths
from geneloom.formats.names import SPREADSHEET
from geneloom.formats.sample_counts import CountsFile, SampleCounts
from geneloom.formats.tables.parts import parts_index
from geneloom.formats.tables.table import SparseRows
from geneloom.formats.tables.writer import header_line, table_lines
from geneloom.kernels import Device, Strings
from geneloom.progress import progress

log = logging.getLogger(__name__)

MOST_DENSE_CELLS = 200_000_000  # above this, sparse parts replace the text tables and counts.biom
PART_ENTRIES = 1 << 22
PART_ROWS = 1 << 20
BLOCK_CELLS = 1 << 22
WORKING_BYTES_PER_ENTRY = 160
WORKING_BYTES_PER_NAME = 120


@dataclass(frozen=True)
class _Study:
    host: Device
    ids: Strings
    files: list[CountsFile]
    counts: StudyCounts
    biom_type: str

    @property
    def samples(self) -> list[str]:
        return [file.sample for file in self.files]

    @property
    def held_bytes(self) -> int:
        """The ids, with their offsets, lengths and places."""
        return len(self.ids.data) + 28 * len(self.ids)


def write_tables(
    catalogue: StrPath | tuple[Strings, NDArray[np.int64]],
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    biom_type: str = "Gene table",
) -> None:
    """Write a table for each of `DECIMALS`, read_fate.tsv, and counts.biom or parts/.

    Rows follow `catalogue`, a FASTA file or its ids and lengths. Columns follow `count_files`.
    """
    folder = Path(folder)
    files = [CountsFile(path) for path in count_files]
    for sample, uses in Counter(file.sample for file in files).items():
        if uses > 1:
            raise InputError(f"{uses} files of counts are of sample {sample!r}. Give it once.")
    ids, lengths = catalogue if isinstance(catalogue, tuple) else read_lengths(catalogue, host)
    lengths = lengths.astype(np.int64, copy=False)
    study = _Study(host, ids, files, StudyCounts(host, lengths, files), biom_type)
    with ExitStack() as outputs:
        paths = {
            name: outputs.enter_context(atomic(folder / f"{name}.tsv"))
            for name in (*DECIMALS, "read_fate")
        }
        paths["read_fate"].write_bytes(fate_table({file.sample: file.fate for file in files}))
        if len(ids) * len(files) <= MOST_DENSE_CELLS:
            written = [folder / "counts.biom"]
            biom = outputs.enter_context(atomic(written[0]))
            with ExitStack() as opened:
                tables = {name: opened.enter_context(paths[name].open("wb")) for name in DECIMALS}
                _write_dense(study, tables, biom)
        else:
            parts = _write_parts(study, folder, outputs)
            written = [folder / name for name in parts]
            for name in DECIMALS:
                paths[name].write_bytes(parts_index("data" if name == "counts" else name, parts))
    for earlier in {folder / "counts.biom", *folder.glob("parts/part-*.biom")}.difference(written):
        earlier.unlink(missing_ok=True)
    warn_of_empty({file.sample: file.fate for file in files if not file.entries})


def write_counts(
    path: StrPath,
    host: Device,
    ids: Strings,
    lengths: NDArray[np.int64],
    samples: Sequence[SampleCounts],
) -> None:
    """counts.tsv alone, of samples in memory."""
    counts = block_of(host, lengths.astype(np.int64), samples).measures["counts"]
    with atomic(path) as partial, partial.open("wb") as out:
        out.write(header_line(["feature", *(sample.sample for sample in samples)]))
        out.write(_lines(host, SPREADSHEET.encode_all(ids), counts, "counts", len(samples)))


def _lines(host: Device, names: Strings, rows: SparseRows, measure: str, width: int) -> memoryview:
    absent_decimals = DECIMALS[measure] if measure == "counts" else 0
    return table_lines(host, names, rows, [DECIMALS[measure]] * width, absent_decimals).data


def _write_dense(study: _Study, tables: Mapping[str, IO[bytes]], biom_path: Path) -> None:
    from geneloom.formats.tables.biom import biom_writer

    host, rows, width = study.host, len(study.ids), len(study.files)
    held = study.held_bytes + WORKING_BYTES_PER_NAME * rows
    host.require(held + WORKING_BYTES_PER_ENTRY * width, "writing the abundance tables")
    step = max(
        1, min(BLOCK_CELLS, (host.budget - held) // WORKING_BYTES_PER_ENTRY) // max(1, width)
    )

    def write(measure: str, block: Block, names: Strings) -> None:
        tables[measure].write(_lines(host, names, block.measures[measure], measure, width))

    for table in tables.values():
        table.write(header_line(["feature", *study.samples]))
    entries = int(study.counts.row_starts[-1])
    with (
        biom_writer(biom_path, study.ids, study.samples, entries, study.biom_type) as axes,
        ThreadPoolExecutor(host.threads) as pool,
        progress("writing tables", rows, "rows") as advance,
    ):
        for file in study.files:
            sample = file.load()
            starts = np.array([0, file.entries])
            axes[1].append(
                SparseRows(starts, sample.rows.view(np.int32), printed_counts(sample.counts))
            )
        for block in study.counts.blocks([*range(0, rows, step), rows]):
            names = SPREADSHEET.encode_all(study.ids.slice(block.first, block.end))
            writes = pool.map(write, tables, repeat(block), repeat(names))
            axes[0].append(block.measures["counts"])
            list(writes)
            advance(len(names))
            del block


def _write_parts(study: _Study, folder: Path, outputs: ExitStack) -> dict[str, int]:
    """Returns each part's name and number of rows. The parts appear when `outputs` closes."""
    from geneloom.formats.tables.biom import biom_writer

    working = WORKING_BYTES_PER_ENTRY * PART_ENTRIES + WORKING_BYTES_PER_NAME * PART_ROWS
    study.host.require(study.held_bytes + working, "writing the sparse tables")
    log.info(
        "the tables have over %s cells, so they are kept as sparse parts", f"{MOST_DENSE_CELLS:,}"
    )
    parts: dict[str, int] = {}
    with progress("writing sparse tables", len(study.ids), "rows") as advance:
        for block in study.counts.blocks(_part_bounds(study.counts.row_starts)):
            name = f"parts/part-{len(parts) + 1:05}.biom"
            ids, counts = study.ids.slice(block.first, block.end), block.measures["counts"]
            path = outputs.enter_context(atomic(folder / name))
            with biom_writer(path, ids, study.samples, len(counts.values), study.biom_type) as axes:
                axes[0].append(counts)
                axes[1].append(block.counts_by_sample())
                for measure in list(DECIMALS)[1:]:
                    axes[0].add_layer(measure, block.measures[measure].values.astype(np.float32))
            parts[name] = len(ids)
            advance(len(ids))
            del block, counts
    return parts


def _part_bounds(row_starts: NDArray[np.int64]) -> list[int]:
    """They follow from the counts alone, so the parts are the same on every machine."""
    bounds = [0]
    while (first := bounds[-1]) < len(row_starts) - 1:
        end = int(np.searchsorted(row_starts, row_starts[first] + PART_ENTRIES, "right")) - 1
        bounds.append(min(max(end, first + 1), first + PART_ROWS))
    return bounds
