"""Genes' groups and lengths, in the form that the kernels of sums read."""

import numpy as np

from geneloom.kernels import Device, Integers
from geneloom.labels.membership import Groups

KERNELS = "sums/measures.cpp"


class Membership:
    """The struct in membership.cuh, with the number and the summed length of each group's markers.

    Those two have a first place for the genes of no group.
    """

    def __init__(self, host: Device, groups: Groups, lengths: Integers) -> None:
        self.of_gene = np.ascontiguousarray(groups.of_feature, np.int64)
        self.further, self.further_count = np.ascontiguousarray(groups.further), len(groups.further)
        self.markers, self.lengths, self.has_roles = groups.markers, lengths, groups.has_roles
        self.marker_counts, self.marker_lengths = np.zeros((2, len(groups.names) + 1), np.int64)
        host.load(KERNELS).add_up_markers(
            1, self, len(lengths), self.marker_counts, self.marker_lengths
        )
