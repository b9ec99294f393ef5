"""The depths of bins and species, from their markers. genome_depths.cpp has the rule."""

from types import SimpleNamespace

import numpy as np

from geneloom.formats.sample_counts import SampleCounts
from geneloom.kernels import Device, Floats
from geneloom.sums.membership import Membership


class GenomeDepths:
    def __init__(self, host: Device, genomes: Membership) -> None:
        self._kernels, self._membership = host.load("sums/genome_depths.cpp"), genomes
        self._markers = SimpleNamespace(
            counts=genomes.marker_counts[1:],
            bases=genomes.marker_lengths[1:],
            genome_count=len(genomes.marker_counts) - 1,
            are_core=genomes.has_roles,
        )

    def of(self, sample: SampleCounts) -> Floats:
        """By genome; 0 where it is absent."""
        depths = np.empty(self._markers.genome_count)
        self._kernels.genome_depths(
            1, sample, len(sample.rows), self._membership, self._markers, depths
        )
        return depths
