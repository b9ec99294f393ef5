"""From reads to what lies between their primers."""

from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace

import numpy as np

from geneloom.amplicon.options import AmpliconOptions, reverse_complement
from geneloom.amplicon.treatment import BY_SEQUENCE, FORWARD_READS_ONLY, Treatment
from geneloom.formats.records import Reads
from geneloom.kernels import Array, Device
from geneloom.reads.patterns import Patterns

# A fragment's flags: it is not dropped; its first read is from the reverse primer; it is a single
# read that reaches the far primer.
KEPT, TURNED, COMPLETE = 1, 2, 4


@dataclass(frozen=True)
class Fragments:
    """Places in `text`, as in Reads: 2i is fragment i's read from the forward primer, and 2i + 1
    that from the reverse primer. A single read leaves one of them empty, a dropped one both."""

    text: Array
    bases_start: Array
    quality_start: Array
    length: Array
    flags: Array  # int32, one for each fragment
    paired: bool

    def __len__(self) -> int:
        return len(self.flags)


def cut_primers(
    device: Device, reads: Reads, treatment: Treatment, options: AmpliconOptions
) -> Fragments:
    """A fragment for each pair or single read."""
    count, chosen = len(reads) >> reads.paired, treatment.primers
    starts, qualities, lengths = device.empty((3, 2 * count), np.uint32)
    flags = device.empty(count, np.int32)
    fragments = Fragments(reads.text, starts, qualities, lengths, flags, reads.paired)
    primers = SimpleNamespace(
        **vars(chosen),
        patterns=both_strands(device, chosen.forward + chosen.reverse, chosen.error_rate),
        forward_count=len(chosen.forward),
        either_suffices=treatment.is_long,
        turn_by_sequence=treatment.orientation == BY_SEQUENCE,
        drop_turned=treatment.orientation == FORWARD_READS_ONLY,
    )
    cuts = SimpleNamespace(
        single=treatment.truncate, fq1=options.truncate_fq1 or 0, fq2=options.truncate_fq2 or 0
    )
    device.load("amplicon/primers.cu").trim(count, reads, primers, cuts, fragments, flags)
    return fragments


@lru_cache(maxsize=32)
def both_strands(device: Device, primers: tuple[str, ...], error_rate: float) -> Patterns:
    """Patterns 2p and 2p + 1 are primer p and its reverse complement."""
    strands = [strand for primer in primers for strand in (primer, reverse_complement(primer))]
    return Patterns.of(device, strands, error_rate)
