"""The depths of bins and species, from their markers. genome_depths.cpp has the rule."""

from types import SimpleNamespace

import numpy as np

from geneloom.formats.sample_counts import SampleCounts
from geneloom.kernels import Device, Floats, Integers
from geneloom.labels.membership import Groups


class GenomeDepths:
    def __init__(self, host: Device, genomes: Groups, lengths: Integers) -> None:
        self._kernels, count = host.load("sums/genome_depths.cpp"), len(genomes.names)
        genes, genome = genomes.marker_pairs()
        self._markers = SimpleNamespace(
            first=host.offsets(np.bincount(genes, minlength=len(lengths))),
            genomes=genome,
            lengths=lengths,
            counts=np.bincount(genome, minlength=count),
            bases=np.bincount(genome, lengths[genes], count).astype(np.int64),
            genome_count=count,
            are_core=genomes.has_roles,
        )

    def of(self, sample: SampleCounts) -> Floats:
        """By genome; 0 where it is absent."""
        depths = np.empty(self._markers.genome_count)
        self._kernels.genome_depths(1, sample, len(sample.rows), self._markers, depths)
        return depths
