"""The genes that measure the abundance of a bin or species that a user gives."""

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.annotation_header import AnnotationHeader
from geneloom.formats.delimited import key
from geneloom.kernels import Integers
from geneloom.labels.matching import CORE_CELLS, Genes
from geneloom.labels.membership import Groups

LEAST_MARKERS = 3
LEAST_SHARE_IN_SEVERAL = 0.25  # of a group's genes; fewer are only paralogues or split genes


def role_column(header: AnnotationHeader) -> tuple[str, str] | None:
    """The column that says which genes are core genes, and its cell for them."""
    titles = {key(title): title for title in header.others}
    found = ((titles[title], cell) for title, cell in CORE_CELLS.items() if title in titles)
    return header.program.core or next(found, None)


def choose_markers(
    genes: Genes, groups: Groups, label_of_gene: Integers, core: NDArray[np.bool_] | None
) -> NDArray[np.bool_] | None:
    """By feature, or None if all are markers. Each step leaves a group `LEAST_MARKERS` or more.

    A marker is a `core` gene, if the table has roles, and no gene of another group is in its
    cluster. In a group of several genomes without roles, two of them have it. `label_of_gene`
    has a code or -1 for each of `genes.ids`.
    """
    labelled, size = np.flatnonzero(label_of_gene >= 0), len(genes.features)
    clusters, labels = genes.clusters[labelled], label_of_gene[labelled]
    some_label, shared = np.full(size, -1), np.zeros(size, bool)
    some_label[clusters] = labels
    shared[clusters[some_label[clusters] != labels]] = shared[groups.further[:, 0]] = True

    grouped = groups.of_feature >= 0
    markers = _narrowed(groups, grouped, ~shared)
    if core is not None:
        markers = _narrowed(groups, markers, core)
    else:
        in_several = np.bincount(clusters, minlength=size) > 1
        markers = _narrowed(groups, markers, in_several, LEAST_SHARE_IN_SEVERAL)
    return None if np.array_equal(markers, grouped) else markers


def _narrowed(
    groups: Groups, markers: NDArray[np.bool_], wanted: NDArray[np.bool_], least_share: float = 0
) -> NDArray[np.bool_]:
    """The `wanted` markers of each group that has enough of them, and all of the others'."""
    before, after = (
        np.bincount(groups.of_feature[some], minlength=len(groups.names) + 1)
        for some in (markers, markers & wanted)
    )
    enough = after >= np.maximum(LEAST_MARKERS, least_share * before)
    return markers & (wanted | ~enough[groups.of_feature])
