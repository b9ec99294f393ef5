"""Merging mates with posterior qualities, and filtering by expected errors, N and length."""

from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace

import numpy as np

from geneloom.amplicon.fragments import Fragments
from geneloom.amplicon.options import LONGEST_AMPLICON, AmpliconOptions
from geneloom.amplicon.tags import SHORTENED
from geneloom.amplicon.treatment import Treatment
from geneloom.errors import InputError
from geneloom.kernels import Array, Device
from geneloom.sequence.two_bit import TwoBit

LONGEST_MATE = 1024
QUALITIES = 94
LEAST_SCORE_BITS = 16  # or twice that where most mates do not overlap, as chance then gives more
MOST_MERGED_DIFFERENCES = 40  # pairs merge with up to so many, though they fail the filter
UNKNOWN_QUALITY = 3  # where a cycle failed, such a call is taken for an N too
MOST_REVERSE_ERROR_RATE = 0.04  # above it, mates may fail to merge although they overlap
# Sums are of integers. Errors count in a decimal unit, so that ten bases of Q10 make exactly one.
ONE_BIT, ONE_ERROR = 1 << 10, 10**12


@dataclass(frozen=True)
class Merged:
    """On the device, with an entry for each fragment."""

    sequences: TwoBit  # empty if dropped, or outside the limits of length
    tags: Array  # int64, as tags.py describes
    inserts: Array  # int32, the length before any limit; 0 if the mates do not merge


def merge(
    device: Device, fragments: Fragments, treatment: Treatment, options: AmpliconOptions
) -> Merged:
    """A pair that does not merge gives its forward read. Reads that fail the filter are kept,
    and tagged as poor."""
    count, rules = len(fragments), _rules(device, treatment, options)
    kernels = device.load("amplicon/merge.cu", LONGEST_MATE=LONGEST_MATE)
    inserts, lengths, sizes = device.empty((3, count), np.int32)
    differences = device.empty(count, np.int32) if fragments.paired else None
    if fragments.paired:
        overlong = device.zeros(1, np.int32)
        kernels.find_inserts(count, fragments, rules, inserts, differences, overlong)
        if longest := int(overlong[0]):
            raise InputError(
                f"a paired read has {longest:,} bases, and mates of up to {LONGEST_MATE:,} can "
                "be merged. Give long reads as single-end."
            )
    kernels.measure(count, fragments, fragments.paired, rules, inserts, lengths, sizes)
    starts = device.offsets(sizes)
    words, tags = device.empty(int(starts[-1]), np.uint64), device.empty(count, np.int64)
    kernels.merge_and_filter(
        count, fragments, inserts, differences, rules, lengths, starts, words, tags
    )
    return Merged(TwoBit(words, starts, lengths), tags, inserts)


def _rules(device: Device, treatment: Treatment, options: AmpliconOptions) -> SimpleNamespace:
    """The struct Rules of merge.cu."""
    scores, errors = _tables_on(device)
    most_errors = treatment.max_expected_errors
    reverse_error_rate = MOST_REVERSE_ERROR_RATE if treatment.mates_overlap else -1
    is_shortened = bool(treatment.truncate and not options.truncate and not treatment.paired)
    return SimpleNamespace(
        scores=scores,
        errors=errors,
        least_overlap=options.min_overlap,
        most_merged_differences=max(MOST_MERGED_DIFFERENCES, treatment.max_differences),
        least_score=LEAST_SCORE_BITS * ONE_BIT * (1 if treatment.mates_overlap else 2),
        truncate=options.truncate or 0,
        unmerged_length=treatment.truncate,
        shortest=treatment.min_length,
        longest=options.max_amplicon_length,
        unknown_quality=UNKNOWN_QUALITY if treatment.max_n else 0,
        one_error=ONE_ERROR,
        lane_tag=SHORTENED * is_shortened,
        most_differences=treatment.max_differences,
        most_unknown=treatment.max_n,
        most_errors=round((LONGEST_AMPLICON if most_errors is None else most_errors) * ONE_ERROR),
        most_reverse_errors=round(reverse_error_rate * ONE_ERROR),
    )


@lru_cache(maxsize=2)
def _tables_on(device: Device) -> tuple[Array, Array]:
    scores, errors = _quality_tables()
    return device.upload(scores), device.upload(errors)


def _quality_tables() -> tuple[Array, Array]:
    """By (whether two calls differ, one's quality, the other's): the log-odds that they are of
    the same base, and the chance that the better one is wrong if they are."""
    wrong = np.minimum(10 ** (-np.arange(QUALITIES) / 10), 0.75)
    low, high = np.minimum.outer(wrong, wrong), np.maximum.outer(wrong, wrong)
    differ = low + high - 4 * low * high / 3
    scores = np.log2([(1 - differ) / 0.25, differ / 0.75])
    errors = np.array([low * high / 3 / (1 - differ), low * (1 - high / 3) / differ])
    return np.rint(scores * ONE_BIT).astype(np.int32), np.rint(errors * ONE_ERROR).astype(np.int64)
