"""The reads of one file, or of two that hold mates, parsed and checked on the host."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.compression import DamagedError
from geneloom.formats.fastx import faults
from geneloom.formats.fastx.ahead import Block
from geneloom.formats.fastx.faults import Status
from geneloom.kernels import Device

NOTHING = np.empty(0, np.uint8)
BRIDGE_BYTES = 16 << 10
PLACES, STARTS, MARKS = 6, [0, 2, 3], 5  # a piece's rows, those that point into its text, its last
PLAIN_IDS, NUMBER_ANYWHERE = -1, -2  # as in read_rules.h
REPORT = np.dtype(
    [
        *((name, np.int64) for name in ("status", "mate", "reads", "bytes")),
        *((name, np.int64, 2) for name in ("consumed", "header_at")),
        *((name, np.int64) for name in ("found", "expected", "lone", "unpaired")),
    ]
)


class Window:
    """The unread text of a file. Only a record that spans two blocks is copied, into a bridge."""

    def __init__(self, path: StrPath, blocks: Iterator[Block], is_fasta: bool) -> None:
        self.path, self.is_fasta = path, is_fasta
        self.text: Block = NOTHING
        self.ended = False
        self._blocks = blocks
        self._block: Block = NOTHING
        self._taken = 0  # `text` ends with this much of `_block`

    @property
    def size(self) -> int:
        return len(self.text)

    def widen(self) -> None:
        """Add text at the end, or set `ended`."""
        if self._taken == len(self._block):
            self._block, self._taken = next(self._blocks, NOTHING), 0
            self.ended = not len(self._block)
        if self.size <= self._taken:
            self.text, self._taken = self._block[self._taken - self.size :], len(self._block)
        else:
            more = self._block[self._taken : self._taken + max(BRIDGE_BYTES, self.size)]
            self.text = np.concatenate((self.text, more))
            self._taken += len(more)

    def header(self, at: int) -> bytes:
        line = self.text[at : at + 4 * faults.SHOWN_LETTERS].tobytes() if at >= 0 else b""
        return re.split(rb"[\r\n]", line)[0]


@dataclass(frozen=True)
class Rules:
    longest_read: int = faults.LONGEST_READ
    phred64: bool = False
    whole_headers: bool = False  # a read's name is its whole header, not just its id
    longest_header: int = faults.LONGEST_HEADER
    numbering: int = NUMBER_ANYWHERE  # or PLAIN_IDS, or how many numbers follow the mate's in an id
    watch_for_mates: bool = False  # among reads that are taken singly

    @property
    def fragment_bytes(self) -> int:
        """Room that any pair of reads fits in."""
        return 2 * (self.longest_header + 2 * self.longest_read)


@dataclass(frozen=True)
class Piece:
    """Reads on the host, end to end in `text`. `places` has the other arrays of records.Reads."""

    text: Block
    places: NDArray[np.uint32]
    paired: bool

    def __len__(self) -> int:
        return self.places.shape[1]

    @property
    def nbytes(self) -> int:
        return self.text.nbytes + self.places.nbytes

    def names(self) -> list[bytes]:
        return [self.text[start:][:size].tobytes() for start, size in self.places[:2].T.tolist()]

    def split(self, most_reads: int, most_bytes: int) -> tuple["Piece", "Piece | None"]:
        """As many whole fragments as fit, and the rest."""
        if len(self) <= most_reads and len(self.text) <= most_bytes:
            return self, None
        starts = self.places[0]
        cut = min(most_reads, int(starts.searchsorted(np.uint32(most_bytes), "right")) - 1)
        cut -= cut % (1 + self.paired)
        rest = self.places[:, cut:].copy()
        rest[STARTS] -= starts[cut]
        return (
            Piece(self.text[: starts[cut]], self.places[:, :cut], self.paired),
            Piece(self.text[starts[cut] :], rest, self.paired),
        )


@dataclass(frozen=True)
class _Room:
    """The kernel's Output."""

    text: Block
    room: int
    origin: int
    places: NDArray[np.uint32]
    stride: int
    most_reads: int


