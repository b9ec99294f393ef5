"""Every read, poor ones too, counted on its best end-to-end match in the catalogue.

On a sequence variant, it counts only if the denoising rule explains it.
"""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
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
from geneloom.formats.fastx.ahead import ReadAhead
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.formats.sample_counts import IDENTITY_BINS, ONE, SampleCounts
from geneloom.kernels import Device, Hardware, Integers
from geneloom.kernels.cpu import Cpu
from geneloom.kernels.runs import runs_within
from geneloom.progress import progress
from geneloom.sequence.packed import Packed, pack_nucleotides
from geneloom.sequence.two_bit import TwoBit
from geneloom.sequence.two_bit_planes import planes_of

GROUP_BYTES = 96 << 20  # of the files of uniques that share a search
AHEAD_BYTES = 512 << 20  # of groups that are read while a GPU opens or searches
# Workers on small samples would only contend for the interpreter.
MOST_WORKERS, BYTES_PER_WORKER = 8, 512 << 10  # of the mean file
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
    useful = min(int(sizes.sum()) // BYTES_PER_WORKER // max(len(samples), 1), len(samples))
    workers = max(1, min(host.threads, MOST_WORKERS, useful))
    ahead = min(AHEAD_BYTES, host.budget // 8)
    with (
        ThreadPoolExecutor(workers) as pool,
        closing(ReadAhead(_groups(host, samples, sizes, pool), ahead)) as groups,
        progress("counting", len(samples), "samples") as advance,
    ):
        counter, paths = _Counter(hardware, catalogue, options), iter(outs)
        share = Cpu(host.threads // workers)
        writing: list[Future[None]] = []
        for group in groups:
            found = list(counter.match(group))
            for written in writing:  # the last group's, which went on beside this one's search
                written.result()
            writing = [pool.submit(counter.save, share, *each, next(paths)) for each in found]
            advance(len(found))
        for written in writing:
            written.result()


@dataclass(frozen=True)
class _Group:
    """Samples that share a search. `queries` are the sequences of those that have short reads."""

    samples: list[SampleUniques]
    queries: Packed

    @property
    def nbytes(self) -> int:
        words = (sample.uniques.sequences.words for sample in self.samples)
        return sum(array.nbytes for array in (*words, self.queries.planes))


def _groups(
    host: Device, paths: Sequence[StrPath], sizes: Integers, pool: ThreadPoolExecutor
) -> Generator[_Group, None, None]:
    for start, stop in runs_within(host.offsets(sizes), GROUP_BYTES):
        samples = list(pool.map(partial(_load, host), paths[start:stop]))
        short = [sample.uniques.sequences for sample in samples if not sample.has_long_reads]
        yield _Group(samples, planes_of(host, TwoBit.join(short)))


def _load(host: Device, path: StrPath) -> SampleUniques:
    sample = SampleUniques.load(path)
    return replace(sample, uniques=known_stretches(host, sample.uniques, MOST_UNKNOWN_ERROR_RATE))


class _Counter:
    def __init__(self, hardware: Hardware, catalogue: StrPath, options: AmpliconOptions) -> None:
        self._hardware, self._host, self._options = hardware, hardware.host, options
        sequences = read_sequences([catalogue], self._host)
        self._letters, self._rule = sequences.letters, MatchOptions(identity=options.otu_identity)
        self._packed = pack_nucleotides(self._host, self._letters, "the catalogue's sequence")
        self._variants = Variants.of(self._host, sequences) if options.method == "unoise" else None

    def match(self, group: _Group) -> Iterator[tuple[SampleUniques, Matches]]:
        device, start = self._hardware.device, 0
        matches = search_packed(device, group.queries, self._packed, self._rule)
        for sample in group.samples:
            reads = sample.uniques
            if sample.has_long_reads:
                own = match_reads(device, reads.sequences, self._letters, self._rule.identity)
            else:
                rows = slice(start, start := start + len(reads))
                own = Matches(**{name: column[rows] for name, column in vars(matches).items()})
                if sample.is_poor:
                    self._match_noisiest(reads, own)
            yield sample, own

    def save(self, host: Device, sample: SampleUniques, matches: Matches, out: StrPath) -> None:
        if self._variants and not sample.has_long_reads:
            alpha = self._options.unoise_alpha
            keep_explained(host, sample.uniques, matches, self._variants, alpha)
        _counts(sample, matches, self._letters.offsets).save(out)

    def _match_noisiest(self, reads: Uniques, matches: Matches) -> None:
        """Add the reads that reach the identity once their expected errors are forgiven."""
        errors, lengths = tags.expected_errors(reads.tags), reads.sequences.lengths
        rows = np.flatnonzero((matches.target < 0) & (errors >= LEAST_FORGIVEN_RATE * lengths))
        lowest = max(self._rule.identity - MOST_FORGIVEN_RATE, LEAST_EXACT_IDENTITY)
        queries = planes_of(self._host, reads.sequences.take(self._host, rows))
        device = self._hardware.device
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
