"""Building an index."""

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.records import Sequences
from geneloom.index.stored import (
    MOST_FOLLOWING,
    SAMPLE_SPACING,
    Index,
    StoredShard,
    rank_blocks,
    text_words,
)
from geneloom.kernels import Device


def build_index(device: Device, sequences: Sequences, shard_bases: int | None = None) -> Index:
    """Index `sequences` in shards of up to `shard_bases`; a longer sequence is a shard alone."""
    offsets, data = sequences.letters.offsets, sequences.letters.data
    table = np.full(256, 4, np.uint8)
    table[list(b"ACGTUacgtu")] = [0, 1, 2, 3, 3] * 2
    codes = table[data]
    is_n = codes == 4
    codes[is_n] = np.flatnonzero(is_n).astype(np.uint32) ** 3 * 2654435761 >> 30
    shards, first = [], 0
    while first < len(sequences):
        limit = offsets[first] + (shard_bases or 2**30)
        stop = max(int(np.searchsorted(offsets, limit, "right")) - 1, first + 1)
        begin, end = int(offsets[first]), int(offsets[stop])
        text, length = codes[begin : end + MOST_FOLLOWING], end - begin
        rows = _rows(text[:length])
        bwt = np.zeros(length + 1, np.uint8)
        bwt[rows[1:]] = text[:length]
        words, blocks = text_words(length), rank_blocks(length)
        shard = StoredShard(
            first,
            stop - first,
            length,
            len(text) - length,
            int(rows[0]),
            np.stack([_plane(text & bit, words) for bit in (1, 2)], 1).ravel(),
            _plane(is_n[begin:end], words)[: words * int(is_n[begin:end].any())],
            np.stack([_plane(bwt & bit, 2 * blocks).view(np.uint64) for bit in (1, 2)], 1).ravel(),
            rows[::-SAMPLE_SPACING].astype(np.uint32),
        )
        shards.append(shard)
        first = stop
    return Index(sequences.ids, offsets, tuple(shards))


def _plane(bits: NDArray[np.uint8], words: int) -> NDArray[np.uint32]:
    return np.packbits(np.pad(bits, (0, 32 * words - len(bits))), bitorder="little").view(np.uint32)


def _rows(text: NDArray[np.uint8]) -> NDArray[np.int64]:
    from pydivsufsort import divsufsort

    rows = np.zeros(len(text) + 1, np.int64)
    if len(text):
        rows[divsufsort(text.copy())] = np.arange(1, len(text) + 1)
    return rows
