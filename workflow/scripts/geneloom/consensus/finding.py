"""From long reads to the true sequences behind them. This is the outline of the engine."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from geneloom.consensus import drafts
from geneloom.consensus.merging import merge_errors
from geneloom.consensus.nearest import Hits, Previous, Targets
from geneloom.consensus.pileup import polish
from geneloom.consensus.read_set import ReadSet
from geneloom.kernels import Device, Integers
from geneloom.sequence.two_bit import TwoBit

log = logging.getLogger(__name__)

MOST_ROUNDS = 5
SEEDINGS = 2  # rounds that cluster the unmatched reads; those left then are on their own
# A large study is clustered in portions, whatever the budget. Reads that one portion leaves
# unmatched get another chance in the next, so that an organism need not be common in any.
PORTION_READS, MOST_CARRIED_READS = 500_000, 100_000


@dataclass(frozen=True)
class Clusters:
    consensuses: TwoBit
    hits: Hits  # of every read

    @property
    def sizes(self) -> Integers:
        return np.bincount(self.hits.target + 1, minlength=len(self.consensuses) + 1)[1:]

    @property
    def error_rate(self) -> float:
        """The edits for each aligned base, over all reads that have a cluster."""
        hits, matched = self.hits, self.hits.target >= 0
        return int(hits.rows["edits"][matched].sum()) / max(int(hits.overlap[matched].sum()), 1)


def find_consensuses(
    device: Device, samples: Iterable[tuple[TwoBit, Integers]]
) -> tuple[TwoBit, Integers]:
    """The sequence variants in samples of long reads, and the reads of each; the commonest first.

    A sample is its distinct reads, on either strand, and the copies of each. All is on the host.
    """
    carried, found, sizes, error_rate = TwoBit.join([]), [], [np.empty(0, np.int64)], 0.0
    for portion in _portions(device.host, samples):
        reads = ReadSet(device, TwoBit.join([*portion, carried]))
        clusters = cluster_reads(device, reads)
        found.append(clusters.consensuses)
        sizes.append(clusters.sizes)
        error_rate = max(error_rate, clusters.error_rate)
        unmatched = np.flatnonzero(clusters.hits.target < 0)
        carried = reads.take(unmatched[:MOST_CARRIED_READS])
        log.info(
            "%s of %s long reads match %s consensus sequences, with %.2f%% errors",
            *(f"{n:,}" for n in (len(reads) - len(unmatched), len(reads), len(found[-1]))),
            100 * clusters.error_rate,
        )
    consensuses, totals = TwoBit.join(found), np.concatenate(sizes)
    if len(found) > 1:
        consensuses, totals = merge_errors(device, consensuses, totals, error_rate)
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    return consensuses.take(device.host, order), totals[order]


def cluster_reads(device: Device, reads: ReadSet) -> Clusters:
    """Add drafts, let the reads choose among them, and keep the true ones; until none is new."""
    clusters = Clusters(TwoBit.join([]), Hits.none(len(reads)))
    order = drafts.seed_order(reads.lengths)
    for done in range(MOST_ROUNDS):
        known = clusters.consensuses
        pool = order[clusters.hits.target[order] < 0] if done < SEEDINGS else order[:0]
        seeded = drafts.from_unmatched(device, reads, pool)
        split = drafts.from_splitting(device, reads, clusters.hits, known)
        proposed = _distinct(device.host, TwoBit.join([known, seeded, split]))
        if len(proposed) == len(known):
            break
        trial = _rematched(device, reads, clusters, proposed)
        voters = drafts.voters(np.arange(len(reads)), trial.hits, proposed.lengths)
        polished = polish(device, reads, voters, proposed)
        sizes = trial.sizes * (polished.lengths > 0)
        kept, _ = merge_errors(device, polished, sizes, trial.error_rate)
        clusters = _rematched(device, reads, trial, kept)
        if (_numbers_in(known, kept) >= 0).all():
            break
    return clusters


def _rematched(device: Device, reads: ReadSet, before: Clusters, consensuses: TwoBit) -> Clusters:
    """The reads matched with other consensuses, many of which they have met `before`."""
    renumbered = np.append(_numbers_in(consensuses, before.consensuses), -1).astype(np.int32)
    added = ~np.isin(np.arange(len(consensuses)), renumbered)
    previous = Previous(Hits(renumbered[before.hits.target], before.hits.rows.copy()), added)
    hits = drafts.match(Targets(device, consensuses), reads, np.arange(len(reads)), previous)
    return Clusters(consensuses, hits)


def _numbers_in(known: TwoBit, sequences: TwoBit) -> Integers:
    """The number of each sequence's first copy among those `known`, or -1."""
    numbers = {spelling: n for n, spelling in reversed(list(enumerate(_spellings(known))))}
    return np.array([numbers.get(spelling, -1) for spelling in _spellings(sequences)], np.int64)


def _spellings(sequences: TwoBit) -> Iterator[tuple[int, bytes]]:
    for length, (start, stop) in zip(
        sequences.lengths.tolist(), pairwise(sequences.starts.tolist()), strict=True
    ):
        yield length, sequences.words[start:stop].tobytes()


def _distinct(host: Device, sequences: TwoBit) -> TwoBit:
    """The first copy of each that is not empty."""
    firsts = np.unique(_numbers_in(sequences, sequences))
    return sequences.take(host, firsts[sequences.lengths[firsts] > 0])


def _portions(host: Device, samples: Iterable[tuple[TwoBit, Integers]]) -> Iterator[list[TwoBit]]:
    """Every copy of every read, PORTION_READS at a time, in parts."""
    parts, room = [], PORTION_READS
    for sequences, sizes in samples:
        copies = np.repeat(np.arange(len(sizes)), sizes)
        while len(copies):
            parts.append(sequences.take(host, copies[:room]))
            copies, room = copies[room:], room - len(parts[-1])
            if not room:
                yield parts
                parts, room = [], PORTION_READS
    if parts:
        yield parts
