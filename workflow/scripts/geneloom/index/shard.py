"""A shard on the device, ready to be searched."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from geneloom.index.compact import SAMPLE_SPACING, Index, StoredShard, rank_blocks
from geneloom.kernels import Array, Device
from geneloom.kernels.transfer import upload_large

HINT_SHIFT = 8
LARGEST_K = 15
WRITTEN_AT_ONCE = 1 << 20
SUPERBLOCK_SHIFT = 15  # as in fm.cuh


class Layout(NamedTuple):
    """How an index trades speed for memory. Results are the same in each."""

    thinning: int = 0  # each step halves the k-mer table and the samples of the suffix array
    lean: bool = False  # LEAN in fm.cuh
    paged: bool = False  # a GPU leaves text and samples on the host; the CPU, its tables in files


class ShardBytes(NamedTuple):
    ranks: int
    rest: int
    opening: int  # more, for a moment


@dataclass(frozen=True)
class Text:
    """Kernels take it as the struct in text.cuh."""

    planes: Array
    n_mask: Array | None
    starts: Array
    hints: Array
    length: int
    following: int
    sequences: int
    first_sequence: int


@dataclass(frozen=True)
class LeanRanks:
    """Kernels take it as the struct in fm.cuh."""

    bwt: Array = None
    counts: Array = None
    sums: Array = None
    superblocks: int = 0


@dataclass(frozen=True)
class FmIndex:
    """One shard. Kernels take it as the struct in fm.cuh."""

    text: Text
    blocks: Array | None
    lean: LeanRanks
    kmer_rows: Array
    positions: Array
    end_low: int
    end_high: int
    primary: int
    tail: int
    k: int
    sample_shift: int


def table_k(length: int, layout: Layout) -> int:
    """The largest k with at most 2 k-mers for each sampled row, or fewer where memory is short."""
    rows = length >> layout.thinning + (layout.thinning >= 3) + 2 * layout.paged
    return min(max(rows.bit_length() // 2, 1), LARGEST_K)


def shard_bytes(device: Device, stored: StoredShard, layout: Layout) -> ShardBytes:
    """The CPU uses the stored arrays where they are."""
    length, blocks, copies = stored.length, rank_blocks(stored.length), device.pick(gpu=1, cpu=0)
    text, samples = copies * (stored.planes.nbytes + stored.n_mask.nbytes), stored.samples.nbytes
    starts = 4 * (stored.sequences + (length >> HINT_SHIFT))
    kmers, positions = 4 * 4 ** table_k(length, layout), 4 * (length >> layout.thinning)
    lean = copies * stored.bwt.nbytes + 4 * blocks + 40 * (length >> SUPERBLOCK_SHIFT)
    if layout.paged:
        return ShardBytes(copies * lean, starts + copies * kmers, copies * (samples + positions))
    rest = text + starts + kmers + positions
    if layout.lean:
        return ShardBytes(lean, rest, copies * samples)
    return ShardBytes(32 * blocks, rest, max(copies * samples, lean - kmers - positions))


def open_shard(device: Device, index: Index, stored: StoredShard, layout: Layout) -> FmIndex:
    """Upload a shard and work out its tables."""
    kernels = device.load("index/shard.cu", LEAN=int(layout.lean))
    k = table_k(stored.length, layout)
    empty = _in_a_file if layout.paged and not device.is_gpu else device.empty
    lean = lean_ranks(device, upload_large(device, stored.bwt), stored.length, empty)
    blocks = None
    if not layout.lean:
        lean, blocks = LeanRanks(), _rank_blocks(device, lean)
    bring = device.mapped if layout.paged else partial(upload_large, device)
    shard = FmIndex(
        text=_text(device, index, stored, bring),
        blocks=blocks,
        lean=lean,
        kmer_rows=empty(4**k + 1, np.uint32),
        positions=empty((stored.length >> layout.thinning) + 1, np.uint32),
        end_low=_about_the_end(stored, 0),
        end_high=_about_the_end(stored, 1),
        primary=stored.primary,
        tail=_tail(stored),
        k=k,
        sample_shift=layout.thinning,
    )
    kmers, walks = device.pick(gpu=(1, 1), cpu=(256, 32))  # in an item, as in shard.cu
    for known in range(k):
        kernels.lengthen_kmers(-(-(4**known) // kmers), shard, 4**known, shard.kmer_rows)
    samples = upload_large(device, stored.samples)
    items = -(-len(samples) // walks)
    kernels.fill_positions(items, shard, samples, SAMPLE_SPACING, shard.positions)
    device.synchronize()
    if layout.paged:
        return replace(shard, positions=device.mapped(device.download(shard.positions)))
    return shard


def _text(device: Device, index: Index, stored: StoredShard, bring: Callable[..., Array]) -> Text:
    offsets = index.offsets[stored.first_sequence :][: stored.sequences + 1]
    text = Text(
        planes=bring(stored.planes),
        n_mask=bring(stored.n_mask) if len(stored.n_mask) else None,
        starts=device.upload((offsets - offsets[0]).astype(np.uint32)),
        hints=device.empty((stored.length >> HINT_SHIFT) + 2, np.uint32),
        length=stored.length,
        following=stored.following,
        sequences=stored.sequences,
        first_sequence=stored.first_sequence,
    )
    device.load("index/shard.cu").fill_hints(len(text.hints), text, text.hints)
    return text


def lean_ranks(device: Device, bwt: Array, length: int, empty: Callable[..., Array]) -> LeanRanks:
    rows = length + 1
    superblocks = (rows >> SUPERBLOCK_SHIFT) + 1
    counts = empty(rows // 128 + 1, np.uint64)
    totals = device.empty(4 * superblocks, np.uint16)
    device.load("index/shard.cu").count_bases(superblocks * device.lanes, bwt, rows, counts, totals)
    return LeanRanks(bwt, counts.view(np.uint16), device.offsets(totals), superblocks)


def _rank_blocks(device: Device, lean: LeanRanks) -> Array:
    kernels, count = device.load("index/shard.cu"), len(lean.bwt) // 2
    spare, size = kernels.empty(count + 1, "RankBlock"), kernels.sizeof("RankBlock")
    blocks = spare[-device.address(spare) % size :][: size * count]  # NumPy aligns to 16 bytes only
    kernels.fill_blocks(count, lean, blocks)
    return blocks


def _in_a_file(count: int, dtype: DTypeLike) -> Array:
    with tempfile.TemporaryFile() as file:
        # Written, not sparse, so that a full disk is an error here and no crash later.
        for left in range(count * np.dtype(dtype).itemsize, 0, -WRITTEN_AT_ONCE):
            file.write(bytes(min(left, WRITTEN_AT_ONCE)))
        file.flush()
        return np.memmap(file, dtype, "r+")


def _about_the_end(stored: StoredShard, plane: int) -> int:
    word, bit = divmod(max(stored.length - 32, 0), 32)
    words = stored.planes[2 * word + plane :: 2][:3]
    return (int.from_bytes(words.tobytes(), "little") >> bit) % 2**64


def _tail(stored: StoredShard) -> int:
    seed = 0
    for position in range(max(stored.length - 16, 0), stored.length):
        word, bit = divmod(position, 32)
        low, high = stored.planes[2 * word : 2 * word + 2].tolist()
        seed = seed << 2 | (high >> bit & 1) << 1 | low >> bit & 1
    return seed
