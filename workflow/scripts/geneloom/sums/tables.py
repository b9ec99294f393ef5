"""Tables of groups: the genes' counts summed by species, by bin or by an annotation."""

import logging
import math
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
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
    total_depth,
)
from geneloom.exclusions import Exclusions, strings_of, texts
from geneloom.files import StrPath, atomic
from geneloom.formats.annotations import read_columns
from geneloom.kernels import Device, Integers
from geneloom.labels.groups import groups_of_annotations, groups_of_file, read_found_groups
from geneloom.labels.matching import Genes
from geneloom.labels.meaning import Meaning
from geneloom.labels.membership import Groups
from geneloom.sums.measures import GroupMeasures

log = logging.getLogger(__name__)

BYTES_PER_GROUP = 150  # its sums in one sample, with their copies and rounding key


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
    taxonomy: StrPath | None = None,
    amplicons: bool = False,
) -> None:
    """The tables of the user's `groups`, or else of those `found` for a network.

    `taxonomy` is a table of the groups' lineages, under the title Taxon. `folder` gets a copy.
    """
    ids, lengths = ids_and_lengths(catalogue, host)
    # Species that were found name only features, so the clusters' members need not be read.
    genes = Genes(host, ids) if groups is None else Genes(host, ids, members, contigs)
    grouped = study_groups(genes, groups, group_column, found, amplicons)
    if grouped is None:
        raise ValueError("neither groups nor found is given")
    lineages = None if taxonomy is None else _lineages(host, taxonomy)
    write_sums((ids, lengths), count_files, folder, host, grouped, "Taxon table", lineages=lineages)
    if taxonomy is not None:
        with atomic(Path(folder, "taxonomy.tsv")) as partial:
            shutil.copyfile(taxonomy, partial)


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
    amplicons: bool = False,
) -> None:
    """In `folder`, a folder for each column. A gene without a label takes that of its group."""
    ids, lengths = ids_and_lengths(catalogue, host)
    genes = Genes(host, ids, members, contigs)
    grouped = study_groups(genes, groups, group_column, found, amplicons)
    for title, labels, of_groups in groups_of_annotations(genes, annotations, sum_by, grouped):
        is_function, genomes = labels.meaning is Meaning.FUNCTION, None
        if grouped and grouped.meaning is Meaning.GENOME and not is_function:
            genomes = grouped, of_groups
        write_sums(
            *((ids, lengths), count_files, Path(folder, folder_of(title)), host),
            _of_amplicons(labels) if amplicons else labels,
            "Function table" if is_function else "Taxon table",
            genomes=genomes,
        )


def write_sums(
    catalogue: Catalogue,
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    groups: Groups,
    biom_type: str,
    unassigned: bool = True,
    *,
    genomes: tuple[Groups, Integers] | None = None,
    lineages: Mapping[str, str] | None = None,
) -> None:
    """Each measure's table, with a row for each group and a last one for the genes of none.

    A gene counts in full towards each of its groups. Without `unassigned`, the genes of no group
    are in no row and no part of the TPM's total. `genomes` are bins or species, with the place of
    each among `groups`, or -1: a group that has any has the sum of their depths.
    """
    folder, files = Path(folder), counts_files(count_files)
    _, lengths = ids_and_lengths(catalogue, host)
    measures = GroupMeasures(host, groups, lengths, genomes)
    names = measures.names if unassigned else measures.names[:-1]
    tally = Tally(host, measures.marker_lengths[: len(names)], len(files))
    reads = np.zeros((len(files), 2))  # of each sample: all, and those in no group
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as scratch:
        spill = _Spill(scratch)

        def add_up(at: int) -> _Spilled:
            sample = files[at].load()
            total, sums = total_depth(host, lengths, sample), measures.of(sample)
            reads[at] = sample.counts.sum(), sums["counts"][-1]
            rows = np.flatnonzero(sums["counts"][: len(names)]).astype(np.uint32)
            total = total if unassigned else math.fsum(sums["summed_depths"][rows])
            arrays: Arrays = {"rows": rows, **{name: array[rows] for name, array in sums.items()}}
            tally.add(at, rows, arrays["counts"], total)
            return spill.keep(arrays)

        summed = for_each_sample(
            host, add_up, range(len(files)), files, BYTES_PER_GROUP * len(measures.names)
        )
        rows = StudyRows(host, tally, summed, SUMMED_COLUMNS)
        ids, samples = strings_of(names), [file.sample for file in files]
        taxonomy = None if lineages is None else strings_of(lineages.get(x, "") for x in names)
        write_folder(Tables(host, ids, samples, rows, biom_type, taxonomy), folder, {})
    total, in_none = reads.sum(axis=0)
    log.info(
        "%s: %s %s hold %.1f%% of the counts",
        *(folder, f"{len(measures.names) - 1:,}", groups.meaning.value),
        100 * (total - in_none) / max(total, 1),
    )


def study_groups(
    genes: Genes,
    given: StrPath | None,
    column: str | None,
    found: StrPath | None,
    amplicons: bool = False,
) -> Groups | None:
    """Those in the user's table, or else the species that a network found."""
    if given is not None:
        groups = groups_of_file(genes, given, column, Exclusions())
    elif found is not None:
        groups = read_found_groups(genes, found)
    else:
        return None
    return _of_amplicons(groups) if amplicons else groups


def _of_amplicons(groups: Groups) -> Groups:
    """Each amplicon is of another organism, so a group of them is never one genome."""
    return replace(groups, meaning=Meaning.TAXON) if groups.meaning is Meaning.GENOME else groups


def _lineages(host: Device, path: StrPath) -> dict[str, str]:
    """By group, with "; " between the ranks, as the BIOM writer takes them."""
    table = read_columns(path, host, titles=["Taxon"])
    lineages = (re.sub(r"; *", "; ", lineage) for lineage in texts(table.column("Taxon")))
    return dict(zip(texts(table.names), lineages, strict=True))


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
