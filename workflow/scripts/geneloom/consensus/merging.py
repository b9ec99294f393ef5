"""Consensus sequences that are only the errors of a more abundant one."""

import numpy as np
from numpy.typing import NDArray

from geneloom.consensus.nearest import Targets
from geneloom.consensus.read_set import ReadSet, batches
from geneloom.kernels import Device, Integers
from geneloom.pairwise.overlap import IN_HOMOPOLYMER, POSITION_SHIFT, align_overlaps, most_edits
from geneloom.sequence.two_bit import TwoBit

SITE_BASES = 4  # edits within so many bases may well be one error
DISTINCT_SITES = 12  # so many are never errors
LEAST_READS = 8  # of a variant with fewer sites
# The worst site of a gene is misread in up to so many times the mean error rate.
WORST_SITE, LEAST_SITE_ERROR, MOST_SITE_ERROR = 8, 0.005, 0.2


def merge_errors(
    device: Device, consensuses: TwoBit, sizes: Integers, error_rate: float
) -> tuple[TwoBit, Integers]:
    """The true ones among consensuses with `sizes` reads, each with the reads of its errors added.

    A read goes to a variant if it has over half of the sites that set the variant apart. The
    variant is true if it has clearly more reads than misreading those sites would give it.
    """
    order = abundance_order(consensuses, sizes)
    consensuses, sizes = consensuses.take(device.host, order), sizes[order]
    numbers = np.arange(len(sizes))
    targets, queries = Targets(device, consensuses), ReadSet(device, consensuses)
    parent = targets.nearest(queries, numbers, earlier=True, contained=False).target
    sites = _count_sites(device, queries, parent)
    site_error = np.clip(WORST_SITE * error_rate, LEAST_SITE_ERROR, MOST_SITE_ERROR)
    misread = np.cumprod([1, *[np.sqrt(site_error)] * (DISTINCT_SITES + 1)])[sites + 1]
    expected = (sizes + sizes[parent]) * misread
    true = (sites > 0) & (sizes >= LEAST_READS + expected + 3 * np.sqrt(expected))
    true |= sites == DISTINCT_SITES
    for error in np.flatnonzero(~true)[::-1]:
        sizes[parent[error]] += sizes[error]
    return consensuses.take(device.host, numbers[true]), sizes[true]


def abundance_order(consensuses: TwoBit, sizes: Integers) -> Integers:
    """Those that have reads, the most abundant first. Length counts too, so that a gene comes
    before a fragment of half its length unless that has eight times the reads."""
    present = np.flatnonzero(sizes)
    lengths = consensuses.lengths[present].astype(np.int64)
    return present[np.argsort(-(sizes[present] * (lengths**3).astype(float)), kind="stable")]


def _count_sites(
    device: Device, sequences: ReadSet, parent: NDArray[np.int32]
) -> NDArray[np.int64]:
    """At how many sites each sequence differs from its parent, up to DISTINCT_SITES.

    The lengths of homopolymers do not count, since long reads get them wrong so often.
    """
    sites, children = np.full(len(parent), DISTINCT_SITES), np.flatnonzero(parent >= 0)
    longest = int(sequences.lengths.max(initial=0))
    for batch in batches(device, np.full(len(children), longest + 4 * most_edits(longest))):
        chosen = children[batch]
        own, read = sequences.load(chosen)
        others, target = sequences.load(parent[chosen].astype(np.int64))
        pairs = align_overlaps(
            device, own.sequences, others.sequences, read, target, longest, scripts=True
        )
        scripts = device.download(pairs.scripts)
        listed = np.arange(pairs.stride) < pairs.download_rows(device)["edits"][:, None]
        counted = listed & (scripts & IN_HOMOPOLYMER == 0)
        pair, position = np.nonzero(counted)[0], scripts[counted].astype(np.int64) >> POSITION_SHIFT
        first = (np.diff(pair, prepend=-1) > 0) | (np.diff(position, prepend=0) >= SITE_BASES)
        apart = np.bincount(pair[first], minlength=len(chosen))
        sites[chosen] = np.maximum(apart, counted.sum(axis=1) // SITE_BASES).clip(
            max=DISTINCT_SITES
        )
    return sites
