"""Groups of reads piled up on their drafts: their consensus, and their commonest edit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from geneloom.consensus.read_set import SHARE_OF_BUDGET, ReadSet, batches
from geneloom.kernels import Device, Integers
from geneloom.pairwise.overlap import align_overlaps, most_edits
from geneloom.sequence.two_bit import WORD_BASES, TwoBit

MARGIN = 64  # as in pileup.cu
MOST_READS = 255  # of a group, since votes are bytes
MOST_VOTES = 6  # a vote mends all lone errors of a draft; the next ones mend those that lie close
MOST_UNCONFIRMED = 0.003  # of a consensus's bases
BLOCK = 32


@dataclass(frozen=True)
class Groups:
    """Group g is the reads `members[firsts[g]:firsts[g + 1]]`."""

    members: Integers
    firsts: Integers

    @classmethod
    def of(cls, members: Integers, labels: NDArray[np.int32], count: int) -> Self:
        """Groups 0 to `count` of the `members` that have those labels, in the order given."""
        small = labels.astype(np.min_scalar_type(count))  # NumPy sorts 16 bits by radix
        order = np.argsort(small, kind="stable")
        return cls(members[order], np.searchsorted(labels[order], np.arange(count + 1)))

    def __len__(self) -> int:
        return len(self.firsts) - 1

    @property
    def sizes(self) -> Integers:
        return np.diff(self.firsts)

    @cached_property
    def labels(self) -> Integers:
        """Each member's group."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def ranks(self) -> Integers:
        """Each member's place in its group."""
        return np.arange(len(self.members)) - self.firsts[self.labels]

    def keep_members(self, kept: NDArray[np.bool_]) -> "Groups":
        return Groups(self.members[kept], np.concatenate([[0], np.cumsum(kept)])[self.firsts])

    def keep_groups(self, kept: NDArray[np.bool_]) -> "Groups":
        firsts = np.concatenate([[0], np.cumsum(self.sizes[kept])])
        return Groups(self.members[kept[self.labels]], firsts)


def polish(device: Device, reads: ReadSet, groups: Groups, drafts: TwoBit) -> TwoBit:
    """Each group's consensus, by votes on its draft until that changes no more.

    It is empty if the reads are too few for their errors, so that they leave it in doubt.
    """
    host, active = device.host, np.ones(len(groups), bool)
    unconfirmed = np.zeros(len(groups), np.int32)
    for _ in range(MOST_VOTES):
        if not len(voting := np.flatnonzero(active)):
            break
        voted, unconfirmed[voting], active[voting] = vote(
            device, reads, groups.keep_groups(active), drafts.take(host, voting)
        )
        latest = np.arange(len(groups))
        latest[voting] = len(groups) + np.arange(len(voting))
        drafts = TwoBit.join([drafts, voted]).take(host, latest)
    sound = unconfirmed <= MOST_UNCONFIRMED * drafts.lengths
    emptied = TwoBit(drafts.words, drafts.starts, drafts.lengths * sound)
    return emptied.take(host, np.arange(len(groups)))


def vote(
    device: Device, reads: ReadSet, groups: Groups, drafts: TwoBit
) -> tuple[TwoBit, NDArray[np.int32], NDArray[np.bool_]]:
    """Each group's majority, its calls that no two reads confirm, and whether it is new."""
    parts = []
    unconfirmed, changed = np.empty(len(groups), np.int32), np.empty(len(groups), bool)
    for batch, launch in _pile_up(device, "vote", reads, groups, drafts):
        room = 2 * (drafts.lengths[batch] + 2 * MARGIN) // WORD_BASES + 1
        starts, count = device.host.offsets(room), len(room)
        out = SimpleNamespace(
            words=device.zeros(int(starts[-1]), np.uint64),
            starts=device.upload(starts),
            lengths=device.empty(count, np.int32),
            unconfirmed=device.empty(count, np.int32),
            changed=device.empty(count, bool),
        )
        launch(out)
        parts.append(TwoBit(out.words, out.starts, out.lengths).take(device, np.arange(count)))
        unconfirmed[batch], changed[batch] = map(device.download, (out.unconfirmed, out.changed))
    return TwoBit.join(parts), unconfirmed, changed


def find_carriers(
    device: Device, reads: ReadSet, groups: Groups, drafts: TwoBit
) -> tuple[Groups, NDArray[np.int32]]:
    """The reads that carry each group's commonest edit, and the number of all its edits; the
    lengths of homopolymers aside."""
    carries, edits = np.empty(len(groups.members), bool), np.empty(len(groups), np.int32)
    for batch, launch in _pile_up(device, "find_carriers", reads, groups, drafts):
        first, stop = groups.firsts[[batch.start, batch.stop]].tolist()
        out = device.empty(stop - first, bool), device.empty(batch.stop - batch.start, np.int32)
        launch(*out)
        carries[first:stop], edits[batch] = map(device.download, out)
    return groups.keep_members(carries), edits


def _pile_up(
    device: Device, kernel: str, reads: ReadSet, groups: Groups, drafts: TwoBit
) -> Iterator[tuple[slice, "partial[Any]"]]:
    """Batches of groups, each aligned, with a launch of `kernel` that lacks only its outputs."""
    kernels, labels = device.load("consensus/pileup.cu"), groups.labels
    longest = int(reads.lengths[groups.members].max(initial=0))
    read_bytes = longest // 4 + 4 * most_edits(longest) + 64
    for batch in batches(device, groups.sizes * read_bytes + drafts.lengths):
        firsts, count = groups.firsts[batch.start : batch.stop + 1], batch.stop - batch.start
        members = slice(firsts[0], firsts[-1])
        part, read = reads.load(groups.members[members])
        targets = drafts.slice(batch.start, batch.stop).upload(device)
        target = device.upload((labels[members] - batch.start).astype(np.int32))
        pairs = align_overlaps(device, part.sequences, targets, read, target, longest, scripts=True)
        width = int(drafts.lengths[batch].max()) + 2 * MARGIN
        fitting = int(device.budget * SHARE_OF_BUDGET) // (width * kernels.sizeof("Column"))
        workers = max(1, min(device.workers, -(-count // BLOCK) * BLOCK, fitting))
        columns = kernels.empty(workers * width, "Column")
        own = SimpleNamespace(
            firsts=device.upload(firsts - firsts[0]), columns=columns, width=width
        )
        launch = getattr(kernels, kernel)
        yield batch, partial(launch, count, pairs, own, block=BLOCK, workers=workers)
