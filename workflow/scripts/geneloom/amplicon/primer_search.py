"""Which primers the first reads of a lane have: of those that are given, or of the known ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon.fragments import both_strands
from geneloom.amplicon.options import NO_PRIMERS, AmpliconOptions, reverse_complement
from geneloom.amplicon.treatment import ROLES, Primers
from geneloom.formats.oligos import known_primers
from geneloom.formats.records import Reads
from geneloom.kernels import Device
from geneloom.reads.options import LONGEST_PATTERN

SEARCHED_FRAGMENTS = 400
SCREENED_FRAGMENTS = 64  # if none of these has a known primer, the rest are not searched
ERROR_RATE, NOISY_ERROR_RATE = 0.1, 0.2
# Bases at a read's end that may hold a primer, with its barcode and pad; Nanopore's adapter too.
REACH, LONG_REACH = 112, 150
BINDING_BASES = 15  # a given primer's last bases, which no overhang is part of
# Shares of the reads. With fewer than LEAST_GIVEN, the reads were delivered without that primer.
LEAST_GIVEN, LEAST_FOUND, LEAST_IN_POOL = 0.1, 0.1, 0.01
LEAST_FAR = 0.05  # only short amplicons bring a single read to the far primer
LEAST_REQUIRED = 0.85  # of found primers, for the reads that lack them to be dropped
WHOLE_SHARE = 0.97  # of the reads with those last bases; if fewer have it all, it has an overhang
LONGEST_SPACER = 7

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Hits:
    """Where some primers are. Arrays are by fragment, its two ends, and primer."""

    offsets: NDArray[np.int32]  # bases between the primer and the read's end
    edits: NDArray[np.int32]  # -1 where it is not found

    def __getitem__(self, primer: int) -> "Hits":
        return Hits(self.offsets[..., primer], self.edits[..., primer])

    @property
    def found(self) -> Flags:
        return self.edits >= 0

    @property
    def share(self) -> float:
        """Of the fragments, for the hits of one primer."""
        return float(self.found.any(axis=1).mean())

    def median(self, values: NDArray[np.int32]) -> float:
        return float(np.median(values[self.found])) if self.found.any() else np.inf


@dataclass(frozen=True)
class Located:
    """A primer as the reads have it, and at which ends of which fragments."""

    sequence: str
    found: Flags
    is_deep: bool = False  # it lies beyond the reach, inside a longer amplicon


def choose_primers(
    device: Device, reads: Reads, options: AmpliconOptions, *, is_long: bool
) -> Primers:
    """For each role: the given primers if the reads have them, or else any known ones they have."""
    if options.primers == NO_PRIMERS:
        return Primers(origin="none")
    search = _Search(device, reads, is_long, max(options.primer_error_rate or 0, ERROR_RATE))
    if not search.fragments:
        return Primers()
    given = search.given(options.primers)
    present = [search.share(pool) >= search.least(pool, LEAST_GIVEN) for pool in given]
    known = [[], []] if all(present) else search.known()
    pools, is_given = [], []
    for own, other, is_present in zip(given, known, present, strict=True):
        # Rare ones still count beside another marker's, or where no pair must have them.
        is_rare = search.share(own) >= LEAST_IN_POOL and (bool(other) or not any(present))
        is_far = bool(own) and not reads.paired and not other and any(present)
        is_given.append(is_present or is_rare or is_far)
        pools.append(own if is_given[-1] else other)
    found = [pool for pool, is_own in zip(pools, is_given, strict=True) if pool and not is_own]
    if any(is_given) and any(known) and not found and not any(present):
        required = True  # the other reads are another marker's
    elif reads.paired or is_long:
        required = any(present) or bool(found)
        required &= all(search.share(pool) >= LEAST_REQUIRED for pool in found)
    else:
        starting = search.share([*pools[0], *pools[1]], ends=1)
        required = starting >= (LEAST_GIVEN if any(present) else LEAST_REQUIRED)
    anywhere = any(primer.is_deep for pool in pools for primer in pool)
    error_rate = NOISY_ERROR_RATE if is_long and not anywhere else ERROR_RATE
    return Primers(
        forward=tuple(primer.sequence for primer in pools[0]),
        reverse=tuple(primer.sequence for primer in pools[1]),
        origin=", ".join(["given"] * any(is_given) + ["found"] * bool(found)),
        absent=tuple(
            r for r, own, ok in zip(ROLES, given, is_given, strict=True) if own and not ok
        ),
        required=required and not options.keep_without_primers,
        error_rate=error_rate if options.primer_error_rate is None else options.primer_error_rate,
        reach=0 if anywhere else search.reach,
    )


class _Search:
    def __init__(self, device: Device, reads: Reads, is_long: bool, error_rate: float) -> None:
        self._device, self._is_long, self._error_rate = device, is_long, error_rate
        self._reads = reads.slice(0, SEARCHED_FRAGMENTS << reads.paired)
        lengths = device.download(self._reads.length)[:: 1 + reads.paired]
        self._kept, self._lengths = lengths > 0, lengths[lengths > 0]
        self.fragments = len(self._lengths)
        self.reach = LONG_REACH if is_long else REACH

    def share(self, pool: Sequence[Located], ends: int = 2) -> float:
        """Of the fragments, those that have any of `pool` at one of their first `ends`."""
        found = [primer.found[:, :ends] for primer in pool]
        return float(np.any(found, axis=(0, 2)).mean()) if pool else 0

    def least(self, pool: Sequence[Located], usual: float) -> float:
        """The share that `pool` needs, which is less if single reads only end in it."""
        is_far = not self._reads.paired and self.share(pool, ends=1) < self.share(pool) / 4
        return LEAST_FAR if is_far else usual

    def given(self, words: Sequence[str]) -> list[list[Located]]:
        """The forward pool and the reverse one. The first word is forward and the last reverse;
        a word between them is forward unless the reads have it together with the first."""
        pools = [
            [self._as_in_reads(primer, is_first=not at) for primer in word.split(",")]
            for at, word in enumerate(words)
        ]
        if len(pools) < 2:
            return [*pools, [], []][:2]
        forward, reverse = [*pools[0]], [*pools[-1]]
        listed = {known.sequence: known.is_forward for known in known_primers()}
        for primer in (primer for pool in pools[1:-1] for primer in pool):
            with_first, with_last = (_together(primer, pools[end]) for end in (0, -1))
            is_forward = listed.get(primer.sequence, True)
            if with_first != with_last:
                is_forward = with_last > with_first
            (forward if is_forward else reverse).append(primer)
        return [forward, reverse]

    def known(self) -> list[list[Located]]:
        """The forward pool and the reverse one, among the known primers."""
        primers = known_primers()
        sequences = [primer.sequence for primer in primers]
        if not self._locate(sequences, self.reach, SCREENED_FRAGMENTS).found.any():
            return [[], []]
        nested = [at for at, primer in enumerate(primers) if primer.gene_before]
        sites = [primers[at].gene_before + primers[at].sequence for at in nested]
        hits = self._locate(sequences + sites, self.reach)
        counts = hits.found.sum(axis=(0, 1))
        for site, at in enumerate(nested, len(primers)):
            if 2 * counts[site] >= counts[at]:
                counts[at] = 0
        pools = []
        for is_forward in (True, False):
            candidates = {
                primer.sequence: self._without_inner_sites(hits[at])
                for at, primer in enumerate(primers)
                if counts[at] and primer.is_forward == is_forward
            }
            pool = _fewest_that_explain(candidates)
            pools.append(pool if self.share(pool) >= self.least(pool, LEAST_FOUND) else [])
        return pools

    def _as_in_reads(self, typed: str, *, is_first: bool) -> Located:
        """A given primer on the strand on which it starts reads, and without its overhang."""
        strands = [strand[-LONGEST_PATTERN:] for strand in (typed, reverse_complement(typed))]
        hits = self._locate([*strands, *(strand[-BINDING_BASES:] for strand in strands)], 0)
        straight, turned = hits[2], hits[3]
        if is_first and not self._reads.paired:  # its site may lie near a read's end by chance
            turned = Hits(turned.offsets[:, :1], turned.edits[:, :1])
        offset = straight.median(straight.offsets) if 2 * straight.share > turned.share else np.inf
        is_turned = turned.share >= LEAST_IN_POOL and turned.median(turned.offsets) < min(
            offset, self.reach
        )
        primer, whole, binding = strands[is_turned], hits[int(is_turned)], hits[2 + is_turned]
        edits = binding.median(binding.edits)
        if binding.share >= LEAST_IN_POOL and whole.share < WHOLE_SHARE * binding.share:
            endings = [primer[-size:] for size in range(len(primer), BINDING_BASES - 1, -1)]
            hits = self._locate(endings, 0)
            primer, whole = next(
                (ending, hits[at])
                for at, ending in enumerate(endings)
                if _matches_as_well(hits[at], binding.share, edits)
            )
        ends = whole.offsets[whole.found] + len(primer)
        return Located(primer, whole.found, bool(10 * (ends > self.reach).sum() > len(ends)))

    def _without_inner_sites(self, hits: Hits) -> Hits:
        """A short single read may end anywhere, also just after the site of some other primer.
        Its own far primer ends it, or lies a constant way before where its adapter was cut."""
        if self._reads.paired or self._is_long or not hits.found[:, 1].any():
            return hits
        far, offsets = hits.found[:, 1], hits.offsets[:, 1]
        plausible = far & ((offsets == 0) | (self._lengths < self._lengths.max()))
        plausible &= abs(offsets - np.median(offsets[far])) <= LONGEST_SPACER / 2 + 1
        if 4 * plausible.sum() >= 3 * far.sum():
            return hits
        return Hits(hits.offsets, np.where([True, False], hits.edits, -1))

    def _locate(self, primers: Sequence[str], reach: int, most: int = SEARCHED_FRAGMENTS) -> Hits:
        kept = self._kept & (np.cumsum(self._kept) <= most)
        kept = kept[: np.flatnonzero(kept)[-1] + 1]
        device, shape = self._device, (len(kept), 2, len(primers))
        patterns = both_strands(device, tuple(primers), self._error_rate)
        found = device.empty((2, *shape), np.int32)
        locate = device.load("amplicon/primers.cu").locate
        locate(found[0].size, self._reads, patterns, reach, found[0], found[1])
        return Hits(*device.download(found)[:, kept])


def _matches_as_well(hits: Hits, share: float, edits: float) -> bool:
    return 2 * hits.share >= share and hits.median(hits.edits) <= edits


def _together(primer: Located, pool: Sequence[Located]) -> int:
    """The fragments that have `primer` at one end, and one of `pool` at the other."""
    return sum(int((primer.found & other.found[:, ::-1]).sum()) for other in pool)


def _fewest_that_explain(candidates: dict[str, Hits]) -> list[Located]:
    """Primers overlap, as 805R and 806R do. Of those that most reads have, take the one with the
    fewest edits, then the outermost; then add any that the remaining reads have without an edit."""
    pool: list[Located] = []
    left = dict(candidates)
    while shares := {primer: hits.share for primer, hits in left.items() if hits.found.any()}:
        best = min(
            (primer for primer, share in shares.items() if 2 * share >= max(shares.values())),
            key=lambda p: (left[p].median(left[p].edits), left[p].median(left[p].offsets)),
        )
        if pool and (shares[best] < LEAST_IN_POOL or left[best].found.sum() < 2):
            break
        pool.append(Located(best, candidates[best].found))
        lacking = ~pool[-1].found.any(axis=1, keepdims=True)
        left = {
            primer: Hits(hits.offsets, np.where(lacking & (hits.edits == 0), 0, -1))
            for primer, hits in left.items()
        }
    return pool
