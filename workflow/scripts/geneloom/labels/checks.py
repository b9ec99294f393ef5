"""The check of a user's groups and annotations against a catalogue, before any read is aligned."""

import logging
from collections.abc import Sequence

import numpy as np

from geneloom.exclusions import Exclusions
from geneloom.files import StrPath
from geneloom.formats.fastx.sequences import read_lengths
from geneloom.kernels import Device
from geneloom.labels.groups import groups_of_annotations, groups_of_file
from geneloom.labels.matching import Genes, GivenTable
from geneloom.labels.membership import Groups

log = logging.getLogger(__name__)


def check_labels(
    catalogue: StrPath,
    host: Device,
    *,
    groups: StrPath | None = None,
    group_column: str | None = None,
    annotations: StrPath | None = None,
    sum_by: Sequence[str] = (),
    members: StrPath | None = None,
    contigs: StrPath | None = None,
) -> None:
    """Refuse tables that do not fit a catalogue, before any read is aligned to it."""
    genes, grouped = Genes(host, read_lengths(catalogue, host)[0], members, contigs), None
    if groups is not None:
        grouped = groups_of_file(genes, groups, group_column, Exclusions())
        _log_sizes(groups, grouped)
    if annotations is not None and sum_by:
        for title, labels, _ in groups_of_annotations(genes, annotations, sum_by, grouped):
            _log_sizes(title, labels)
    elif annotations is not None:
        GivenTable(annotations, genes, grouped.names if grouped else ()).read([])


def _log_sizes(source: StrPath, groups: Groups) -> None:
    counts = np.count_nonzero(groups.of_feature >= 0), len(groups.of_feature), len(groups.names)
    log.info(
        "%s: %s of %s genes are in %s %s", source, *(f"{n:,}" for n in counts), groups.meaning.value
    )
