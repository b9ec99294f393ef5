"""From long reads to the true sequences behind them. This is the outline of the engine."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from geneloom.consensus import drafts
from geneloom.consensus.merging import merge_errors
from geneloom.consensus.nearest import Hits, Targets
from geneloom.consensus.pileup import polish
from geneloom.kernels import Device, Integers
from geneloom.sequence.two_bit import TwoBit

log = logging.getLogger(__name__)

MOST_ROUNDS = 5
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
        matched = self.hits.take(self.hits.target >= 0)
        return int(matched.rows["edits"].sum()) / max(int(matched.overlap.sum()), 1)


def find_consensuses(
    device: Device, samples: Iterable[tuple[TwoBit, Integers]]
) -> tuple[TwoBit, Integers]:
    """The sequence variants in samples of long reads, and the reads of each; the commonest first.

    A sample is its distinct reads, on either strand, and the copies of each. All is on the host.
    """
    carried, found, sizes, error_rate = TwoBit.join([]), [], [np.empty(0, np.int64)], 0.0
    for portion in _portions(device.host, samples):
        reads = TwoBit.join([portion, carried])
        clusters = cluster_reads(device, reads)
        found.append(clusters.consensuses)
        sizes.append(clusters.sizes)
        error_rate = max(error_rate, clusters.error_rate)
        unmatched = np.flatnonzero(clusters.hits.target < 0)
        carried = reads.take(device.host, unmatched[:MOST_CARRIED_READS])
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


def cluster_reads(device: Device, reads: TwoBit) -> Clusters:
    """Add drafts, let the reads choose among them, and keep the true ones; until none is new."""
    host, everyone = device.host, np.arange(len(reads))

    def matched_to(consensuses: TwoBit) -> Clusters:
        return Clusters(consensuses, drafts.match(Targets(device, consensuses), reads, everyone))

    clusters = Clusters(TwoBit.join([]), Hits.none(len(reads)))
    order, fresh = drafts.seed_order(reads.lengths), np.empty(0, bool)
    pooled = np.zeros(len(reads), np.int8)
    for _ in range(MOST_ROUNDS):
        known = clusters.consensuses
        pool = order[((clusters.hits.target < 0) & (pooled < 2))[order]]
        pooled[pool] += 1
        seeded = drafts.from_unmatched(device, reads, pool)
        split = drafts.from_splitting(device, reads, clusters.hits, known, fresh)
        proposed = _distinct(host, TwoBit.join([known, seeded, split]))
        if len(proposed) == len(known):
            break
        trial = matched_to(proposed)
        voters = drafts.voters(everyone, trial.hits, proposed.lengths)
        polished = polish(device, reads, voters, proposed)
        sizes = trial.sizes * (polished.lengths > 0)
        kept, _ = merge_errors(device, polished, sizes, trial.error_rate)
        before, clusters = _spellings(known), matched_to(kept)
        fresh = np.array([one not in before for one in _spellings(kept)], bool)
        if not fresh.any():
            break
        fresh[:] = True
    return clusters


def _spellings(sequences: TwoBit) -> dict[tuple[int, bytes], int]:
    """The number of the first copy of each of the host's sequences."""
    firsts: dict[tuple[int, bytes], int] = {}
    for number, length in enumerate(sequences.lengths.tolist()):
        words = sequences.words[sequences.starts[number] : sequences.starts[number + 1]]
        firsts.setdefault((length, words.tobytes()), number)
    return firsts


def _distinct(host: Device, sequences: TwoBit) -> TwoBit:
    firsts = np.array(list(_spellings(sequences).values()), np.int64)
    return sequences.take(host, firsts[sequences.lengths[firsts] > 0])


def _portions(host: Device, samples: Iterable[tuple[TwoBit, Integers]]) -> Iterator[TwoBit]:
    """Every copy of every read, PORTION_READS at a time."""
    parts, room = [], PORTION_READS
    for sequences, sizes in samples:
        copies = np.repeat(np.arange(len(sizes)), sizes)
        while len(copies):
            parts.append(sequences.take(host, copies[:room]))
            copies, room = copies[room:], room - len(parts[-1])
            if not room:
                yield TwoBit.join(parts)
                parts, room = [], PORTION_READS
    if parts:
        yield TwoBit.join(parts)
