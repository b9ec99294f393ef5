"""Every read, poor ones too, counted on its best end-to-end match in the catalogue.

On a sequence variant, it counts only if the denoising rule explains it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon import tags
from geneloom.amplicon.explained import Variants, keep_explained
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.cluster.matches import Matches
from geneloom.cluster.options import LEAST_EXACT_IDENTITY, MatchOptions
from geneloom.cluster.rule import BILLION, Rule
from geneloom.cluster.searching import search_packed
from geneloom.consensus import match_reads
from geneloom.files import StrPath
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.formats.sample_counts import IDENTITY_BINS, ONE, SampleCounts
from geneloom.kernels import Hardware
from geneloom.progress import progress
from geneloom.sequence.packed import Packed, pack_nucleotides
from geneloom.sequence.two_bit import WORD_BASES, TwoBit
from geneloom.sequence.two_bit_planes import planes_of

GROUP_BASES = 1 << 28  # small samples share a search, until they have this many bases
LEAST_FORGIVEN_RATE, MOST_FORGIVEN_RATE = 0.01, 0.04  # expected errors a base, in a poor sample


def count_samples(
    samples: Sequence[StrPath],
    catalogue: StrPath,
    outs: Sequence[StrPath],
    options: AmpliconOptions,
    hardware: Hardware,
) -> None:
    """Write the SampleCounts of each file of uniques to its path among `outs`."""
    host, sequences = hardware.host, read_sequences([catalogue], hardware.host)
    targets, identity = sequences.letters, options.otu_identity
    known = pack_nucleotides(host, targets, "the catalogue's sequence")
    variants = Variants.of(host, sequences) if options.method == "unoise" else None
    rule = MatchOptions(identity=identity, coverage=1.0)
    paths = iter(outs)
    with progress("counting", len(samples), "samples") as advance:
        for group in _groups(samples):
            short = [sample.uniques.sequences for sample in group if not sample.has_long_reads]
            queries = planes_of(host, TwoBit.join(short))
            matches, start = search_packed(hardware.device, queries, known, rule), 0
            for sample in group:
                if sample.has_long_reads:
                    own = match_reads(hardware.device, sample.uniques.sequences, targets, identity)
                else:
                    rows = slice(start, start := start + len(sample.uniques))
                    own = Matches(**{name: column[rows] for name, column in vars(matches).items()})
                    if sample.is_poor:
                        _match_noisiest(hardware, sample.uniques, own, known, identity)
                    if variants:
                        keep_explained(host, sample.uniques, own, variants, options.unoise_alpha)
                _counts(sample, own, targets.offsets).save(next(paths))
            advance(len(group))


def _match_noisiest(
    hardware: Hardware, reads: Uniques, matches: Matches, catalogue: Packed, identity: float
) -> None:
    """Add to `matches` the reads that reach `identity` once their expected errors are forgiven."""
    errors, lengths = tags.expected_errors(reads.tags), reads.sequences.lengths
    rows = np.flatnonzero((matches.target < 0) & (errors >= LEAST_FORGIVEN_RATE * lengths))
    lowest = max(identity - MOST_FORGIVEN_RATE, LEAST_EXACT_IDENTITY)
    queries = planes_of(hardware.host, reads.sequences.take(hardware.host, rows))
    found = search_packed(hardware.device, queries, catalogue, MatchOptions(identity=lowest))
    allowed = (
        found.aligned.astype(np.int64) * Rule.of(MatchOptions(identity=identity)).slack // BILLION
    )
    near = (found.target >= 0) & (found.edits <= allowed + errors[rows])
    for name, column in vars(matches).items():
        column[rows[near]] = getattr(found, name)[near]


def _groups(paths: Sequence[StrPath]) -> Iterator[list[SampleUniques]]:
    group, bases = [], 0
    for number, path in enumerate(paths, 1):
        group.append(SampleUniques.load(path))
        bases += len(group[-1].uniques.sequences.words) * WORD_BASES
        if bases >= GROUP_BASES or number == len(paths):
            yield group
            group, bases = [], 0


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
