"""How a job that aligns samples divides the device's memory."""

from typing import NamedTuple

from geneloom.abundance.count import counter_bytes
from geneloom.align.engine import SHARE_FOR_INDEX
from geneloom.index.compact import Index
from geneloom.index.resident import LAYOUTS, index_bytes, layouts_for
from geneloom.index.shard import Layout
from geneloom.kernels import Device, Hardware
from geneloom.reads.stream import MOST_OPEN_SAMPLES

LEAST_BYTES = 48 * 10**6  # for the aligner's scratch and batches of a useful size
SMALL_BASES = 3 * 10**8  # with the counters of all open samples, such an index suits a GPU of 8 GB
MOST_THREADS, BYTES_PER_THREAD = 3, 16 * 10**9
COUNTERS_SHARE, TIES_SHARE, READING_SHARE = 1 / 8, 1 / 16, 0.3
# A thinner index costs more speed than smaller batches do, until these are left only a small share.
QUICK_LAYOUT, WORKING_SHARE, LEAST_WORKING_SHARE = Layout(thinning=3), 1 / 6, 1 / 24
SHARE_BEFORE_PAGING = 1 / 8  # reading the text across the bus costs more than that does
# Inflating is what slows most in little memory: with 7,500 MB for 5 Gbases, a weight of 2 instead
# of 1 took an H200 from 3 to 5 million reads a second.
READING_WEIGHT = 1.75
# Sorting gets a share of what a quick index leaves. With fewer samples open, fewer go to disk.
SORTING_SHARE, LEAST_SORTING_SHARE, MOST_SORTED_SAMPLES = 1 / 3, 1 / 32, 3
LEAST_SORTING_BYTES = 8 * 10**6
MOST_SORTING_BYTES_ON_CPU = 2 * 10**9  # beyond this, the system's file cache serves as well


class Shares(NamedTuple):
    """Bytes of the device."""

    reading: int  # the budget that the stream of reads takes its shares of
    ties: int  # and the blocks that wait for contigs' depths
    contaminant: int
    aligner: int
    of_which_index: int
    sorting: int


class MemoryPlan:
    """It waits for the device to open only if memory may be short; else reading starts first."""

    def __init__(
        self,
        hardware: Hardware,
        catalogue: Index,
        contaminant: Index | None,
        samples: int,
        sorts: bool = False,
        window: int | None = None,
    ) -> None:
        self._catalogue, self._contaminant, self._sorts = catalogue, contaminant, sorts
        self._counter = counter_bytes(len(catalogue), _bases(catalogue), window)
        may_be_short = (
            hardware.asked_budget or _bases(catalogue) + _bases(contaminant) > SMALL_BASES
        )
        processor = hardware.device if may_be_short else hardware.host
        fitting = int(processor.budget * COUNTERS_SHARE) // self._counter
        most = MOST_SORTED_SAMPLES if sorts else MOST_OPEN_SAMPLES
        self.at_once = max(min(fitting, samples, processor.threads, most), 1)
        self.reading_budget = self.shares(processor).reading if may_be_short else None

    def shares(self, device: Device) -> Shares:
        counting, sorting = self._counting(), LEAST_SORTING_BYTES * self._sorts
        device.require(counting + LEAST_BYTES + sorting, "aligning and counting")

        def needs(layout: Layout) -> tuple[int, int]:
            """The catalogue's index, and the contaminant's with its scratch."""
            other = index_bytes(device, self._contaminant, layout) if self._contaminant else 0
            scratch = max(int(other / SHARE_FOR_INDEX) - other, LEAST_BYTES // 4) if other else 0
            return index_bytes(device, self._catalogue, layout), other + scratch

        if self._sorts:
            free = device.budget - counting - LEAST_BYTES
            spare = free - sum(needs(QUICK_LAYOUT))
            sorting = int(max(sorting, spare * SORTING_SHARE, free * LEAST_SORTING_SHARE))
            sorting = device.pick(gpu=sorting, cpu=min(sorting, MOST_SORTING_BYTES_ON_CPU))
        budget = device.budget - sorting

        def leaving(share: float) -> int:
            return budget - counting - max(int(budget * share), LEAST_BYTES)

        aligners = int(budget * (1 - TIES_SHARE - READING_SHARE)) - counting
        if sum(needs(QUICK_LAYOUT)) <= aligners * SHARE_FOR_INDEX:
            other = int(aligners * self._contaminants_share())
            other = max(other, needs(QUICK_LAYOUT)[1])
            own = aligners - other
            index = max(int(own * SHARE_FOR_INDEX), needs(QUICK_LAYOUT)[0])
            return Shares(budget, int(budget * TIES_SHARE), other, own, index, sorting)

        layouts = layouts_for(device)[LAYOUTS.index(QUICK_LAYOUT) :]
        working = dict.fromkeys(layouts, WORKING_SHARE) | {layouts[-2]: SHARE_BEFORE_PAGING}
        fitting = (each for each in layouts if sum(needs(each)) <= leaving(working[each]))
        index, other = needs(next(fitting, layouts[-1]))
        if index + other > leaving(LEAST_WORKING_SHARE):
            # Shards take turns, so what counts is how many reads each turn serves.
            half = (budget - counting) // 2
            other = min(other, half // 2)
            least = index_bytes(device, self._catalogue, LAYOUTS[-1], staying=0)
            index = max(half - other, min(least, leaving(LEAST_WORKING_SHARE) - other))
        left = budget - counting - index - other
        reading, ties = min(int(left * READING_WEIGHT), budget), int(left * TIES_SHARE)
        scratch = left - ties - int(reading * READING_SHARE)
        return Shares(reading, ties, other, index + scratch, index, sorting)

    def threads(self, device: Device, taken: int) -> int:
        """Each has scratch of its own, so there are several only where memory is plentiful."""
        fitting = (device.budget - taken - self._counting()) // BYTES_PER_THREAD
        return device.pick(gpu=max(min(MOST_THREADS, self.at_once, fitting), 1), cpu=1)

    def _counting(self) -> int:
        return self.at_once * self._counter + self._catalogue.offsets.nbytes

    def _contaminants_share(self) -> float:
        if self._contaminant is None:
            return 0
        bases = _bases(self._contaminant) + 1
        return min(max(bases / (bases + _bases(self._catalogue) + 1), 1 / 4), 3 / 4)


def _bases(index: Index | None) -> int:
    return 0 if index is None else int(index.offsets[-1])
