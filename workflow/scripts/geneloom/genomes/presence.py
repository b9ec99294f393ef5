"""Which genomes a sample has, and how deep, from its counts in windows along them.

An absent genome still gets reads: from a relative, on the stretches that the two share, and from
whatever contaminates a bin. Those reads pile up in some places, where a genome's own spread evenly;
and they differ more from it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.windows import first_windows, window_starts
from geneloom.errors import InputError
from geneloom.formats.sample_counts import ONE, SampleCounts
from geneloom.genomes.options import WINDOW
from geneloom.kernels import Floats, Integers

# Fewer reads cannot show whether they spread.
FEWEST_READS, BASES_PER_READ = 15, 50_000
# Of what reads placed at random would give. Strains differ in their islands, so these are not 1.
LEAST_COVERED, LEAST_WINDOWS = 0.65, 0.7
# The reads' mean identity must lie this far on the way from the least that counts to 1, since those
# of a relative crowd that limit. Where too little is covered to show piles, it must lie further.
IDENTITY_MARGIN, SHALLOW_IDENTITY_MARGIN, SHALLOW_COVERED = 0.41, 0.6, 0.05
LOWEST_IDENTITY, SPECIES_IDENTITY = 0.85, 0.95  # a limit outside these counts as the nearer
BLOCK_READS, FEWEST_BLOCKS = 20, 5
FEWEST_LONE_PAIRS = 50


@dataclass(frozen=True)
class Evidence:
    """Of each genome in one sample."""

    reads: Floats
    mean_depth: Floats
    identity: Floats  # of its reads, on average
    covered: Floats  # the share of its bases
    expected_covered: Floats
    windows: Floats  # the share of them that have a read
    expected_windows: Floats
    is_present: NDArray[np.bool_]
    depth: Floats  # 0 if it is absent


class Windows:
    """Genome g has the contigs from `first_contigs[g]` up to `first_contigs[g + 1]`."""

    def __init__(self, contig_lengths: Integers, first_contigs: Integers) -> None:
        self._starts = window_starts(contig_lengths, WINDOW)
        self._sizes = np.diff(self._starts)
        self._firsts = first_windows(contig_lengths, WINDOW)[first_contigs]
        self._lengths = np.diff(self._starts[self._firsts])
        # Of each window: its genome, and the place of its middle there.
        self._genomes = np.repeat(np.arange(len(self._lengths)), np.diff(self._firsts))
        genome_starts = self._starts[self._firsts][self._genomes]
        self._middles = self._starts[:-1] - genome_starts + self._sizes / 2

    def weigh(self, sample: SampleCounts, min_identity: float) -> Evidence:
        if sample.catalogue_size != len(self._sizes) or sample.edits is None:
            raise InputError(
                f"sample {sample.sample!r} was counted on other genomes. Count it again."
            )
        genome = self._genomes[sample.rows]
        count, windows = len(self._lengths), np.diff(self._firsts)
        counts, bases = sample.counts / ONE, sample.aligned_bases / ONE
        reads = np.bincount(genome, counts, count).astype(np.float64)
        mean_depth = np.bincount(genome, bases, count) / self._lengths
        edits = np.bincount(genome, sample.edits / ONE, count)
        identity = 1 - edits / (mean_depth * self._lengths).clip(1)
        covered = np.bincount(genome, sample.covered_bases, count) / self._lengths
        expected_covered = -np.expm1(-mean_depth * _distinct_share(sample))
        with_reads = np.bincount(genome, counts > 0, count) / windows
        chances = -np.expm1(-np.repeat(reads / self._lengths, windows) * self._sizes)
        expected_windows = np.add.reduceat(chances, self._firsts[:-1]) / windows
        usual, if_shallow = least_mean_identities(min_identity)
        is_present = (
            (reads >= np.maximum(FEWEST_READS, self._lengths / BASES_PER_READ))
            & (identity >= np.where(covered < SHALLOW_COVERED, if_shallow, usual))
            & (covered >= LEAST_COVERED * expected_covered)
            & (with_reads >= LEAST_WINDOWS * expected_windows)
        )
        every = np.zeros(len(self._sizes))
        every[sample.rows] = bases
        medians = self._median_depths(is_present, every, reads)
        depth = np.where(medians > 0, medians, mean_depth) * is_present
        seen = (covered, expected_covered, with_reads, expected_windows)
        return Evidence(reads, mean_depth, identity, *seen, is_present, depth)

    def _median_depths(self, is_wanted: NDArray[np.bool_], bases: Floats, reads: Floats) -> Floats:
        """A median passes over islands and contamination. It is taken of blocks of windows that
        have enough reads for it to be unbiased, and is 0 if there are too few of those.
        """
        windows = np.flatnonzero(is_wanted[self._genomes])
        genomes = self._genomes[windows]
        block_bases = np.maximum(WINDOW, BLOCK_READS * self._lengths / reads.clip(1))
        blocks = self._middles[windows] // block_bases[genomes]
        is_new = (np.diff(blocks, prepend=-1) != 0) | (np.diff(genomes, prepend=-1) != 0)
        firsts = np.flatnonzero(is_new)
        sums, sizes = (np.add.reduceat(values[windows], firsts) for values in (bases, self._sizes))
        return _medians(sums / sizes, genomes[firsts], len(reads))


def _medians(depths: Floats, genomes: Integers, count: int) -> Floats:
    """Of each of `count` genomes' blocks, or 0 with fewer than FEWEST_BLOCKS."""
    rising, blocks = depths[np.lexsort((depths, genomes))], np.bincount(genomes, minlength=count)
    medians, enough = np.zeros(count), blocks >= FEWEST_BLOCKS
    starts, blocks = (np.cumsum(blocks) - blocks)[enough], blocks[enough]
    medians[enough] = (rising[starts + (blocks - 1) // 2] + rising[starts + blocks // 2]) / 2
    return medians


def least_mean_identities(min_identity: float) -> tuple[float, float]:
    """Of a present genome's reads: usually, and where under SHALLOW_COVERED of it has a read."""
    limit = min(max(min_identity, LOWEST_IDENTITY), SPECIES_IDENTITY)
    return limit + IDENTITY_MARGIN * (1 - limit), limit + SHALLOW_IDENTITY_MARGIN * (1 - limit)


def _distinct_share(sample: SampleCounts) -> float:
    """Mates that overlap cover fewer bases than they align. Windows with one pair show how many."""
    lone = sample.counts == ONE
    if lone.sum() < FEWEST_LONE_PAIRS:
        return 1
    shares = sample.covered_bases[lone] / (sample.aligned_bases[lone] / ONE)
    return max(float(shares.clip(max=1).mean()), 0.5)
