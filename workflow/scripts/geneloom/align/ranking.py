"""Candidates in order with their partners, and mates rescued where there is none."""

from dataclasses import dataclass, replace

import numpy as np

from geneloom.align.batch import CANDIDATE_BYTES, Batch, Growing, total_of
from geneloom.kernels import Array


@dataclass(frozen=True)
class Ranked:
    """Kernels take it as the struct in ranking.cuh."""

    candidates: Array
    first: Array
    partner: Array
    standings: Array
    paired: bool

    def __len__(self) -> int:
        return len(self.partner)


def rescue_mates(batch: Batch, kept: Growing) -> None:
    """Add what the seeds missed beside the leading candidates of each read's mate."""
    ranked = arrange(batch, kept)
    anchors = Growing(batch.device, len(ranked))
    batch.device.load("align/ranking.cu").list_anchors(
        len(ranked), batch.rules, ranked, batch.flags, anchors
    )
    which = anchors.numbers()
    kept.reserve(len(which))
    rescue = batch.device.load("align/rescue.cu").rescue
    for text in batch.index.texts():
        rescue(len(which), text, batch.rules, batch.packed, ranked, which, batch.best, kept)


def weigh(batch: Batch, ranked: Ranked) -> Ranked:
    """With partners and standings that follow the candidates' present ranks."""
    ranked = replace(ranked, standings=batch.device.zeros(len(batch), np.uint64))
    batch.device.load("align/ranking.cu").weigh(len(ranked), batch.rules, batch.packed, ranked)
    return ranked


def arrange(batch: Batch, found: Growing) -> Ranked:
    device, count = batch.device, len(found)
    kernels = device.load("align/ranking.cu")
    counts, numbers = device.zeros(len(batch), np.uint32), device.empty(count, np.uint32)
    kernels.count_kept(count, batch.rules, found.items, batch.best, counts, numbers)
    first = device.offsets(counts)
    kept = total_of(device, first)
    entries = device.empty(2 * kept, np.uint64)
    kernels.group_by_read(count, found.items, numbers, first, entries)
    candidates = device.empty(kept * CANDIDATE_BYTES, np.uint8)
    partner, standings = device.empty(kept, np.int32), device.empty(0, np.uint64)
    ranked = Ranked(candidates, first, partner, standings, batch.reads.paired)
    kernels.sort_groups(kept if device.is_gpu else len(batch), found.items, entries, ranked)
    return weigh(batch, ranked)
