"""Every read, poor ones too, counted on its best end-to-end match in the catalogue.

On a sequence variant, it counts only if the denoising rule explains it.
"""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon import tags
from geneloom.amplicon.explained import Variants, keep_explained
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.amplicon.unknown_bases import known_stretches
from geneloom.cluster.matches import Matches
from geneloom.cluster.options import LEAST_EXACT_IDENTITY, MatchOptions
from geneloom.cluster.rule import BILLION, Rule
from geneloom.cluster.searching import search_packed
from geneloom.consensus import match_reads
from geneloom.files import StrPath
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.formats.sample_counts import IDENTITY_BINS, ONE, SampleCounts
from geneloom.kernels import Device, Hardware
from geneloom.kernels.cpu import Cpu
from geneloom.kernels.runs import runs_within
from geneloom.progress import progress
from geneloom.sequence.packed import Packed, pack_nucleotides
from geneloom.sequence.two_bit import TwoBit
from geneloom.sequence.two_bit_planes import planes_of

GROUP_BYTES = 48 << 20  # of the files of uniques that share a search
MOST_WORKERS, HOST_BYTES_PER_WORKER = 8, 8 * GROUP_BYTES
GPU_BYTES_PER_SEARCH = 4 << 30  # the least, for searches to run at once
LEAST_FORGIVEN_RATE, MOST_FORGIVEN_RATE = 0.01, 0.04  # expected errors a base, in a poor sample
MOST_UNKNOWN_ERROR_RATE = 0.015  # with more failed cycles, a whole read would match nothing


def count_samples(
    samples: Sequence[StrPath],
    catalogue: StrPath,
    outs: Sequence[StrPath],
    options: AmpliconOptions,
    hardware: Hardware,
) -> None:
    """Write the SampleCounts of each file of uniques to its path among `outs`."""
    host, sizes = hardware.host, np.array([Path(path).stat().st_size for path in samples], np.int64)
    groups = [slice(*run) for run in runs_within(host.offsets(sizes), GROUP_BYTES)]
    fitting = host.budget // 2 // HOST_BYTES_PER_WORKER
    workers = max(1, min(MOST_WORKERS, host.threads, len(groups), fitting))
    counter = _Counter(hardware, catalogue, options, workers)
    with (
        ThreadPoolExecutor(workers) as pool,
        progress("counting", len(samples), "samples") as advance,
    ):
        paths, results = ([files[group] for group in groups] for files in (samples, outs))
        for done in pool.map(counter.count, paths, results):
            advance(done)


class _Counter:
    """Counts groups of samples, on `workers` threads at once."""

    def __init__(
        self, hardware: Hardware, catalogue: StrPath, options: AmpliconOptions, workers: int
    ) -> None:
        self._hardware, self._options, self._workers = hardware, options, workers
        self._host = host = Cpu(hardware.host.threads // workers)
        sequences = read_sequences([catalogue], hardware.host)
        self._letters, self._rule = sequences.letters, MatchOptions(identity=options.otu_identity)
        self._packed = pack_nucleotides(host, self._letters, "the catalogue's sequence")
        self._variants = Variants.of(host, sequences) if options.method == "unoise" else None
        self._searching = threading.Lock()

    def count(self, paths: Sequence[StrPath], outs: Sequence[StrPath]) -> int:
        """Returns the number of samples."""
        host, samples = self._host, [self._load(path) for path in paths]
        short = [sample.uniques.sequences for sample in samples if not sample.has_long_reads]
        queries = planes_of(host, TwoBit.join(short))
        with self._share_of_device() as device:
            found = list(self._match(device, samples, queries))
        denoiser = device if device.is_gpu else host  # on the CPU, the workers share its threads
        for sample, matches, out in zip(samples, found, outs, strict=True):
            if self._variants and not sample.has_long_reads:
                alpha = self._options.unoise_alpha
                keep_explained(denoiser, sample.uniques, matches, self._variants, alpha)
            _counts(sample, matches, self._letters.offsets).save(out)
        return len(samples)

    def _load(self, path: StrPath) -> SampleUniques:
        sample = SampleUniques.load(path)
        known = known_stretches(self._host, sample.uniques, MOST_UNKNOWN_ERROR_RATE)
        return replace(sample, uniques=known)

    @contextmanager
    def _share_of_device(self) -> Iterator[Device]:
        """The workers search at once on a large GPU, and otherwise take turns."""
        device = self._hardware.device
        is_large = device.is_gpu and device.budget >= self._workers * GPU_BYTES_PER_SEARCH
        if is_large and self._workers > 1:
            share = copy(device)
            share.budget //= self._workers
            with device.stream():
                yield share
            device.release()  # no other stream could reuse this one's memory
        else:
            with self._searching:
                yield device

    def _match(
        self, device: Device, samples: Sequence[SampleUniques], queries: Packed
    ) -> Iterator[Matches]:
        """`queries` are the sequences of the samples that have short reads."""
        matches, start = search_packed(device, queries, self._packed, self._rule), 0
        for sample in samples:
            reads = sample.uniques
            if sample.has_long_reads:
                own = match_reads(device, reads.sequences, self._letters, self._rule.identity)
            else:
                rows = slice(start, start := start + len(reads))
                own = Matches(**{name: column[rows] for name, column in vars(matches).items()})
                if sample.is_poor:
                    self._match_noisiest(device, reads, own)
            yield own

    def _match_noisiest(self, device: Device, reads: Uniques, matches: Matches) -> None:
        """Add the reads that reach the identity once their expected errors are forgiven."""
        errors, lengths = tags.expected_errors(reads.tags), reads.sequences.lengths
        rows = np.flatnonzero((matches.target < 0) & (errors >= LEAST_FORGIVEN_RATE * lengths))
        lowest = max(self._rule.identity - MOST_FORGIVEN_RATE, LEAST_EXACT_IDENTITY)
        queries = planes_of(self._host, reads.sequences.take(self._host, rows))
        found = search_packed(device, queries, self._packed, MatchOptions(identity=lowest))
        allowed = found.aligned.astype(np.int64) * Rule.of(self._rule).slack // BILLION
        near = (found.target >= 0) & (found.edits <= allowed + errors[rows])
        for name, column in vars(matches).items():
            column[rows[near]] = getattr(found, name)[near]


def _counts(sample: SampleUniques, matches: Matches, offsets: NDArray[np.int64]) -> SampleCounts:
    """`offsets` are those of the catalogue's sequences, laid end to end."""
    found = matches.target >= 0
    targets, sizes = matches.target[found], sample.uniques.sizes[found]
    aligned = matches.aligned[found].astype(np.int64)
    counts, bases, covered = np.zeros((3, len(offsets) - 1), np.int64)
    identities = np.zeros(IDENTITY_BINS, np.int64)
    np.add.at(counts, targets, sizes * ONE)
    np.add.at(bases, targets, sizes * aligned * ONE)
    starts = np.minimum(
        offsets[targets] + matches.place[found].clip(0), offsets[targets + 1] - aligned
    )
    order = np.argsort(starts)
    reached = np.maximum.accumulate((starts + aligned)[order])
    np.add.at(covered, targets[order], np.minimum(np.diff(reached, prepend=0), aligned[order]))
    np.add.at(identities, 100 * (aligned - matches.edits[found]) // aligned, sizes)
    fate = {**sample.fate, "counted": int(sizes.sum())}
    return SampleCounts.from_dense(
        counts, bases, covered, sample=sample.sample, fate=fate, identities=identities
    )
