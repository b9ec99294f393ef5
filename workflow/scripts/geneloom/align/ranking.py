"""Candidates in order with their partners, and mates rescued where there is none."""

from dataclasses import dataclass

import numpy as np

from geneloom.align.batch import CANDIDATE_BYTES, Batch, Growing
from geneloom.kernels import Array


@dataclass(frozen=True)
class Ranked:
    """Kernels take it as the struct in ranking.cuh."""

    candidates: Array
    first: Array
    partner: Array
    paired: bool

    def __len__(self) -> int:
        return len(self.partner)


def rank_candidates(batch: Batch, kept: Growing) -> Ranked:
    ranked = _arrange(batch, kept)
    if not ranked.paired or batch.rules.end_to_end:  # end to end, the seeds miss nothing
        return ranked
    anchors = Growing(batch.device, len(ranked))
    batch.device.load("align/ranking.cu").list_anchors(len(batch), batch.rules, ranked, anchors)
    which = anchors.numbers()
    kept.reserve(len(which))
    rescue = batch.device.load("align/rescue.cu").rescue
    for text in batch.index.texts():
        rescue(len(which), text, batch.rules, batch.packed, ranked, which, batch.best, kept)
    return _arrange(batch, kept)


def find_partners(batch: Batch, ranked: Ranked) -> None:
    if ranked.paired:
        kernels = batch.device.load("align/ranking.cu")
        kernels.find_partners(len(ranked), batch.rules, batch.packed, ranked)


def _arrange(batch: Batch, found: Growing) -> Ranked:
    device, count = batch.device, len(found)
    kernels = device.load("align/ranking.cu")
    counts, numbers = device.zeros(len(batch), np.uint32), device.empty(count, np.uint32)
    kernels.count_kept(count, batch.rules, found.items, batch.best, counts, numbers)
    first = device.offsets(counts)
    kept = int(device.download(first[-1:])[0])
    entries = device.empty(2 * kept, np.uint64)
    kernels.group_by_read(count, found.items, numbers, first, entries)
    candidates = device.empty(kept * CANDIDATE_BYTES, np.uint8)
    ranked = Ranked(candidates, first, device.empty(kept, np.int32), batch.reads.paired)
    kernels.sort_groups(kept if device.is_gpu else len(batch), found.items, entries, ranked)
    find_partners(batch, ranked)
    return ranked
