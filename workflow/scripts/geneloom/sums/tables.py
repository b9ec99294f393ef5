"""Tables of groups: the genes' counts summed by species, by bin or by an annotation."""

import logging
import math
import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import IO

import numpy as np

from geneloom.abundance.options import folder_of
from geneloom.abundance.table import (
    Catalogue,
    Tables,
    counts_files,
    ids_and_lengths,
    write_folder,
)
from geneloom.abundance.table_rows import (
    SUMMED_COLUMNS,
    Arrays,
    StudyRows,
    Tally,
    for_each_sample,
    total_rate,
)
from geneloom.exclusions import Exclusions, strings_of
from geneloom.files import StrPath
from geneloom.kernels import Device, Integers
from geneloom.labels.groups import groups_of_annotations, groups_of_file, read_found_groups
from geneloom.labels.matching import Genes
from geneloom.labels.membership import Groups

log = logging.getLogger(__name__)

UNASSIGNED = "unassigned"
BYTES_PER_GROUP = 100  # its sums in one sample, with their copies and rounding key


def sum_groups(
    catalogue: Catalogue,
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    *,
    groups: StrPath | None = None,
    group_column: str | None = None,
    found: StrPath | None = None,
    members: StrPath | None = None,
    contigs: StrPath | None = None,
) -> None:
    """The tables of the user's `groups`, or else of those `found` for a network."""
    ids, lengths = ids_and_lengths(catalogue, host)
    grouped = _groups(Genes(host, ids, members, contigs), groups, group_column, found)
    if grouped is None:
        raise ValueError("neither groups nor found is given")
    write_sums((ids, lengths), count_files, folder, host, grouped, "Taxon table")


def sum_annotations(
    catalogue: Catalogue,
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    annotations: StrPath,
    sum_by: Sequence[str],
    *,
    groups: StrPath | None = None,
    group_column: str | None = None,
    found: StrPath | None = None,
    members: StrPath | None = None,
    contigs: StrPath | None = None,
) -> None:
    """In `folder`, a folder for each column. A gene without a label takes that of its group."""
    ids, lengths = ids_and_lengths(catalogue, host)
    genes = Genes(host, ids, members, contigs)
    grouped = _groups(genes, groups, group_column, found)
    for title, labels in groups_of_annotations(genes, annotations, sum_by, grouped):
        place = Path(folder, folder_of(title))
        write_sums((ids, lengths), count_files, place, host, labels, "Function table")


def write_sums(
    catalogue: Catalogue,
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    groups: Groups,
    biom_type: str,
    unassigned: bool = True,
) -> None:
    """Each measure's table, with a row for each group and a last one for the genes of none.

    A gene counts in full towards each of its groups. Depth and covered fraction are those of a
    group's markers, laid end to end. Without `unassigned`, the genes of no group are in no row and
    no part of the TPM's total.
    """
    folder, files = Path(folder), counts_files(count_files)
    _, lengths = ids_and_lengths(catalogue, host)
    names, membership, group_lengths = _rows_of(host, groups, lengths)
    shown = len(names) - (not unassigned)
    tally, kernels = Tally(host, group_lengths[:shown], len(files)), host.load("sums/tables.cpp")
    reads = np.zeros((len(files), 2))  # of each sample: all, and those in no group
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as scratch:
        spill = _Spill(scratch)

        def add_up(at: int) -> _Spilled:
            sample = files[at].load()
            rate = total_rate(host, lengths, sample)
            kinds = (pair for pair in SUMMED_COLUMNS.items() if pair[0] != "rows")
            sums = {name: np.zeros(len(names), kind) for name, kind in kinds}
            kernels.add_up(
                1, sample, len(sample.rows), lengths, membership, SimpleNamespace(**sums)
            )
            reads[at] = sample.counts.sum(), sums["counts"][-1]
            rows = np.flatnonzero(sums["counts"][:shown]).astype(np.uint32)
            rate = rate if unassigned else math.fsum(sums["rates"][rows])
            arrays: Arrays = {"rows": rows, **{name: array[rows] for name, array in sums.items()}}
            tally.add(at, rows, arrays["counts"], rate)
            return spill.keep(arrays)

        summed = for_each_sample(
            host, add_up, range(len(files)), files, BYTES_PER_GROUP * len(names)
        )
        rows = StudyRows(host, tally, summed, SUMMED_COLUMNS)
        ids, samples = strings_of(names[:shown]), [file.sample for file in files]
        write_folder(Tables(host, ids, samples, rows, biom_type), folder, {})
    total, in_none = reads.sum(axis=0)
    share = (total - in_none) / max(total, 1)
    log.info("%s: %s groups hold %.1f%% of the counts", folder, f"{len(names) - 1:,}", 100 * share)


def _groups(
    genes: Genes, given: StrPath | None, column: str | None, found: StrPath | None
) -> Groups | None:
    if given is not None:
        return groups_of_file(genes, given, column, Exclusions())
    return None if found is None else read_found_groups(genes, found)


def _rows_of(
    host: Device, groups: Groups, lengths: Integers
) -> tuple[list[str], SimpleNamespace, Integers]:
    """The rows' names, the kernel's Membership, and the bases of each row's markers.

    A group that is itself called "unassigned" joins the last row.
    """
    named = np.array([name != UNASSIGNED for name in groups.names], bool)
    names = [*(name for name in groups.names if name != UNASSIGNED), UNASSIGNED]
    row_of = np.where(named, np.cumsum(named) - 1, len(names) - 1)
    genes, group = groups.pairs()
    left = np.flatnonzero(groups.of_feature < 0)
    places = np.searchsorted(genes, left)
    genes, rows = np.insert(genes, places, left), np.insert(row_of[group], places, len(names) - 1)
    markers = groups.of_marker == groups.of_feature
    first = host.offsets(np.bincount(genes, minlength=len(lengths)))
    bases = np.bincount(rows, (lengths * markers)[genes], len(names)).astype(np.int64)
    return names, SimpleNamespace(first=first, groups=rows, markers=markers.view(np.uint8)), bases


@dataclass(frozen=True)
class _Spilled:
    """A sample's sums in the scratch file."""

    descriptor: int
    entries: int
    starts: dict[str, int]

    def read_into(self, arrays: Arrays, first: int) -> None:
        for name, array in arrays.items():
            os.preadv(self.descriptor, [array.data], self.starts[name] + first * array.itemsize)


class _Spill:
    """Sums by a fine column can be as large as the genes' counts, so they wait on disk."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()

    def keep(self, arrays: Arrays) -> _Spilled:
        starts = {}
        with self._lock:
            for name, array in arrays.items():
                starts[name] = self._file.tell()
                self._file.write(array.data)
            self._file.flush()
        return _Spilled(self._file.fileno(), len(arrays["rows"]), starts)
