"""The first reads of a lane settle how all its reads are treated.

Each step tries the treatment so far on those reads, and changes what the result calls for. An
option that is given is never changed. No other lane or sample has a say.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon import tags
from geneloom.amplicon.fragments import COMPLETE, KEPT, TURNED, cut_primers
from geneloom.amplicon.indels import have_many_indels
from geneloom.amplicon.merge import MOST_MERGED_DIFFERENCES, merge
from geneloom.amplicon.options import NO_PRIMERS, SHORTEST_AMPLICON, AmpliconOptions
from geneloom.amplicon.orient import are_related
from geneloom.amplicon.primer_search import NOISY_ERROR_RATE, choose_primers
from geneloom.amplicon.starts import first_words
from geneloom.amplicon.treatment import BY_SEQUENCE, FORWARD_READS_ONLY, Treatment
from geneloom.amplicon.unknown_primers import degenerate_start
from geneloom.formats.records import Reads
from geneloom.kernels import Device, Integers
from geneloom.kernels.cpu import Cpu
from geneloom.sequence.two_bit import WORD_BASES, TwoBit

SURVEYED_FRAGMENTS = 1000
LEAST_LONG = 700  # bases in the median read
# Nanopore also reads short amplicons: longer than Illumina's reads, of many lengths, and noisy.
LONGEST_ILLUMINA, LEAST_NOISY_ERROR_RATE = 310, 0.005
MOST_NOISY_LENGTH_SHARE = 0.6  # of reads with many indels, that have the commonest length
LEAST_FAILED_SHARE = 1 / 3  # of the reads, with an unknown base or a few
LEAST_MARKER_READS = 5  # that show what the marker is like
LEAST_PRIMER_GAIN = 0.05  # of the reads
LEAST_ORIENTED_SHARE = 0.1  # of the reads, in each orientation of a mixed lane
LEAST_STRAY_SHARE = 0.005
LEAST_REVERSE_READS = 16  # fewer of a mixed lane may all be reverse by chance
LEAST_UNMERGED_SHARE = 0.01  # of the pairs, for their orientation to be looked into
MIN_LENGTHS = 50, 100  # primer dimers are shorter than the first
LENGTH_STEP = 10  # lanes of one run should be cut alike
MOST_RAGGED_SHARE = 0.2  # of the reads: those that may end elsewhere than their equals, or too soon
MOST_UNCUT_ERRORS = 3  # expected in the median read, which leaves one in twenty right
# A lane is poor if under half of its reads pass. Its limit of expected errors is then doubled
# until two thirds do; but past a rate at which no read is right, only until a tenth do.
LEAST_PASSING_SHARE, WANTED_PASSING_SHARE, FEWEST_PASSING_SHARE = 1 / 2, 2 / 3, 1 / 10
MOST_USEFUL_ERROR_RATE, CLEAN_SHARE = 0.04, 3 / 4


def survey(device: Device, reads: Reads, options: AmpliconOptions) -> Treatment:
    """`reads` are a lane's first, without adapters; any past SURVEYED_FRAGMENTS are ignored."""
    return _Survey(device, reads.slice(0, SURVEYED_FRAGMENTS << reads.paired), options).settle()


def as_given(options: AmpliconOptions, *, paired: bool) -> Treatment:
    """The usual treatment, with the options that are given."""
    given: dict[str, Any] = {
        "truncate": options.truncate,
        "min_length": options.min_amplicon_length,
        "max_expected_errors": options.max_expected_errors,
        "max_differences": options.max_differences,
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    return replace(Treatment(paired=paired), **chosen)


@dataclass(frozen=True)
class _Trial:
    """What a treatment makes of the reads, on the host. Entries are of the sequences left."""

    sequences: TwoBit
    tags: Integers
    flags: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.tags)

    @property
    def unmerged(self) -> NDArray[np.bool_]:
        return tags.has(self.tags, tags.UNMERGED)

    @property
    def passing(self) -> NDArray[np.bool_]:
        return ~tags.has(self.tags, tags.POOR)


