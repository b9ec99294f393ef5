"""Overlap alignments of similar sequences: either strand, with free gaps at both ends.

Unlike `align_pairs` this is a heuristic, and far faster for long reads. It starts near the first
16 bases that the two share, drops the diagonals that fall far behind, and gives up past one edit
in five bases. Gaps stand as far right as they can.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.kernels import Array, Device
from geneloom.sequence.two_bit import WORD_BASES, TwoBit

Rows = NDArray[Any]  # of OVERLAP

# The struct Overlap of overlap.cuh, and the parts of its Edit that Python reads.
OVERLAP = np.dtype(
    [
        (name, "i4")
        for name in ("edits", "gaps", "start", "end", "read_start", "read_end", "reverse")
    ]
)
IN_HOMOPOLYMER, POSITION_SHIFT = 1 << 4, 5
LONGEST_READ = 32_000  # its positions are kept in 16 bits
SHARE_OF_BUDGET, MOST_SCRATCH_BYTES = 1 / 5, 1 << 32
BLOCK = 64


@dataclass(frozen=True)
class Overlaps:
    """Pairs and their alignments, on the device. overlap.cuh describes the members."""

    reads: TwoBit
    targets: TwoBit
    read: Array
    target: Array
    rows: Array
    scripts: Array
    stride: int

    def download_rows(self, device: Device) -> Rows:
        return device.download(self.rows).view(OVERLAP)


def most_edits(length: int) -> int:
    return length // 5


def align_overlaps(
    device: Device,
    reads: TwoBit,
    targets: TwoBit,
    read: Array,
    target: Array,
    longest: int,
    *,
    scripts: bool = False,
) -> Overlaps:
    """Align `reads[read[i]]` to `targets[target[i]]`, and with `scripts` list the edits.

    All is on the device, and the numbers are int32. A pair whose target is -1 is passed over. None
    of the reads has more than `longest` bases.
    """
    kernels, count = device.load("pairwise/overlap.cu"), len(read)
    if longest > LONGEST_READ:
        raise InputError(f"a read has {longest:,} bases; the limit is {LONGEST_READ:,}")
    stride = most_edits(longest) + 1
    overlaps = Overlaps(
        reads,
        targets,
        read,
        target,
        device.empty(count * OVERLAP.itemsize, np.uint8),
        device.empty((count, stride), np.uint32) if scripts else None,
        stride,
    )
    words, cells = -(-longest // WORD_BASES), 8 * longest + 8192
    each = 8 * words + 2 * cells + stride * kernels.sizeof("Wavefront")
    fitting = min(int(device.budget * SHARE_OF_BUDGET), MOST_SCRATCH_BYTES) // each
    most = device.workers // device.pick(gpu=4, cpu=1)
    workers = max(1, min(most, -(-count // BLOCK) * BLOCK, fitting))
    scratch = SimpleNamespace(
        words=device.empty(workers * words, np.uint64),
        cells=device.empty(workers * cells, np.int16),
        fronts=kernels.empty(workers * stride, "Wavefront"),
        longest=longest,
    )
    kernels.align(count, overlaps, scratch, block=BLOCK, workers=workers)
    return overlaps
