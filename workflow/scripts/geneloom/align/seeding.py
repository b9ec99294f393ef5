"""From reads to candidates: seeds, their hits in every shard, and a score for each diagonal."""

from dataclasses import dataclass

import numpy as np

from geneloom.align.batch import CANDIDATE_BYTES, Batch, Growing, TooManyCandidatesError
from geneloom.index.shard import Shard
from geneloom.kernels import Array

MOST_SEEDS = 64
SLOT_BYTES = 12
HITS_IN_CPU_RUN = 64
# What a candidate takes at the peak: found, kept, a sort entry, and sorted.
PEAK_CANDIDATE_BYTES = 4 * CANDIDATE_BYTES


@dataclass(frozen=True)
class Seeds:
    """Kernels take it as the struct in seeds.cuh."""

    reads: Array | None
    per_strand: int
    dense: bool
    rows: Array
    hits: Array
    chosen: Array
    one_in: Array

    def __len__(self) -> int:
        return len(self.one_in) // 2


def seed_length(catalogue_bases: int) -> int:
    """Long enough that about one seed in 256 has a hit by chance."""
    return min(max((catalogue_bases.bit_length() + 1) // 2 + 4, 16), 20)


def seeds_per_strand(longest: int, dense: bool) -> int:
    """A bound on `plan_seeds` with clipping."""
    return min(max(longest // 3 - 3, 1) if dense else 6 + longest // 24, MOST_SEEDS)


def find_candidates(batch: Batch, most_edits: int) -> Growing:
    """At least every candidate that comes near its read's best, in no stated order."""
    kept = Growing(batch.device, 0, CANDIDATE_BYTES)
    if batch.rules.end_to_end:
        _follow_seeds(batch, _empty_seeds(batch, most_edits + 1), kept)
        return kept
    _follow_seeds(batch, _empty_seeds(batch, seeds_per_strand(batch.longest, False)), kept)
    weak = Growing(batch.device, len(batch))
    batch.device.load("align/seeds.cu").list_weak(len(batch), batch.packed, batch.best, weak)
    if len(reads := weak.numbers()):
        _follow_seeds(
            batch, _empty_seeds(batch, seeds_per_strand(batch.longest, True), reads), kept
        )
    return kept


def _empty_seeds(batch: Batch, per_strand: int, weak: Array | None = None) -> Seeds:
    device, entries = batch.device, len(batch if weak is None else weak)
    return Seeds(
        reads=weak,
        per_strand=per_strand,
        dense=weak is not None,
        rows=device.empty(2 * entries * per_strand, np.uint64),
        hits=device.zeros(2 * entries * per_strand, np.uint32),
        chosen=device.empty(2 * entries, np.uint64),
        one_in=device.empty(2 * entries, np.uint16),
    )


def _follow_seeds(batch: Batch, seeds: Seeds, kept: Growing) -> None:
    """Seeds are chosen by their hits in all shards, so the choice does not depend on sharding."""
    device, index = batch.device, batch.index
    kernels = device.load("align/seeds.cu")
    items = len(seeds.hits) if device.is_gpu else len(seeds)
    for number in reversed(range(len(index))):
        kernels.search(items, index[number], batch.rules, batch.packed, seeds, False)
    kernels.choose(2 * len(seeds), batch.rules, batch.packed, seeds, batch.flags)
    for number in range(len(index)):
        shard = index[number]
        if number:
            kernels.search(items, shard, batch.rules, batch.packed, seeds, True)
        _score_hits(batch, shard, seeds, kept)
        del shard


def _score_hits(batch: Batch, shard: Shard, seeds: Seeds, kept: Growing) -> None:
    device, packed = batch.device, batch.packed
    kernels = batch.kernels_of_mode("align/verify.cu")
    rows = device.empty(len(seeds), np.uint32)
    device.load("align/seeds.cu").count_rows(len(seeds), seeds, rows)
    first_hit = device.offsets(rows)
    hits = int(device.download(first_hit[-1:])[0])
    spare = batch.room // PEAK_CANDIDATE_BYTES - len(kept)
    if spare < 0:
        raise TooManyCandidatesError
    found = Growing(device, min(hits, spare), CANDIDATE_BYTES)
    runs = hits if device.is_gpu else -(-hits // HITS_IN_CPU_RUN)
    kernels.score_hits(
        runs, shard, batch.rules, packed, seeds, first_hit, len(seeds), batch.best, found
    )
    count = len(found)
    kept.reserve(count)
    hopeful = Growing(device, count)
    kernels.narrow(count, shard.text, packed, found.items, batch.best, kept, hopeful)
    which = hopeful.numbers()
    kernels.try_gaps(len(which), shard.text, packed, found.items, which, batch.best, kept)