class ReadParser:
    def __init__(self, host: Device, windows: Sequence[Window], rules: Rules, paired: bool) -> None:
        self.paired = paired
        self.ended = False
        self._kernel = host.load("formats/fastx/fastq.cpp").parse
        self._windows, self.rules = windows, rules
        self.fragments = self.lone = 0  # so far, and those of them that lack a mate
        self.unpaired = 0  # single reads that followed what looks like their mate

    def take(self, text: Block, most_reads: int) -> Piece:
        """Parse into `text` until it is full, it has `most_reads`, or the reads have `ended`."""
        places = np.empty((PLACES, most_reads), np.uint32)
        reads = size = 0
        while True:
            report = self._parse(text, places, reads, size)
            reads, size = reads + int(report["reads"]), size + int(report["bytes"])
            self.fragments += int(report["reads"]) // (1 + self.paired)
            self.lone += int(report["lone"])
            self.unpaired += int(report["unpaired"])
            if report["status"] > Status.ENDED:
                raise self._error(report, self._cause(report))
            report["header_at"] -= report["consumed"][[0, len(self._windows) - 1]]
            for window, consumed in zip(self._windows, report["consumed"], strict=False):
                window.text = window.text[consumed:]
            if report["status"] != Status.NEEDS_TEXT:
                self.ended = report["status"] == Status.ENDED
                return Piece(text[:size], places[:, :reads], self.paired)
            self._widen(report)

    def peek(self, text: Block, most_reads: int) -> Piece:
        """Like `take`, but it leaves the reads unread and stops quietly at a fault."""
        places = np.empty((PLACES, most_reads), np.uint32)
        while (report := self._parse(text, places, 0, 0))["status"] == Status.NEEDS_TEXT:
            try:
                self._widen(report)
            except InputError:
                break
        return Piece(text[: report["bytes"]], places[:, : report["reads"]], self.paired)

    def _parse(self, text: Block, places: NDArray[np.uint32], reads: int, size: int) -> np.void:
        """Add to the `reads` reads and `size` bytes that are there."""
        stride = places.shape[1]
        free = places.reshape(-1)[reads:]
        room = _Room(text[size:], len(text) - size, size, free, stride, stride - reads)
        report, windows = np.empty(1, REPORT), self._windows
        mates = 1 + self.paired
        self._kernel(1, windows[0], windows[-1], len(windows), mates, self.rules, room, report)
        return report[0]

    def _widen(self, report: np.void) -> None:
        window = self._window(report["mate"])
        if window.size > 4 * self.rules.fragment_bytes:
            raise self._error(report, f"the record does not end within {window.size:,} bytes.")
        try:
            window.widen()
        except DamagedError as error:
            raise self._error(report, str(error)) from error

    def _window(self, mate: int) -> Window:
        return self._windows[min(mate, len(self._windows) - 1)]

    def _header(self, report: np.void, mate: int) -> bytes:
        return self._window(mate).header(report["header_at"][mate])

    def _error(self, report: np.void, cause: str) -> InputError:
        mate = int(report["mate"])
        interleaved = self.paired and len(self._windows) == 1
        before = 2 * self.fragments - self.lone + mate if interleaved else self.fragments
        path = self._window(mate).path
        return faults.record_error(path, before + 1, self._header(report, mate), cause)

    def _cause(self, report: np.void) -> str:
        found, expected = int(report["found"]), int(report["expected"])
        match Status(report["status"]):
            case Status.NO_HEADER:
                return (
                    f"a header must start with '@', not with {faults.character(found)}. A line is "
                    "missing or doubled here, or the record before has too many or few qualities."
                )
            case Status.NO_ID:
                return faults.NO_ID
            case Status.LONG_HEADER:
                return faults.LONG_HEADER
            case Status.LONG_SEQUENCE:
                return faults.long_sequence(self.rules.longest_read)
            case Status.BAD_LETTER:
                return faults.bad_letter(found)
            case Status.OTHER_TITLE:
                return "the '+' line names another read. It must be bare or repeat the header."
            case Status.BAD_QUALITY if self.rules.phred64 and ord("!") <= found < ord(";"):
                return (
                    f"{faults.character(found)} is no Phred+64 quality. If the file is Phred+33, "
                    "give --no-phred64 (in a config, phred64: false). If it joins runs of both "
                    "scales, give each as a lane."
                )
            case Status.BAD_QUALITY:
                return f"{faults.character(found)} is no quality; qualities run from '!' to '~'."
            case Status.QUALITY_COUNT:
                return (
                    f"it has {expected:,} bases, but the line after '+' has {found:,} characters. "
                    "There must be one quality for each base."
                )
            case Status.CUT_SHORT:
                return faults.CUT_SHORT
        return self._mate_cause(report)

    def _mate_cause(self, report: np.void) -> str:
        other = 1 - int(report["mate"])
        name, path = faults.shown(self._header(report, other)), self._window(other).path
        if report["status"] == Status.NO_MATE:
            return (
                f"this read has no mate, since {path} ends after {self.fragments:,} records. The "
                "files of a pair must hold the same number of reads; one may be truncated."
            )
        return (
            f"the mates are out of step, since {path} has {name} in this place. Both files must "
            "list the same reads in the same order: pair them again (as `seqkit pair` does)."
        )