class _Survey:
    def __init__(self, device: Device, reads: Reads, options: AmpliconOptions) -> None:
        self._device, self._reads, self._options = device, reads, options
        self._trials: dict[Treatment, _Trial] = {}

    def settle(self) -> Treatment:
        options, usual = self._options, as_given(self._options, paired=self._reads.paired)
        # Reads that are short, or have an N, are tried too, until their limits are settled.
        treatment = replace(usual, min_length=SHORTEST_AMPLICON, max_n=tags.MOST_UNKNOWN)
        treatment = self._platform(treatment)
        primers = choose_primers(self._device, self._reads, options, is_long=treatment.is_long)
        treatment = self._rare_primers(replace(treatment, primers=primers))
        if not len(self._try(treatment)):
            return replace(treatment, min_length=usual.min_length, max_n=0)
        max_n = self._max_n(treatment)
        # Where nearly all pass, the trial so far serves the other steps as well as a new one.
        if self._try(treatment).passing.mean() < CLEAN_SHARE:
            treatment = replace(treatment, max_n=max_n)
        if not treatment.is_long:
            treatment = self._unknown_primers(self._noisy_primers(treatment))
            treatment = self._ragged_ends(self._overlap(treatment))
            treatment = self._quality(self._poor_ends(treatment))
        return replace(self._lengths(self._orientation(treatment)), max_n=max_n)

    def _try(self, treatment: Treatment) -> _Trial:
        if treatment not in self._trials:
            self._trials[treatment] = _try(self._device, self._reads, self._options, treatment)
        return self._trials[treatment]

    def _platform(self, treatment: Treatment) -> Treatment:
        if treatment.paired:
            return treatment
        lengths = self._device.download(self._reads.length)
        lengths = lengths[lengths > 0]
        median = np.median(lengths) if len(lengths) else 0
        is_long = median >= LEAST_LONG
        commonest = np.bincount(lengths).max(initial=0) / max(len(lengths), 1)
        if (
            not is_long
            and commonest < MOST_NOISY_LENGTH_SHARE
            and len(trial := self._try(treatment))
        ):
            error_rate = np.median(tags.expected_errors(trial.tags) / trial.sequences.lengths)
            is_long = median > LONGEST_ILLUMINA and commonest < 1 / 4
            is_long &= error_rate >= LEAST_NOISY_ERROR_RATE
            is_long = is_long or have_many_indels(_one_thread(), trial.sequences)
        if not is_long:
            return treatment
        most_errors = self._options.max_expected_errors
        return replace(treatment, is_long=True, max_expected_errors=most_errors)

    def _rare_primers(self, treatment: Treatment) -> Treatment:
        """If few reads have the given primers, the rest had them cut off or are junk. Junk is not
        related to the few."""
        primers = treatment.primers
        if primers.required or primers.origin != "given" or self._options.keep_without_primers:
            return treatment
        strict = replace(treatment, primers=replace(primers, required=True))
        few, everything = self._try(strict).sequences, self._try(treatment).sequences
        if len(few) < LEAST_MARKER_READS:
            return treatment
        related = are_related(_one_thread(), everything, few).sum()
        return strict if related < 2 * len(few) else treatment

    def _noisy_primers(self, treatment: Treatment) -> Treatment:
        """Allow a primer more edits, if errors hide it in many reads."""
        primers, kept = treatment.primers, len(self._try(treatment))
        gain = LEAST_PRIMER_GAIN * (len(self._reads) >> treatment.paired)
        is_free = self._options.primer_error_rate is None and primers.required and primers.reach
        if not is_free or kept + gain > len(self._reads) >> treatment.paired:
            return treatment
        lenient = replace(treatment, primers=replace(primers, error_rate=NOISY_ERROR_RATE))
        return lenient if len(self._try(lenient)) >= kept + gain else treatment

    def _unknown_primers(self, treatment: Treatment) -> Treatment:
        primers, trial = treatment.primers, self._try(treatment)
        if self._options.primers == NO_PRIMERS or (primers.forward and primers.reverse):
            return treatment
        forward = reverse = 0
        if not primers.forward:
            forward = degenerate_start(trial.sequences)
        # The end of a single read has errors as common as a primer's variants.
        if treatment.paired and not primers.reverse and not self._options.truncate:
            merged = np.flatnonzero(~trial.unmerged)
            turned = trial.sequences.take(_one_thread(), merged, np.ones(len(merged), bool))
            reverse = degenerate_start(turned)
        if not (forward or reverse):
            return treatment
        origin = "given, found" if "given" in primers.origin else "found"
        clipped = replace(primers, forward_clip=forward, reverse_clip=reverse, origin=origin)
        return replace(treatment, primers=clipped)

    def _overlap(self, treatment: Treatment) -> Treatment:
        trial = self._try(treatment)
        return replace(treatment, mates_overlap=bool(2 * trial.unmerged.sum() <= len(trial)))

    def _ragged_ends(self, treatment: Treatment) -> Treatment:
        """Reads that were each trimmed at their own place are cut alike, so that they are equal."""
        if treatment.truncate:
            return treatment
        trial = self._try(treatment)
        open_ended = np.flatnonzero(self._open_ended(treatment, trial))
        if not len(open_ended):
            return treatment
        sequences = trial.sequences.take(_one_thread(), open_ended)
        reached = int(np.quantile(sequences.lengths, MOST_RAGGED_SHARE, method="lower"))
        turned = (trial.flags[open_ended] & TURNED != 0) & (not treatment.paired)
        as_read = sequences.take(_one_thread(), np.arange(len(sequences)), turned)
        if _ragged_share(as_read, reached) <= MOST_RAGGED_SHARE:
            return treatment
        return replace(treatment, truncate=max(_stepped(reached), SHORTEST_AMPLICON))

    def _poor_ends(self, treatment: Treatment) -> Treatment:
        """Reads that stop short of the amplicon's end anyway may lose up to half, if their ends
        are so poor that few are right. Reads of many lengths may be whole, and are left alone."""

        def are_poor(tried: Treatment) -> bool:
            trial = self._try(tried)
            errors = tags.expected_errors(trial.tags[self._open_ended(tried, trial)])
            return bool(len(errors) and np.median(errors) > MOST_UNCUT_ERRORS)

        trial = self._try(treatment)
        lengths = trial.sequences.lengths[self._open_ended(treatment, trial)]
        if self._options.truncate or 10 * len(lengths) < len(trial) or not are_poor(treatment):
            return treatment
        if not treatment.paired and 2 * (lengths == lengths.max()).sum() < len(lengths):
            return treatment
        length = int(np.median(lengths))
        cuts = range(_stepped(length - 1), max(length // 2, MIN_LENGTHS[1]), -LENGTH_STEP)
        shorter = (replace(treatment, truncate=cut) for cut in cuts)
        return next((tried for tried in shorter if not are_poor(tried)), treatment)

    def _quality(self, treatment: Treatment) -> Treatment:
        trial = self._try(treatment)
        if trial.passing.sum() >= LEAST_PASSING_SHARE * len(trial):
            return treatment
        if self._options.max_differences is None:
            treatment = replace(treatment, max_differences=MOST_MERGED_DIFFERENCES)
        if self._options.max_expected_errors is not None:
            return treatment
        trial = self._try(replace(treatment, max_expected_errors=None))
        errors = tags.expected_errors(trial.tags[trial.passing])
        if not len(errors):
            return treatment
        least, wanted = np.quantile(errors, [FEWEST_PASSING_SHARE, WANTED_PASSING_SHARE])
        limit, useful = 1, MOST_USEFUL_ERROR_RATE * np.median(trial.sequences.lengths)
        while limit < least or (limit < wanted and 2 * limit <= useful):
            limit *= 2
        return replace(treatment, max_expected_errors=limit)

    def _orientation(self, treatment: Treatment) -> Treatment:
        trial = self._try(treatment)
        if not len(trial):
            return treatment
        if not (treatment.primers.forward or treatment.primers.reverse):
            return self._orientation_without_primers(treatment)
        turned = (trial.flags & TURNED != 0).mean()
        meet = treatment.paired or treatment.is_long or (trial.flags & COMPLETE != 0).mean() > 0.9
        # Where the two ends do not meet, even a few reads of the other would be features.
        if turned < (LEAST_ORIENTED_SHARE if meet else LEAST_STRAY_SHARE):
            return replace(treatment, orientation="forward")
        if turned > 1 - LEAST_ORIENTED_SHARE and (meet or len(trial) >= LEAST_REVERSE_READS):
            return replace(treatment, orientation="reverse")
        # Otherwise the reads from the reverse primer may be a marker of their own.
        are_redundant = not meet and treatment.primers.are_of_one_marker
        return replace(treatment, orientation=FORWARD_READS_ONLY if are_redundant else "mixed")

    def _orientation_without_primers(self, treatment: Treatment) -> Treatment:
        """Pairs that do not merge must all give the read of the same end. If they come both ways
        round, far more of those reads start alike once the mates are put in a fixed order."""

        def equal_pairs(trial: _Trial) -> int:
            starts = first_words(trial.sequences)[trial.unmerged]
            counts = np.unique(starts, return_counts=True)[1]
            return int((counts * (counts - 1)).sum()) // 2

        trial, ordered = self._try(treatment), replace(treatment, orientation=BY_SEQUENCE)
        if (trial.unmerged & trial.passing).sum() < LEAST_UNMERGED_SHARE * len(trial):
            return treatment
        return (
            ordered if 4 * equal_pairs(self._try(ordered)) > 5 * equal_pairs(trial) else treatment
        )

    def _max_n(self, treatment: Treatment) -> int:
        """After a failed cycle, many reads have an N or a worthless call at one place."""
        incomplete = tags.has(self._try(treatment).tags, tags.UNKNOWN_BASES)
        has_failed = incomplete.mean() > LEAST_FAILED_SHARE and not treatment.is_long
        return tags.MOST_UNKNOWN if has_failed else 0

    def _lengths(self, treatment: Treatment) -> Treatment:
        trial, options = self._try(treatment), self._options
        lengths = trial.sequences.lengths
        median = int(np.median(lengths)) if len(lengths) else 0
        # Where both ends are known, a short sequence is a short amplicon and no broken read.
        are_whole = treatment.paired or 2 * self._open_ended(treatment, trial).sum() < len(trial)
        usual = int(
            np.clip(0 if are_whole and not treatment.is_long else median // 4, *MIN_LENGTHS)
        )
        if not are_whole and median:  # the reads themselves may be shorter
            usual = min(usual, median)
        usual = min(usual, options.truncate or usual, options.max_amplicon_length)
        least = options.min_amplicon_length or usual
        return replace(treatment, median_length=median, min_length=least)

    @staticmethod
    def _open_ended(treatment: Treatment, trial: _Trial) -> NDArray[np.bool_]:
        """The sequences that are not known to reach the amplicon's far end."""
        return trial.unmerged if treatment.paired else trial.flags & COMPLETE == 0


def _try(device: Device, reads: Reads, options: AmpliconOptions, treatment: Treatment) -> _Trial:
    fragments = cut_primers(device, reads, treatment, options)
    merged = merge(device, fragments, treatment, options)
    words, lengths = map(device.download, (merged.sequences.words, merged.sequences.lengths))
    flags, left = device.download(fragments.flags) & ~KEPT, lengths > 0
    return _Trial(TwoBit.of(words, lengths[left]), device.download(merged.tags)[left], flags[left])


@cache
def _one_thread() -> Device:
    """Starting more takes longer than a thousand reads do."""
    return Cpu(1)


def _stepped(length: int) -> int:
    return length // LENGTH_STEP * LENGTH_STEP


def _ragged_share(sequences: TwoBit, length: int) -> float:
    """Of the pairs of reads that agree in their first `length` bases, about the share that end at
    different places. Amplicons of many lengths differ in their bases too, and so give 0."""
    long_enough = sequences.lengths >= length
    starts, lengths = sequences.starts[:-1][long_enough], sequences.lengths[long_enough]
    heads = sequences.words[starts + np.arange(max(length // WORD_BASES, 1))[:, None]]
    order = np.lexsort(heads)
    same = (heads[:, order[1:]] == heads[:, order[:-1]]).all(axis=0)
    unequal = np.diff(lengths[order])[same] != 0
    return float(unequal.mean()) if len(unequal) >= 10 else 0
