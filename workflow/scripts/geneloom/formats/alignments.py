"""The plain type in which alignments travel from the aligner to counters and writers."""

from dataclasses import dataclass, fields, replace
from typing import Self

from geneloom.kernels import Array, Device

PROPER_PAIR = 1  # both mates lie on one sequence, facing each other at a likely distance
CAPPED = 2  # the read's repeats were too many to try them all


@dataclass(frozen=True)
class Alignments:
    """Where a batch of reads lies; kernels take it as the struct in alignments.cuh.

    Read r has the places `first[r]` to `first[r + 1]`, none if it is unmapped. The first is its
    primary alignment. The others are equally good, after pairing, each on another sequence.
    """

    # For each read.
    first: Array  # int64, one more than there are reads
    mapq: Array  # uint8
    flags: Array  # uint8; PROPER_PAIR and CAPPED

    # For each place.
    sequence: Array  # uint32; its number in the catalogue
    position: Array  # uint32; of the first aligned base, from 0
    reverse: Array  # bool
    span: Array  # uint16; M + D
    aligned: Array  # uint16; M + I
    columns: Array  # uint16; M + I + D
    edits: Array  # uint16; NM
    score: Array  # int16; AS

    # For each read's primary alignment, along the forward strand; None unless asked for.
    cigar_first: Array = None  # int64, one more than there are reads
    cigar: Array = None  # uint32; length << 4 | operation as in BAM, of =, X, I, D and S
    changed_first: Array = None  # int64, one more than there are reads
    changed: Array = None  # uint8; the reference's letters under each X and D, in order

    def __len__(self) -> int:
        return len(self.mapq)

    def download(self, device: Device) -> Self:
        arrays = ((field.name, getattr(self, field.name)) for field in fields(self))
        return replace(self, **{name: device.download(a) for name, a in arrays if a is not None})
