"""Building an index, shard by shard."""

from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.formats.records import Sequences
from geneloom.index.compact import (
    MOST_FOLLOWING,
    SAMPLE_SPACING,
    Index,
    StoredShard,
    rank_blocks,
    text_words,
)
from geneloom.index.packing import PackedLetters
from geneloom.index.shard import Text
from geneloom.index.suffixes import SuffixSorter
from geneloom.index.workspace import LONGEST_TEXT, Storage, capacity_within
from geneloom.kernels import Device
from geneloom.kernels.runs import runs_within
from geneloom.kernels.transfer import download_large, upload_large
from geneloom.progress import progress

MOST_SEQUENCES = 2**24  # in a shard
KEY_BASES = 16


def build_index(device: Device, sequences: Sequences, shard_bases: int | None = None) -> Index:
    """Index `sequences` in shards of up to `shard_bases`; a longer sequence is a shard alone.

    By default the shards are as large as the device's budget allows.
    """
    letters = sequences.letters
    catalogue = Index(sequences.ids, letters.offsets, ())
    packed = PackedLetters(device.host, len(letters.data))
    packed.append(letters.data)
    return with_shards(device, catalogue, packed, shard_bases)


def with_shards(
    device: Device, catalogue: Index, letters: PackedLetters, shard_bases: int | None
) -> Index:
    """`catalogue` with its shards built from `letters`."""
    check_shard_bases(shard_bases)
    offsets, longest = catalogue.offsets, int(catalogue.lengths.max(initial=0))
    if longest > LONGEST_TEXT:
        name = catalogue.ids[int(catalogue.lengths.argmax())].decode(errors="replace")
        raise InputError(
            f"sequence {name} has {longest:,} bases, and an index takes up to {LONGEST_TEXT:,} in "
            "one sequence. Cut it into parts."
        )
    limit = min(shard_bases or LONGEST_TEXT, capacity_within(device.budget))
    cuts = [
        (first, stop, int(offsets[first]), int(offsets[stop]))
        for first, stop in _cuts(offsets, limit)
    ]
    storage = Storage(device, max((end - begin for _, _, begin, end in cuts), default=0))
    shards = []
    with progress("indexing", int(offsets[-1]), "bases") as advance:
        for first, stop, begin, end in cuts:
            shard = _build_shard(storage, letters, begin, end - begin)
            shards.append(replace(shard, first_sequence=first, sequences=stop - first))
            advance(end - begin)
    return replace(catalogue, shards=tuple(shards))


def check_shard_bases(shard_bases: int | None) -> None:
    if shard_bases is not None and shard_bases < 1:
        raise InputError(f"a shard must have room for at least 1 base, not {shard_bases}")


def _cuts(offsets: NDArray[np.int64], limit: int) -> Iterator[tuple[int, int]]:
    for first, stop in runs_within(offsets, limit):
        for start in range(first, stop, MOST_SEQUENCES):
            yield start, min(start + MOST_SEQUENCES, stop)


def _build_shard(storage: Storage, letters: PackedLetters, start: int, length: int) -> StoredShard:
    device, arena = storage.device, storage.arena()
    kernels = device.load("index/build.cu")
    words, blocks = text_words(length), rank_blocks(length)
    following = min(letters.length - start - length, MOST_FOLLOWING)
    packed = letters.cut(start, length + following, words)
    planes = upload_large(device, packed.planes, arena.take(2 * words, np.uint32))
    bwt = arena.take(4 * blocks, np.uint32)
    samples, primary = arena.take(length // SAMPLE_SPACING + 1, np.uint32), arena.take(1, np.uint32)
    sorter = SuffixSorter(device, arena, length)

    text = Text(planes, None, None, None, length, following, 0, 0)  # N's stand-ins are sorted
    kernels.make_keys(-(-length // 16), text, sorter.ranks)
    order = sorter.sort(KEY_BASES)
    sampling = SimpleNamespace(rows=samples, primary=primary, spacing=SAMPLE_SPACING)
    kernels.last_column(blocks * 2 * device.lanes, text, order, bwt, sampling)
    return StoredShard(
        first_sequence=0,
        sequences=0,
        length=length,
        following=following,
        primary=int(primary[0]),
        planes=packed.planes,
        n_mask=np.empty(0, np.uint32) if packed.n_mask is None else packed.n_mask,
        bwt=download_large(device, bwt).view(np.uint64),
        samples=download_large(device, samples),
    )
