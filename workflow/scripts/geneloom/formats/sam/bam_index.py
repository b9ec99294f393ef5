"""The BAI or CSI index of a BAM file, gathered while its sorted records are written."""

import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from geneloom.files import with_ending
from geneloom.formats.sam import bam_blocks
from geneloom.formats.sam.sorting import Sorted
from geneloom.kernels import Device, Integers
from geneloom.kernels.text import make_texts

WINDOW_BITS, NUMBER_BITS = 14, 17  # as in sorting.cuh
BAI_DEPTH, CSI_DEPTH = 5, 6
LONGEST_FOR_BAI = 2 ** (WINDOW_BITS + 3 * BAI_DEPTH) - 1
NONE = np.uint64(2**64 - 1)
COLUMNS = ("id", "start", "first_crossing", "first_record", "unmapped")  # of Windows in sorting.cu

Words = NDArray[np.uint64]


def index_ending(lengths: Integers) -> str:
    """Of the index of a BAM file on sequences of these lengths."""
    return ".csi" if lengths.max(initial=0) > LONGEST_FOR_BAI else ".bai"


def index_paths(bam: Path) -> list[Path]:
    """Every name under which a reader looks for the index of `bam`."""
    endings = (".bai", ".csi")
    return [*(with_ending(bam, e) for e in endings), *(bam.with_suffix(e) for e in endings)]


class BamIndex:
    """Give it every piece of a file's records, in order."""

    def __init__(self, device: Device, lengths: Integers) -> None:
        self._device, self._sequences = device, len(lengths)
        self._is_csi = index_ending(lengths) == ".csi"
        self._windows: list[Words] = []  # a row for each of COLUMNS
        self._bytes = self._records = 0

    def add(self, piece: Sorted) -> None:
        device, (keys, records) = self._device, piece
        kernels = device.load("formats/sam/sorting.cu")
        marks = device.empty(len(keys), np.uint8)
        kernels.mark_windows(len(keys), keys, marks)
        rows = device.offsets(marks)
        blank = np.zeros((len(COLUMNS), int(rows[-1])), np.uint64)
        blank[COLUMNS.index("first_crossing")] = NONE
        table = device.upload(blank)
        kernels.list_windows(len(keys), keys, records, rows, _named(table))

        self._windows.append(device.download(table))
        windows = _named(self._windows[-1])
        windows.start += self._bytes
        windows.first_crossing[windows.first_crossing != NONE] += self._bytes
        windows.first_record += self._records
        self._bytes += len(records.data)
        self._records += len(keys)

    def text(self, block_starts: Integers) -> bytes:
        """The index's file. `block_starts` says where each block of records starts, then ends."""
        host, windows = self._device.host, self._joined_windows(block_starts)
        first_ids = np.arange(self._sequences + 1, dtype=np.uint64) << NUMBER_BITS
        first_window = windows.id.searchsorted(first_ids)
        layout = SimpleNamespace(
            depth=CSI_DEPTH if self._is_csi else BAI_DEPTH, is_csi=self._is_csi
        )
        kernel = host.load("formats/sam/bam_index.cpp").sequences
        body = make_texts(host, kernel, self._sequences, windows, first_window, layout).data
        head = (
            struct.pack("<4s3i", b"CSI\1", WINDOW_BITS, CSI_DEPTH, 0) if self._is_csi else b"BAI\1"
        )
        unplaced = int(windows.unmapped[first_window[-1] :].sum())
        parts = head, struct.pack("<i", self._sequences), body.data, struct.pack("<Q", unplaced)
        text = b"".join(parts)
        if not self._is_csi:
            return text
        blocks = bam_blocks.compress(host, np.frombuffer(text, np.uint8))
        return blocks.data.tobytes() + bam_blocks.END_OF_FILE

    def _joined_windows(self, block_starts: Integers) -> SimpleNamespace:
        """As bam_index.cpp takes them. A window that several pieces shared becomes one."""

        def virtual_offsets(places: Words) -> Words:
            block, within = np.divmod(places, bam_blocks.BLOCK_BYTES)
            return block_starts[block].astype(np.uint64) << 16 | within

        parts = _named(np.hstack([np.empty((len(COLUMNS), 0), np.uint64), *self._windows]))
        ids, firsts = np.unique(parts.id, return_index=True)
        crossing = np.minimum.reduceat(parts.first_crossing, firsts)
        crossing[crossing != NONE] = virtual_offsets(crossing[crossing != NONE])
        return SimpleNamespace(
            id=ids,
            start=virtual_offsets(np.append(parts.start[firsts], np.uint64(self._bytes))),
            first_crossing=crossing,
            records=np.diff(parts.first_record[firsts], append=np.uint64(self._records)),
            unmapped=np.add.reduceat(parts.unmapped, firsts),
        )


def _named(table: Words) -> SimpleNamespace:
    return SimpleNamespace(**{name: table[row] for row, name in enumerate(COLUMNS)})
