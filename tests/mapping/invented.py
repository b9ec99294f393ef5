"""Alignments written by hand or drawn at random, so that no aligner is needed."""

from dataclasses import dataclass, field

import numpy as np

from geneloom.formats.alignments import Alignments

OPERATIONS = "MIDNSHP=X"
PLACE_COLUMNS = {
    "sequence": np.uint32,
    "position": np.uint32,
    "reverse": bool,
    "span": np.uint16,
    "aligned": np.uint16,
    "columns": np.uint16,
    "edits": np.uint16,
    "score": np.int16,
}


@dataclass
class Place:
    sequence: int
    position: int = 0
    span: int = 100
    aligned: int = 100
    columns: int = 100
    edits: int = 0
    reverse: bool = False
    score: int = 100


@dataclass
class Found:
    places: list = field(default_factory=list)
    mapq: int = 0
    flags: int = 0
    cigar: list = field(default_factory=list)  # (length, one of "=XIDS")
    changed: str = ""


def alignments_of(device, reads):
    def first(name):
        return np.cumsum([0, *(len(getattr(read, name)) for read in reads)], dtype=np.int64)

    places = [place for read in reads for place in read.places]
    arrays = {
        name: np.array([getattr(place, name) for place in places], kind)
        for name, kind in PLACE_COLUMNS.items()
    }
    cigar = [n << 4 | OPERATIONS.index(op) for read in reads for n, op in read.cigar]
    arrays |= {
        "first": first("places"),
        "mapq": np.array([read.mapq for read in reads], np.uint8),
        "flags": np.array([read.flags for read in reads], np.uint8),
        "cigar_first": first("cigar"),
        "cigar": np.array(cigar, np.uint32),
        "changed_first": first("changed"),
        "changed": np.frombuffer("".join(read.changed for read in reads).encode(), np.uint8),
    }
    return Alignments(**{name: device.upload(array) for name, array in arrays.items()})


def letters(rng, count):
    return "".join(rng.choices("ACGT", k=count))


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGTMRWSYKVHDBN", "TGCAKYWSRMBDHVN"))[::-1]
