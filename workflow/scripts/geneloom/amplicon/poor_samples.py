"""In a very poor sample so few reads are right that an organism may have no two equal ones. The
consensus of its reads then stands in for them."""

from collections.abc import Sequence

import numpy as np

from geneloom.amplicon import tags
from geneloom.amplicon.orient import orient
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.amplicon.unknown_bases import with_unknown_bases
from geneloom.consensus import find_consensuses, match_reads
from geneloom.files import StrPath
from geneloom.kernels import Device

MOST_RIGHT_SHARE = 0.1  # of the reads that pass the filter, as their expected errors predict
MOST_READS = 20_000  # in all
LEAST_READS = 8  # of a consensus
KNOWN_IDENTITY = 0.97  # a consensus so close to a sequence is no other organism


def add_missed_organisms(
    device: Device, uniques: Uniques, samples: Sequence[StrPath], least_size: int
) -> Uniques:
    """`uniques` are the study's, by falling size, and so is the result. `samples` are poor."""
    host = device.host
    parts = [_noisy_reads(host, path, MOST_READS // len(samples)) for path in samples]
    if not len(reads := Uniques.join(parts)):
        return uniques
    sequences, sizes = find_consensuses(device, [(reads.sequences, reads.sizes)])
    is_new = sizes >= max(least_size, LEAST_READS)
    if len(uniques) and is_new.any():
        known = with_unknown_bases(host, uniques)
        is_new &= match_reads(device, sequences, known, KNOWN_IDENTITY).target < 0
    if not is_new.any():
        return uniques
    # The others' sizes are of exact copies alone, and chimeras are told by comparing sizes.
    copies = np.maximum(sizes * _right_share(reads), least_size).astype(np.int64)
    added = Uniques.untagged(sequences, copies).take(host, np.flatnonzero(is_new))
    joined = Uniques.join([uniques, added])
    return orient(device, joined.take(host, np.argsort(-joined.sizes, kind="stable")))


def _noisy_reads(host: Device, sample: StrPath, most: int) -> Uniques:
    """The first whole reads that pass the filter; or none, if enough of those are right."""
    reads = SampleUniques.load(sample).uniques
    unusable = tags.POOR | tags.UNMERGED | tags.UNKNOWN_BASES
    reads = reads.take(host, np.flatnonzero(~tags.has(reads.tags, unusable))[:most])
    return reads if len(reads) and _right_share(reads) < MOST_RIGHT_SHARE else Uniques.join([])


def _right_share(reads: Uniques) -> float:
    """A tag's expected errors are rounded up, which adds a half."""
    errors = (tags.expected_errors(reads.tags) - 0.5).clip(0)
    return float(np.average(np.exp(-errors), weights=reads.sizes))
