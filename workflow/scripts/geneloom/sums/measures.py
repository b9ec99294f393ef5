"""One sample's measures by group, from its counts by gene."""

from types import SimpleNamespace

import numpy as np

from geneloom.abundance.table_rows import Arrays
from geneloom.formats.sample_counts import ONE, SampleCounts
from geneloom.kernels import Device, Integers
from geneloom.labels.meaning import Meaning
from geneloom.labels.membership import Groups
from geneloom.sums.genome_depths import GenomeDepths
from geneloom.sums.membership import KERNELS, Membership

UNASSIGNED = "unassigned"


class GroupMeasures:
    """The rows are the groups, and then `unassigned`, which a group of that name joins.

    A function's depth is the sum of its genes', and a genome's that of `GenomeDepths`. A taxon's is
    that of its genes laid end to end. With `genomes`, which are bins or species and the place of
    each among `groups`, a group that has any of them has the sum of their depths instead.
    """

    def __init__(
        self,
        host: Device,
        groups: Groups,
        lengths: Integers,
        genomes: tuple[Groups, Integers] | None = None,
    ) -> None:
        self._kernels, self._membership = host.load(KERNELS), Membership(host, groups, lengths)
        self._is_function = groups.meaning is Meaning.FUNCTION
        self.names = [*(name for name in groups.names if name != UNASSIGNED), UNASSIGNED]
        named, last = np.array([name != UNASSIGNED for name in groups.names]), len(self.names) - 1
        row_of = np.append(np.where(named, np.cumsum(named) - 1, last), last).astype(np.int64)
        self._row_of = np.roll(row_of, 1)  # by group + 1
        self.marker_lengths = np.zeros(len(self.names), np.int64)
        np.add.at(self.marker_lengths, self._row_of, self._membership.marker_lengths)

        self._genomes: list[tuple[GenomeDepths, Integers]] = []  # with each genome's row
        if groups.meaning is Meaning.GENOME:
            self._genomes.append((GenomeDepths(host, self._membership), row_of[:-1]))
        if genomes:
            members, group_of = genomes
            depths = GenomeDepths(host, Membership(host, members, lengths))
            self._genomes.append((depths, row_of[group_of]))

    def of(self, sample: SampleCounts) -> Arrays:
        """By row, the measures of `SUMMED_COLUMNS`."""
        size, lengths = len(self.names), self.marker_lengths.clip(1)
        counts, marker_bases, covered_bases = np.zeros((3, size), np.uint64)
        sums: Arrays = {"counts": counts, "rates": np.zeros(size), "summed_depths": np.zeros(size)}
        self._kernels.add_up(
            *(1, sample, len(sample.rows), self._membership, self._row_of),
            SimpleNamespace(**sums, marker_bases=marker_bases, covered_bases=covered_bases),
        )
        depths = sums["summed_depths"] if self._is_function else marker_bases / ONE / lengths
        for genomes, rows in self._genomes:
            named = rows[rows < size - 1]
            depths[named] = np.bincount(rows, genomes.of(sample), size)[named]
        return {**sums, "depths": depths, "covered": covered_bases / lengths}
