"""Classification by bootstraps over shared k-mers, after SINTAX. docs/taxonomy.md has the rule."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from geneloom.kernels import Array, Device, Integers, Strings
from geneloom.kernels.launch import Kernels
from geneloom.kernels.runs import runs_within
from geneloom.progress import progress
from geneloom.taxonomy.lineages import NO_LINEAGE, RANKS, Lineage, depth_of, down_to
from geneloom.taxonomy.reference import Reference

BOOTSTRAPS = 100
# SINTAX draws 32. On gold, 40 names more genera rightly with no more wrong ones than vsearch;
# 48 names more of both (benchmarks/taxonomy.py).
DRAWS = 40
KMERS = 256 * 257 // 2
REFERENCE_BITS = (1 << 32) - 1  # of a bid
# Even a random sequence has a nearest reference. Among 400,000 16S genes, 300 random ones shared
# at most 7 12-mers with theirs; 250 bases from a phylum that the reference lacks share about 40.
LONG_KMER, LEAST_SHARED = 12, 12
LINE_WORDS = 8  # a row is whole cache lines
# Words in a row. The CPU keeps a query's rows in its L2 cache, over whose sets an odd number of
# lines spreads them. The GPU's pages only need to make a bootstrap's draws worth their cost.
CPU_WIDTH, GPU_WIDTH = 15 * LINE_WORDS, 128 * LINE_WORDS
MOST_BATCH_BYTES = 1 << 28


@dataclass(frozen=True)
class Assignment:
    lineage: Lineage
    confidence: float  # of its last rank; 0 for no lineage


def classify(
    device: Device, queries: Strings, reference: Reference, min_confidence: float
) -> Iterator[Assignment]:
    """Each query's lineage, down to the last rank with `min_confidence`. All is on the host."""
    least = math.ceil(round(min_confidence * BOOTSTRAPS, 6))
    sizes = 2 * queries.lengths + 8 * BOOTSTRAPS + 20
    room = min(device.budget // 4, MOST_BATCH_BYTES)
    for start, stop in runs_within(device.host.offsets(sizes), room):
        batch = queries.slice(start, stop)
        bids = bootstrap_bids(device, batch, reference.letters)
        related = _related(device.host, batch, reference.letters, bids)
        lineages, votes = _votes(reference, bids & REFERENCE_BITS)
        taxa = _taxon_numbers(lineages)
        followed = np.empty(len(batch), np.int64)
        support = np.zeros((len(batch), len(RANKS)), np.int32)
        _host_kernels(device.host).follow_votes(
            len(batch), votes, BOOTSTRAPS, taxa, len(RANKS), least, followed, support
        )
        depths = np.count_nonzero(support, axis=1) * related
        for row, depth, counts in zip(followed, depths.tolist(), support.tolist(), strict=True):
            lineage = down_to(lineages[row], depth)
            agreed = 0 if lineage == NO_LINEAGE else counts[depth_of(lineage) - 1]
            yield Assignment(lineage, agreed / BOOTSTRAPS)


def bootstrap_bids(device: Device, letters: Strings, references: Strings) -> Integers:
    """The winning bid (see sintax.cu) of each bootstrap of each query."""
    count = len(letters)
    found = SimpleNamespace(
        kmers=np.empty(len(letters.data), np.uint16),
        offsets=letters.offsets,
        counts=np.empty(count, np.int32),
        seeds=np.empty(count, np.uint64),
    )
    _host_kernels(device.host).list_kmers(count, letters, found)
    queries = SimpleNamespace(**{name: device.upload(x) for name, x in vars(found).items()})
    bids = device.zeros(count * BOOTSTRAPS, np.int64)
    kernels = device.load("taxonomy/sintax.cu", BOOTSTRAPS=BOOTSTRAPS, DRAWS=DRAWS)
    group = 1 if device.is_gpu else 64 * LINE_WORDS
    with progress("classifying", len(references), "references") as advance:
        for first, stop in _pages(device, references):
            width = -(-(stop - first) // (64 * LINE_WORDS)) * LINE_WORDS
            page = SimpleNamespace(bits=_aligned(device, KMERS * width), width=width, first=first)
            own, groups = references.slice(first, stop).upload(device), -(-(stop - first) // group)
            kernels.mark_kmers(groups * device.lanes, own, len(own), group, page)
            kernels.bootstrap(len(bids) * device.lanes, queries, page, bids)
            advance(len(own))
            del page, own
    return device.download(bids).reshape(count, BOOTSTRAPS)


def _pages(device: Device, references: Strings) -> Iterator[tuple[int, int]]:
    """Runs of references whose bits take half the budget at most, and their letters a quarter."""
    line_bytes = 8 * LINE_WORDS * KMERS
    longest = int(references.lengths.max())
    device.require(max(2 * line_bytes, 4 * longest), "classifying")
    width = device.budget // 2 // line_bytes * LINE_WORDS
    step = 64 * min(width, GPU_WIDTH if device.is_gpu else CPU_WIDTH)
    for first, stop in runs_within(references.offsets, device.budget // 4):
        yield from ((start, min(start + step, stop)) for start in range(first, stop, step))


def _aligned(device: Device, count: int) -> Array:
    """Zero words that start on a cache line."""
    words = device.zeros(count + LINE_WORDS, np.uint64)
    return words[-device.address(words) // 8 % LINE_WORDS :][:count]


def _related(host: Device, letters: Strings, references: Strings, bids: Integers) -> Array:
    """Whether each query is more like the winner of its best bootstrap than chance would have."""
    shared = np.empty(len(letters), np.int32)
    scratch = np.zeros(host.threads * 4**LONG_KMER // 8, np.uint8)
    partners = bids.max(axis=1) & REFERENCE_BITS
    _host_kernels(host).count_shared(len(letters), letters, references, partners, scratch, shared)
    return (shared >= LEAST_SHARED) & bids.all(axis=1)


def _votes(reference: Reference, winners: Integers) -> tuple[list[Lineage], Integers]:
    """The winners' lineages, sorted so that those of a taxon stand together, and each query's
    votes as rising places among them."""
    numbers = reference.of_sequence[winners]
    voted = np.flatnonzero(np.bincount(numbers.ravel())).tolist()
    lineages = {number: reference.lineage(number) for number in voted}
    voted.sort(key=lambda number: "\0".join(lineages[number]))  # faster than sorting tuples
    places = np.empty(numbers.max() + 1, np.int64)
    places[voted] = np.arange(len(voted))
    return [lineages[number] for number in voted], np.sort(places[numbers], axis=1)


def _taxon_numbers(lineages: list[Lineage]) -> Array:
    """For each of the sorted lineages, its taxon's number at each rank, or -1 below its end."""
    names = np.array(lineages, object)
    new = np.logical_or.accumulate(names != np.roll(names, 1, axis=0), axis=1)
    named = np.logical_or.accumulate(names[:, ::-1] != "", axis=1)[:, ::-1]
    return np.where(named, np.cumsum(new, axis=0), -1).astype(np.int32, order="C")


def _host_kernels(host: Device) -> Kernels:
    return host.load("taxonomy/queries.cpp", LONG_KMER=LONG_KMER)
