"""The mean and variance of each contig's depth, as MetaBAT takes them. The rules are in the .cu."""

from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from geneloom.files import StrPath, atomic
from geneloom.formats.alignments import Alignments
from geneloom.formats.records import ABSENT, Reads
from geneloom.formats.tables.table import SparseRows
from geneloom.formats.tables.writer import table_lines
from geneloom.formats.tsv import tsv_line
from geneloom.kernels import Array, Device, Floats, Integers, Strings
from geneloom.kernels.backlog import Backlog
from geneloom.kernels.runs import runs_within

WIDEST_EDGE = 75  # an edge is as long as the mean read, up to this, as in MetaBAT 2.15
BYTES_PER_BASE, MOST_BASES_AT_ONCE = 4, 1 << 28
DECIMALS = 6
BLOCK_CELLS = 1 << 22


class ContigDepths:
    """One sample's depths. `starts` is where each contig starts, then their end, on the device.

    It takes about `room` bytes: half for the aligned blocks, of which the rest go to a temporary
    file, and half for the contigs that are summed at once.
    """

    def __init__(self, device: Device, starts: Array, room: int) -> None:
        self._device, self._starts = device, starts
        self._kernels = device.load("abundance/contig_depths.cu")
        self._blocks = Backlog(device, room // 2)
        self._bases_at_once = min(room // 2 // BYTES_PER_BASE, MOST_BASES_AT_ONCE)
        self._reads = self._bases = 0

    def prepare(self, reads: Reads, found: Alignments) -> Callable[[], None]:
        """Of untrimmed reads, with their CIGARs. Nothing changes until the result is called."""
        device, kernels = self._device, self._kernels
        counts = device.empty(len(reads), np.uint8)
        kernels.count_blocks(len(reads), found, self._starts, counts)
        first_block = device.offsets(counts)
        blocks = kernels.empty(int(first_block[-1]), "Block")
        kernels.list_blocks(len(reads), found, self._starts, first_block, blocks)
        bases, present = int(device.offsets(reads.length)[-1]), len(reads)
        if reads.marks is not None:
            present -= int(np.count_nonzero(device.download(reads.marks) & ABSENT))

        def commit() -> None:
            self._blocks.add(blocks)
            self._reads += present
            self._bases += bases

        return commit

    def finish(self) -> Floats:
        """A row for each contig: its mean and its variance. Call it once."""
        starts = self._device.download(self._starts)
        places = starts + np.arange(len(starts))
        summaries = np.empty((len(starts) - 1, 2))
        for first, stop in runs_within(places, self._bases_at_once):
            summaries[first:stop] = self._summarize(first, stop, places[first], places[stop])
        self._blocks.clear()
        return summaries

    def _summarize(self, first: int, stop: int, first_place: int, end_place: int) -> Floats:
        device, kernels, places = self._device, self._kernels, end_place - first_place
        device.require(BYTES_PER_BASE * places, "the depths of the longest contig")
        changes = device.zeros(places, np.int32)
        steps = SimpleNamespace(changes=changes, first=first_place, end=end_place)
        for blocks in self._blocks:
            kernels.add_steps(len(blocks) // kernels.sizeof("Block"), blocks, steps)
        edge = min(self._bases // max(self._reads, 1), WIDEST_EDGE)
        summaries = device.empty((stop - first, 2), np.float64)
        kernels.summarize(
            (stop - first) * device.lanes, steps, self._starts, first, edge, summaries
        )
        return device.download(summaries)


def write_depths(
    path: StrPath, host: Device, ids: Strings, lengths: Integers, saved: Mapping[str, Path]
) -> None:
    """MetaBAT's table, from the .npy file of each sample's `ContigDepths.finish()`.

    The ids are written as they are, since a binner looks for them in the FASTA file.
    """
    titles = [title for sample in saved for title in (sample, f"{sample}-var")]
    decimals = [0, *[DECIMALS] * (1 + len(titles))]
    width, step = len(decimals), max(BLOCK_CELLS // len(decimals), 1)
    with atomic(path) as partial, partial.open("wb") as out:
        out.write(tsv_line(["contigName", "contigLen", "totalAvgDepth", *titles]))
        for first in range(0, len(ids), step):
            stop = min(first + step, len(ids))
            cells = np.empty((stop - first, width))
            for number, file in enumerate(saved.values(), 1):
                cells[:, 2 * number : 2 * number + 2] = np.load(file, mmap_mode="r")[first:stop]
            cells[:, 0], cells[:, 1] = lengths[first:stop], cells[:, 2::2].cumsum(axis=1)[:, -1]
            out.write(
                table_lines(host, ids.slice(first, stop), SparseRows.of(cells), decimals).data
            )
