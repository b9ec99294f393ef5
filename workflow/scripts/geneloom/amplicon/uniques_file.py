"""One sample's reads, dereplicated, as a file: a NumPy archive, which has checksums.

Version 1 has only the reads that passed the filter, with no tags and no treatments.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile, ZipFile

import numpy as np

from geneloom.amplicon import tags
from geneloom.amplicon.treatment import Treatment, write_treatments
from geneloom.amplicon.uniques import Uniques
from geneloom.files import StrPath, atomic
from geneloom.formats.container import Container
from geneloom.formats.npz import read_array, write_arrays
from geneloom.kernels import Device
from geneloom.sequence.two_bit import TwoBit

SIGNATURE = "geneloom uniques"
FORMAT = Container(b"PK", 2, "a file of dereplicated reads", "Delete it and run again.")
FAULTS = BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError


@dataclass(frozen=True)
class SampleUniques:
    sample: str
    uniques: Uniques
    fate: dict[str, int]  # reads left after each step, in order; a pair is one read
    treatments: tuple[Treatment, ...] = ()  # one for each lane

    @property
    def has_long_reads(self) -> bool:
        return any(lane.is_long for lane in self.treatments)

    @property
    def is_poor(self) -> bool:
        return any(lane.is_poor for lane in self.treatments)

    def save(self, path: StrPath) -> None:
        about = {"format": SIGNATURE, "version": FORMAT.version, "sample": self.sample}
        about |= {"fate": self.fate, "treatments": list(map(asdict, self.treatments))}
        with atomic(path) as partial, partial.open("wb") as file:
            write_arrays(
                file,
                about=np.frombuffer(json.dumps(about).encode(), np.uint8),
                words=self.uniques.sequences.words,
                lengths=self.uniques.sequences.lengths,
                sizes=self.uniques.sizes,
                tags=self.uniques.tags,
            )

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with _opened(path) as (about, archive):
            packed = TwoBit.of(read_array(archive, "words"), read_array(archive, "lengths"))
            sizes = read_array(archive, "sizes")
            if packed.starts[-1] != len(packed.words):
                raise ValueError
            own_tags = read_array(archive, "tags") if about["version"] > 1 else np.zeros_like(sizes)
            uniques = Uniques(packed, sizes, own_tags)
            return cls(about["sample"], uniques, about["fate"], _treatments(about))


def treatments_in(path: StrPath) -> tuple[str, tuple[Treatment, ...]]:
    """The name and the treatments of a stored sample, without reading its sequences."""
    with _opened(path) as (about, _):
        return about["sample"], _treatments(about)


def commonest_in(host: Device, path: StrPath, count: int) -> Uniques:
    """So many of a stored sample's sequences: those that pass the filter first, by falling size."""
    uniques = SampleUniques.load(path).uniques
    order = np.lexsort((-uniques.sizes, tags.has(uniques.tags, tags.POOR)))
    return uniques.take(host, order[:count])


def list_treatments(samples: Sequence[StrPath], out: StrPath) -> None:
    """Write the table of treatments for these files of uniques."""
    write_treatments(out, map(treatments_in, samples))


def _treatments(about: dict[str, Any]) -> tuple[Treatment, ...]:
    return tuple(map(Treatment.from_json, about.get("treatments", ())))


@contextmanager
def _opened(path: StrPath) -> Iterator[tuple[dict[str, Any], ZipFile]]:
    """A file's header and its archive. Any fault in reading them is reported as damage."""
    version = FORMAT.version
    with Path(path).open("rb") as file, suppress(*FAULTS):
        archive = ZipFile(file)
        about = json.loads(read_array(archive, "about").tobytes())
        if about["format"] == SIGNATURE and 1 <= (version := about["version"]) <= FORMAT.version:
            yield about, archive
            return
    FORMAT.check_version(path, version)
    raise FORMAT.damaged(path, f"it cannot be read as {FORMAT.kind}")
