"""From an index and files of reads to alignments and tables."""

import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path

from geneloom.abundance.contig_depths import write_depths
from geneloom.abundance.table import write_counts, write_tables
from geneloom.errors import InputError
from geneloom.files import StrPath, atomic, refuse_overwriting, refuse_repeated_files
from geneloom.formats.fastx.lanes import lane_files
from geneloom.formats.names import FILE_NAME
from geneloom.formats.records import Sample
from geneloom.formats.sample_counts import SampleCounts
from geneloom.index.file_format import load_index
from geneloom.kernels import Hardware
from geneloom.mapping.destinations import COMPRESSED, STANDARD_OUTPUT, replaced_indexes
from geneloom.mapping.options import MappingOptions, Outputs
from geneloom.mapping.samples import SampleTask, map_samples

PLACEHOLDER = "{sample}"


def align_files(
    index: StrPath,
    samples: Sequence[Sample],
    outputs: Outputs,
    options: MappingOptions,
    hardware: Hardware,
    host_index: StrPath | None = None,
) -> None:
    """Map `samples` with one load of `index`, less the reads that match `host_index`."""
    _check_request(samples, outputs)
    alignments = _alignment_paths(outputs.alignments, samples)
    reads = (path for s in samples for lane in s.lanes for path in (lane.first, lane.second))
    indexes = {old for path in alignments if path for old in replaced_indexes(path)}
    refuse_overwriting([index, host_index, *reads], [*outputs.table_files, *alignments, *indexes])
    catalogue = load_index(index)
    with ExitStack() as stack:
        # A destination that cannot be written shows now, not after the work.
        table, depths = (_begin(stack, path) for path in (outputs.counts, outputs.depths))
        if outputs.tables:
            Path(outputs.tables).mkdir(parents=True, exist_ok=True)
        saved = _scratch_files(stack, ".counts", len(samples)) if table or outputs.tables else []
        summaries = _scratch_files(stack, ".npy", len(samples)) if depths else []
        tasks = [SampleTask(*task) for task in zip_longest(samples, saved, alignments, summaries)]
        map_samples(catalogue, tasks, options, hardware, host_index)
        rows = catalogue.ids, catalogue.lengths
        if table:
            write_counts(table, hardware.host, *rows, [SampleCounts.load(path) for path in saved])
        if outputs.tables:
            write_tables(rows, saved, outputs.tables, hardware.host)
        if depths:
            names = (sample.name for sample in samples)
            write_depths(depths, hardware.host, *rows, dict(zip(names, summaries, strict=True)))


def _begin(stack: ExitStack, path: StrPath | None) -> Path | None:
    """The file that becomes `path` if `stack` closes with no failure."""
    if not path:
        return None
    partial = stack.enter_context(atomic(path))
    if not partial.exists():
        partial.touch()
    return partial


def _scratch_files(stack: ExitStack, ending: str, count: int) -> list[Path]:
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    return [Path(folder, f"{number}{ending}") for number in range(count)]


def _check_request(samples: Sequence[Sample], outputs: Outputs) -> None:
    if not samples:
        raise InputError("there are no samples to align")
    name, uses = Counter(sample.name for sample in samples).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} samples are named {name!r}. Rename them, or make them lanes.")
    for sample in samples:
        refuse_repeated_files([path for lane in sample.lanes for path in lane_files(lane)])
    if outputs.alignments and os.fspath(outputs.alignments).endswith(os.sep):
        raise InputError(f"{outputs.alignments} is a folder. Name a file for the output.")
    for table in map(Path, filter(None, (outputs.counts, outputs.depths))):
        if table == STANDARD_OUTPUT or table.suffix.lower() in (".biom", *COMPRESSED):
            raise InputError(f"{table}: this table is written to a plain text file. Name it .tsv.")


def _alignment_paths(path: StrPath | None, samples: Sequence[Sample]) -> list[Path | None]:
    if path is None:
        return [None] * len(samples)
    pattern = os.fspath(path)
    if len(samples) > 1 and PLACEHOLDER not in pattern:
        raise InputError(
            f"{len(samples):,} samples cannot share one file of alignments. Put {PLACEHOLDER} in "
            f"its name, as in --out 'alignments/{PLACEHOLDER}.bam', or ask only for counts."
        )
    return [Path(pattern.replace(PLACEHOLDER, FILE_NAME.encode(s.name))) for s in samples]
