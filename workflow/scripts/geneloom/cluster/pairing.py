"""Matches between patterns and texts: filtered, verified, and kept as each query's best."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from enum import IntEnum
from types import SimpleNamespace

import numpy as np

from geneloom.cluster.pages import Page, Selection
from geneloom.cluster.rule import Rule
from geneloom.cluster.seeds import Seeding, seedings_for
from geneloom.cluster.words import FINE_K, Texts, WordIndex
from geneloom.kernels import Array, Device
from geneloom.kernels.launch import Kernel
from geneloom.pairwise.scratch import Scratch, word_bits

MOST_CANDIDATES = {"gpu": 1 << 24, "cpu": 1 << 22}
SHARE_OF_BUDGET = 1 / 8  # for the candidates, and again for the filter's cursors
# The longest pattern of each class, and the GPU threads that align one of its pairs.
CLASSES = ((1 << 13, 1), (1 << 15, 32), (1 << 18, 128), (1 << 30, 256))
UNFILTERED_DIAGONALS = 4096  # the least that a candidate may span, besides twice the edits
MOST_VECTOR_SLOTS = 8
THRIFTY_ROUNDS = 16
CHEAP_ON_GPU = 1 << 14  # letters
PARALLEL_DECISIONS = 24  # rounds, after which one thread follows what chains are left


class Targets(IntEnum):
    """Whose candidates are aligned; see verify.cu."""

    ALL = 0
    FRESH = 1
    OPEN = 2


@dataclass(frozen=True)
class Candidates:
    """Kernels take it as the struct in page.cuh."""

    candidates: Array
    links: Array
    heads: Array
    count: Array
    room: int


@dataclass(frozen=True)
class Group:
    """Patterns of one class of lengths that are filtered by the same word length or seed."""

    page: Page
    chosen: Array  # their numbers, on the device
    texts: Texts
    k: int
    seeding: Seeding | None
    longest: int
    threads: int  # that align one pair
    earlier_texts: bool
    later_texts: bool


class Matcher:
    def __init__(self, device: Device, rule: Rule, largest_page: int) -> None:
        self.device, self.rule = device, rule
        self._roles = device.load("cluster/roles.cu")
        self._heads = device.upload(np.full(largest_page, -1, np.int32))
        self._sizes = self._roles.sizeof("Candidate"), 2 * self._roles.sizeof("Link")
        most = device.pick(**MOST_CANDIDATES)
        fitting = int(device.budget * SHARE_OF_BUDGET) // sum(self._sizes)
        self._found = self._allocate(max(1, min(most, fitting)))

    @property
    def room(self) -> int:
        return self._found.room

    def by_rule(self, rule: Rule) -> "Matcher":
        """A matcher with another rule, which shares this one's memory."""
        other = copy(self)
        other.rule = rule
        return other

    def texts(self, page: Page, chosen: Selection) -> Texts:
        return Texts(self.device, self.rule, page, chosen)

    def match(self, page: Page, queries: Selection, texts: Texts, targets: Selection) -> None:
        """Offer each query the earlier of `targets`, which are the representatives in `texts`."""
        inside = queries.where(queries.lengths <= targets.lengths.max())
        for group in self._groups(page, inside, texts, earlier=True, later=False):
            self._match_group(group)
        longer = queries.where(queries.lengths > targets.lengths.min())
        if texts.page is page:
            # Only earlier targets count, which in order of length leaves none that is shorter.
            shortest = np.minimum.accumulate(targets.lengths)
            last = np.searchsorted(targets.numbers, longer.numbers) - 1
            longer = longer.where((last >= 0) & (longer.lengths > shortest[last]))
        if len(longer):
            texts.release()
            shorter = targets.where(targets.lengths < longer.lengths.max())
            around = self.texts(page, longer)
            for group in self._groups(texts.page, shorter, around, earlier=False, later=True):
                self._match_group(group)

    def resolve(self, batch: Texts, most_candidates: int) -> int | None:
        """Decide the roles of sequences that match no earlier representative outside `batch`.

        Returns the number of candidates; or None, with nothing done, if there are too many.
        """
        page, device, lengths = batch.page, self.device, batch.chosen.lengths
        found, count = self._emptied(min(most_candidates, self.room)), 0
        rises = bool((lengths[1:] > lengths[:-1]).any())
        shares: list[tuple[Group, range]] = []
        for group in self._groups(page, batch.chosen, batch, earlier=True, later=rises):
            start, count = count, self._filter(group, found)
            if count > found.room:
                return None
            shares.append((group, range(start, count)))
        numbers = device.upload(batch.chosen.numbers)

        def verify(targets: Targets) -> None:
            for group, share in shares:
                self._verify(group, found, share, targets)

        def any_waiting(kernel: Kernel, workers: int | None = None) -> bool:
            waiting = device.zeros(1, np.int64)
            kernel(len(numbers), page, numbers, found, waiting, workers=workers)
            return bool(device.download(waiting)[0])

        # Where aligning costs more than a round does, first find the members of the earliest
        # representatives, so that no pair is aligned whose target is one of them.
        for _ in range(0 if device.is_gpu and lengths.max() <= CHEAP_ON_GPU else THRIFTY_ROUNDS):
            verify(Targets.FRESH)
            if not any_waiting(self._roles.promote):
                break
        verify(Targets.OPEN)
        if all(any_waiting(self._roles.decide) for _ in range(PARALLEL_DECISIONS)):
            any_waiting(self._roles.decide, workers=1)
        self._roles.keep_best(len(numbers), page, numbers, page, found)
        return count

    def _groups(
        self, page: Page, patterns: Selection, texts: Texts, *, earlier: bool, later: bool
    ) -> Iterator[Group]:
        for seeding, served in seedings_for(self.rule, patterns):
            for k, left in [(seeding.k, served)] if seeding else texts.words_for(served):
                for limit, on_gpu in CLASSES:
                    fitting, left = left.split(left.lengths <= limit)
                    if len(fitting):
                        chosen = self.device.upload(fitting.numbers)
                        shape = int(fitting.lengths.max()), self.device.pick(gpu=on_gpu, cpu=1)
                        yield Group(page, chosen, texts, k, seeding, *shape, earlier, later)

    def _match_group(self, group: Group) -> None:
        """Take as many patterns at a time as their candidates have room for."""
        done, step = 0, len(group.chosen)
        while done < len(group.chosen):
            part = replace(group, chosen=group.chosen[done : done + step])
            found, taken = self._emptied(self.room), len(part.chosen)
            count = self._filter(part, found)
            if count > found.room:
                step = max(1, taken // 8)
                if taken == 1:
                    self._found = self._allocate(2 * count)
                continue
            self._verify(part, found, range(count), Targets.ALL)
            texts = group.texts.page
            if count and group.earlier_texts:
                self._roles.keep_best(taken, group.page, part.chosen, texts, found)
            elif count:
                self._roles.keep_best(len(texts), texts, None, group.page, found)
            done += taken
            step = max(1, min(4 * taken, taken * found.room * 2 // (3 * count + 1)))

    def _filter(self, group: Group, found: Candidates) -> int:
        """Add the group's candidates to those `found`, and return how many there are now."""
        device, texts = self.device, group.texts
        if group.seeding:
            self._find_seeds(group, group.seeding, found)
            return int(device.download(found.count)[0])
        deferred = device.zeros(len(group.chosen), np.uint8) if group.k > FINE_K else None
        self._find_words(group, texts.index(group.k), deferred, found)
        count, deferrals = device.download(found.count).tolist()
        if deferred is not None and deferrals and count <= found.room:
            again = device.download(group.chosen)[device.download(deferred) > 0]
            if len(again):
                group = replace(group, chosen=device.upload(again))
                self._find_words(group, texts.fine_index(), None, found)
                count = int(device.download(found.count)[0])
        return int(count)

    def _share_out(self, group: Group) -> tuple[int, SimpleNamespace]:
        """A filter's items and Pairing. Few patterns split the texts, so that no worker idles."""
        device, jobs = self.device, len(group.chosen) * self.rule.strands
        parts = min(4 * device.workers // device.lanes // jobs, len(group.texts.chosen) // 256)
        pairing = self._pairing(group, parts=max(1, parts), widest=self._widest(group))
        return jobs * pairing.parts * device.lanes, pairing

    def _find_words(
        self, group: Group, index: WordIndex, deferred: Array, found: Candidates
    ) -> None:
        device, kernels = self.device, self.device.load("cluster/filter.cu")
        (items, pairing), block = self._share_out(group), device.pick(gpu=128, cpu=1)
        segments = group.longest // index.k // device.lanes + 1 if index.k else 1
        fitting = int(device.budget * SHARE_OF_BUDGET) // (segments * kernels.sizeof("Cursor"))
        most = device.pick(gpu=4, cpu=1) * device.workers
        workers = max(1, min(most, fitting, items + block - 1) // block) * block
        cursors = device.empty(workers * segments * kernels.sizeof("Cursor"), np.uint8)
        arguments = pairing, group.chosen, index, cursors, segments, deferred, found
        kernels.find(items, *arguments, block=block, workers=workers)

    def _find_seeds(self, group: Group, seeding: Seeding, found: Candidates) -> None:
        device, index = self.device, group.texts.index(seeding.k, seeding.seed)
        items, pairing = self._share_out(group)
        pairs = len(group.chosen) * self.rule.strands * index.count
        slots = 1 << min(found.room, 2 * pairs).bit_length()
        offered = {"offered": device.zeros(slots, np.uint64), "offered_mask": slots - 1}
        arguments = pairing, group.chosen, index, SimpleNamespace(**vars(seeding), **offered), found
        device.load("cluster/seeded.cu").find(items, *arguments, block=128)

    def _verify(self, group: Group, found: Candidates, numbers: range, targets: Targets) -> None:
        if not numbers:
            return
        device, threads = self.device, group.threads
        columns = (
            self._widest(group) + 2 * self.rule.edits(group.longest) + threads * word_bits(device)
        )
        kernels = device.load("cluster/verify.cu")
        rings = device.pick(gpu=1, cpu=MOST_VECTOR_SLOTS)
        scratch = Scratch.of(
            device, kernels, columns, rings, min(len(numbers), device.workers // threads)
        )
        everything = self._pairing(group, found=found, targets=targets)
        launch = {"block": threads if threads > 1 else 64, "workers": scratch.workers * threads}
        kernels.verify(
            len(numbers) * threads, everything, numbers.start, threads, scratch, **launch
        )

    def _pairing(self, group: Group, **more: object) -> SimpleNamespace:
        """The kernels' Pairing or Verification."""
        pages = {"patterns": group.page, "texts": group.texts.page}
        return SimpleNamespace(**vars(group) | pages | more, rule=self.rule)

    def _widest(self, group: Group) -> int:
        """A bin is at most eight times the edits wide, so this bounds every candidate."""
        return max(UNFILTERED_DIAGONALS, 8 * self.rule.edits(group.longest))

    def _emptied(self, room: int) -> Candidates:
        return replace(self._found, count=self.device.zeros(2, np.int64), room=room)

    def _allocate(self, room: int) -> Candidates:
        device = self.device
        device.require(room * sum(self._sizes), "the matches of one sequence")
        candidates, links = (device.empty(room * size, np.uint8) for size in self._sizes)
        return Candidates(candidates, links, self._heads, None, room)
