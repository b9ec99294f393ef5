"""What one sample adds to the abundance tables.

The file is a container of the arrays of `COLUMNS`. Its header holds their CRC-32. Counts on
windows have the arrays of `WINDOW_COLUMNS`, and only they need version 2.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from geneloom.files import StrPath
from geneloom.formats.array_checksum import array_checksum
from geneloom.formats.container import Container

FRACTION_BITS = 20
ONE = 1 << FRACTION_BITS  # one count, or one aligned base, in fixed point
IDENTITY_BINS = 101  # bin i holds identities from i% up to, but not including, i + 1%

REMEDY = "Delete it and count the sample again."
FORMAT = Container(b"geneloom counts\n", 2, "a file of geneloom's counts", REMEDY, alignment=8)
COLUMNS = {"counts": "<u8", "aligned_bases": "<u8", "rows": "<u4", "covered_bases": "<u4"}
WINDOW_COLUMNS = {**COLUMNS, "edits": "<u8"}


@dataclass(frozen=True, kw_only=True)
class SampleCounts:
    """Host arrays, with an entry for each catalogue sequence that the sample has reads on."""

    sample: str
    catalogue_size: int
    rows: NDArray[np.uint32]  # numbers of catalogue sequences, rising
    counts: NDArray[np.uint64]  # in units of 1 / ONE
    aligned_bases: NDArray[np.uint64]  # likewise
    covered_bases: NDArray[np.uint32]  # positions with at least one counted base
    fate: dict[str, int]  # reads left after each step, in order; a pair is one read
    identities: NDArray[np.int64] = field(default_factory=lambda: np.zeros(IDENTITY_BINS, np.int64))
    edits: NDArray[np.uint64] | None = None  # of windows: the sum of NM, in units of 1 / ONE

    @classmethod
    def from_dense(
        cls,
        counts: NDArray[Any],
        aligned_bases: NDArray[Any],
        covered_bases: NDArray[Any],
        **summary: Any,
    ) -> Self:
        """From arrays with an entry for every sequence; `summary` is sample, fate, identities."""
        rows = np.flatnonzero(counts)
        return cls(
            catalogue_size=len(counts),
            rows=rows.astype(np.uint32),
            counts=counts[rows].astype(np.uint64),
            aligned_bases=aligned_bases[rows].astype(np.uint64),
            covered_bases=covered_bases[rows].astype(np.uint32),
            **summary,
        )

    def save(self, path: StrPath) -> None:
        columns = COLUMNS if self.edits is None else WINDOW_COLUMNS
        arrays = [np.ascontiguousarray(getattr(self, name), kind) for name, kind in columns.items()]
        summary = {
            "sample": self.sample,
            "catalogue_size": int(self.catalogue_size),
            "fate": {step: int(reads) for step, reads in self.fate.items()},
            "identities": np.asarray(self.identities).tolist(),
            "entries": len(self.rows),
            "checksum": array_checksum(arrays),
        }
        if self.edits is None:
            replace(FORMAT, version=1).write(path, summary, arrays)
        else:
            FORMAT.write(path, summary | {"has_edits": True}, arrays)

    @classmethod
    def load(cls, path: StrPath) -> "SampleCounts":
        return CountsFile(path).load()


class CountsFile:
    """A saved sample, of which only the header has been read."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with self.path.open("rb") as file:
            summary = FORMAT.read_header(file)
            self._columns = WINDOW_COLUMNS if summary.get("has_edits") else COLUMNS
            self._starts, end = {}, file.tell()
            for name, kind in self._columns.items():
                self._starts[name] = end
                end += summary["entries"] * np.dtype(kind).itemsize
            FORMAT.check_size(file, end)
        self.sample: str = summary["sample"]
        self.catalogue_size: int = summary["catalogue_size"]
        self.fate: dict[str, int] = summary["fate"]
        self.identities = np.array(summary["identities"], np.int64)
        self.entries: int = summary["entries"]
        self._checksum: int = summary["checksum"]

    def load(self) -> SampleCounts:
        arrays = {name: np.empty(self.entries, kind) for name, kind in self._columns.items()}
        self.read_into(arrays, 0)
        if array_checksum(arrays.values()) != self._checksum:
            raise FORMAT.damaged(self.path)
        return SampleCounts(
            sample=self.sample,
            catalogue_size=self.catalogue_size,
            fate=self.fate,
            identities=self.identities,
            **arrays,
        )

    def read_into(self, arrays: dict[str, NDArray[Any]], first: int) -> None:
        """Fill some columns with the entries from number `first` on, unchecked."""
        with self.path.open("rb") as file:
            for name, array in arrays.items():
                FORMAT.read_into(file, self._starts[name] + first * array.itemsize, array)
