"""Dereplication across samples. The host does it in less time than a GPU takes to open."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from geneloom.amplicon import tags
from geneloom.amplicon.uniques import Copies, Uniques
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.amplicon.unknown_bases import known_stretches
from geneloom.files import StrPath
from geneloom.kernels import Device, Integers

MEMORY_PER_STORED_BYTE = 4
MOST_SHARES, MOST_READERS = 64, 8


def pool_samples(
    host: Device, paths: Sequence[StrPath], least_size: int
) -> tuple[Uniques, Integers]:
    """The sequences that pass the filter `least_size` times on either strand, and in about how
    many samples each does.

    The commonest come first, and equals as they were first seen, which also gives their strand.
    Samples that outgrow the budget are read several times, for a share of the sequences each.
    """
    needed = MEMORY_PER_STORED_BYTE * sum(Path(path).stat().st_size for path in paths)
    host.require(needed // MOST_SHARES, "dereplicating across samples")
    shares = needed // host.budget + 1
    found, first_seen, prevalence = [], [], []
    for share in range(shares):
        joined, numbers = _read_share(host, paths, share, shares)
        own_tags = joined.tags & ~tags.ERRORS
        copies = Copies(host, joined.sequences, own_tags, both_strands=True)
        totals = copies.totals(joined.sizes)
        kept = np.flatnonzero(totals >= least_size)
        kept = kept[~tags.has(own_tags[kept], tags.POOR)]
        found.append(Uniques(joined.sequences.take(host, kept), totals[kept], own_tags[kept]))
        first_seen.append(numbers[kept])
        prevalence.append(copies.totals()[kept])
        del joined, copies
    uniques = Uniques.join(found)
    order = np.lexsort((np.concatenate(first_seen), -uniques.sizes))
    return uniques.take(host, order), np.concatenate(prevalence)[order]


def _load(host: Device, path: StrPath) -> Uniques:
    return known_stretches(host, SampleUniques.load(path).uniques)


def _read_share(
    host: Device, paths: Sequence[StrPath], share: int, shares: int
) -> tuple[Uniques, Integers]:
    """A share's sequences, and their numbers among those of all samples."""
    if shares == 1:
        with ThreadPoolExecutor(min(host.threads, MOST_READERS)) as readers:
            joined = Uniques.join(list(readers.map(partial(_load, host), paths)))
        return joined, np.arange(len(joined))
    parts, numbers, first = [], [np.empty(0, np.int64)], 0
    for path in paths:
        uniques = _load(host, path)
        dealt = np.empty(len(uniques), np.uint32)
        host.load("amplicon/uniques.cu").deal(len(dealt), uniques.sequences, shares, dealt)
        mine = np.flatnonzero(dealt == share)
        parts.append(uniques.take(host, mine))
        numbers.append(first + mine)
        first += len(uniques)
    return Uniques.join(parts), np.concatenate(numbers)
