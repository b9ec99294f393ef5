"""Groups' abundances in the samples of a table in memory, as the network takes them."""

import numpy as np

from geneloom.abundance.matrix import SampleSubset
from geneloom.kernels import Floats, Integers
from geneloom.labels.membership import Groups


def group_abundances(table: SampleSubset, groups: Groups, kept: Integers) -> Floats:
    """The sums, by sample, of the `kept` groups' markers."""
    row_of = np.full(len(groups.names) + 1, -1)
    row_of[kept] = np.arange(len(kept))
    features, group = groups.marker_pairs()
    return table.sums(row_of[group], len(kept), features)


def share_in_groups(table: SampleSubset, groups: Groups) -> float:
    """The mean, over the samples, of the share of their reads that lie in a group."""
    return float(table.summed_shares()[groups.of_feature >= 0].sum() / max(table.width, 1))
