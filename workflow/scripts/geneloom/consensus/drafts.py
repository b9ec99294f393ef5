"""New consensus sequences: from reads that match none yet, and by splitting clusters."""

import numpy as np
from numpy.typing import NDArray

from geneloom.consensus.nearest import WHOLE, Hits, Previous, Targets
from geneloom.consensus.pileup import MOST_READS, Groups, find_carriers, polish
from geneloom.consensus.read_set import ReadSet
from geneloom.kernels import Device, Integers
from geneloom.sequence.two_bit import TwoBit

CLUSTER_IDENTITY = 0.97  # besides errors; closer relatives are found by splitting
VOTERS = 48  # for a consensus; more would mend nothing that these do not
FIRST_SEEDS, MOST_SEEDS, GROWTH = 256, 1 << 14, 4  # that are tried at a time
LENGTH_TOLERANCE = 0.03
# A cluster's reads, the most divergent first, are examined in blocks that start at these ranks.
BLOCK_STARTS = np.array([0, *16 * 4 ** np.arange(10)])


def voters(reads: Integers, hits: Hits, lengths: NDArray[np.int32]) -> Groups:
    """For each target of these `lengths`, some of the `reads` that hit it; whole ones first."""
    found = np.flatnonzero(hits.target >= 0)
    whole = hits.overlap[found] >= WHOLE * lengths[hits.target[found]]
    order = np.concatenate([found[whole], found[~whole]])
    groups = Groups.of(reads[order], hits.target[order], len(lengths))
    return groups.keep_members(groups.ranks < VOTERS)


def match(
    targets: Targets, reads: ReadSet, chosen: Integers, previous: Previous | None = None
) -> Hits:
    """The nearest target of each of the `chosen` reads, if the read belongs to its cluster."""
    hits = targets.nearest(reads, chosen, previous=previous)
    hits.target[~hits.within(CLUSTER_IDENTITY)] = -1
    return hits


def seed_order(lengths: NDArray[np.int32]) -> Integers:
    """Reads of the commonest and longest lengths first, ahead of fragments and concatemers."""
    known, each = np.sort(lengths), np.arange(lengths.max(initial=0) + 1)
    alike = known.searchsorted(each * (1 + LENGTH_TOLERANCE), "right")
    alike -= known.searchsorted(each * (1 - LENGTH_TOLERANCE))
    # Only the power of two counts, so that the first seeds are not all of one organism.
    powers = np.frexp(alike * each.astype(np.float64) ** 2)[1].astype(np.int8)
    return np.argsort(-powers[lengths], kind="stable")


def from_unmatched(device: Device, reads: ReadSet, pool: Integers) -> TwoBit:
    """Greedy clustering of the reads in `pool`, in that order, and each cluster's consensus."""
    host, parts, size = device.host, [], FIRST_SEEDS
    while len(pool) > 1:
        tried = pool[:size]
        among = Targets(device, reads.take(tried))
        earlier = among.nearest(reads, tried, earlier=True, contained=False)
        first_of_kind = np.flatnonzero(~earlier.within(CLUSTER_IDENTITY))
        seeds = reads.take(tried[first_of_kind])
        hits = match(Targets(device, seeds), reads, pool)
        groups = voters(pool, hits, seeds.lengths)
        shared = groups.sizes > 1
        drafts = seeds.take(host, np.flatnonzero(shared))
        parts.append(polish(device, reads, groups.keep_groups(shared), drafts))
        left = hits.target < 0
        left[first_of_kind] = False
        pool, size = pool[left], min(GROWTH * size, MOST_SEEDS)
    return TwoBit.join(parts)


def from_splitting(device: Device, reads: ReadSet, hits: Hits, consensuses: TwoBit) -> TwoBit:
    """The consensus of reads that share an edit more often than errors would make them.

    `hits` are those of all `reads`.
    """
    blocks, parents = _blocks(hits, consensuses.lengths)
    parent_sequences = consensuses.take(device.host, parents)
    carriers, edits = find_carriers(device, reads, blocks, parent_sequences)
    by_chance = edits / (3 * parent_sequences.lengths)  # reads that carry any one of them
    carriers = carriers.keep_groups(carriers.sizes >= 3 + by_chance + 5 * np.sqrt(by_chance))
    drafts = reads.take(carriers.members[carriers.firsts[:-1] + carriers.sizes // 2])
    return polish(device, reads, carriers.keep_members(carriers.ranks < VOTERS), drafts)


def _blocks(hits: Hits, lengths: NDArray[np.int32]) -> tuple[Groups, Integers]:
    """Blocks of the clusters' whole reads, and the cluster of each.

    A rare relative's reads gather in the small first blocks, where they stand out from the errors.
    """
    found = np.flatnonzero(hits.target >= 0)
    found = found[hits.overlap[found] >= WHOLE * lengths[hits.target[found]]]
    likeness = (hits.errors - hits.rows["edits"]).astype(np.int16)
    found = found[np.argsort(likeness[found], kind="stable")]
    ranked = Groups.of(found, hits.target[found], len(lengths))
    firsts = np.flatnonzero(np.isin(ranked.ranks, BLOCK_STARTS))
    blocks = Groups(ranked.members, np.append(firsts, len(found)))
    strides = -(-blocks.sizes // MOST_READS)
    blocks = blocks.keep_members(blocks.ranks % strides[blocks.labels] == 0)
    enough = blocks.sizes > 3
    return blocks.keep_groups(enough), ranked.labels[firsts][enough]
