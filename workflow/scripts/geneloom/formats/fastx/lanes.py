"""One lane's files as pieces of parsed reads, on the host."""

import logging
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from geneloom.errors import InputError
from geneloom.formats.fastx.ahead import Block, Buffers, ReadAhead
from geneloom.formats.fastx.blocks import gzip_head, is_gzip_of, text_blocks
from geneloom.formats.fastx.fastq import Piece, ReadParser, Rules, Window
from geneloom.formats.fastx.faults import DamagedError
from geneloom.formats.fastx.sniff import sniff
from geneloom.formats.records import Lane
from geneloom.kernels import Device

log = logging.getLogger(__name__)

PIECE_BYTES = 16 << 20
PIECE_READS = 1 << 16
TEXT_AHEAD_BYTES = 16 << 20
PEEKED_READS = 200
GPU_GZIP_BYTES = 4 << 20  # a smaller file has too few blocks to keep a GPU busy


@dataclass(frozen=True)
class LaneReader:
    host: Device
    rules: Rules
    interleaved: bool | None  # of a lone file; None lets its names tell

    def buffers(self) -> Buffers:
        return Buffers(max(PIECE_BYTES, self.rules.fragment_bytes))

    def pieces(
        self, lane: Lane, buffers: Buffers, skipped: int = 0
    ) -> Generator[Piece, None, None]:
        """The lane's reads but the first `skipped`, in pieces that are never empty."""
        paths = lane_files(lane)
        with ExitStack() as stack:
            sources = map(text_blocks, paths)
            texts = [stack.enter_context(closing(ReadAhead(s, TEXT_AHEAD_BYTES))) for s in sources]
            windows = [_window(path, text) for path, text in zip(paths, texts, strict=True)]
            paired, singles = self._inspect(lane, windows[0], buffers)
            if not self.rules.phred64 and _look_like_phred64(singles):
                log.warning(
                    "the qualities in %s look like Phred+64; if so, set phred64", lane.first
                )
            parser = ReadParser(self.host, windows, self.rules, paired)
            while skipped and not parser.ended:
                skipped -= len(parser.take(buffers.take(), min(skipped, PIECE_READS)))
            while not parser.ended:
                if piece := parser.take(buffers.take(), PIECE_READS):
                    yield piece

    def pairing_for_gpu(self, lane: Lane, buffers: Buffers) -> bool | None:
        """Whether the lane holds pairs, or None unless it is large gzipped FASTQ in Phred+33."""
        paths = lane_files(lane)
        if self.rules.phred64 or not all(is_gzip_of(path, GPU_GZIP_BYTES) for path in paths):
            return None
        try:
            first = _window(lane.first, iter([gzip_head(lane.first)]))
        except (DamagedError, InputError):
            return None
        paired, singles = self._inspect(lane, first, buffers)
        usual = len(singles) >= 4 and not first.is_fasta and not _look_like_phred64(singles)
        return paired if usual else None

    def _inspect(self, lane: Lane, first: Window, buffers: Buffers) -> tuple[bool, Piece]:
        """Whether the lane holds pairs, and the first reads of its first file."""

        def peek(paired: bool, reads: int) -> Piece:
            return ReadParser(self.host, [first], self.rules, paired).peek(buffers.take(), reads)

        singles = peek(False, PEEKED_READS)
        if lane.second or lane.interleaved or self.interleaved is not None:
            return bool(lane.second or lane.interleaved or self.interleaved), singles
        return _start_with_pairs(singles, peek(True, 4)), singles


def lane_files(lane: Lane) -> list[Path]:
    if lane.second and lane.first.samefile(lane.second):
        raise InputError(f"{lane.first} is given for both mates. Give each mate's own file.")
    return [path for path in (lane.first, lane.second) if path]


def _window(path: Path, text: Iterator[Block]) -> Window:
    found, blocks = sniff(path, text)
    if found not in ("FASTA", "FASTQ"):
        raise InputError(f"{path} is a {found} file, but reads must be FASTQ or FASTA.")
    return Window(path, blocks, is_fasta=found == "FASTA")


def _start_with_pairs(singles: Piece, pairs: Piece) -> bool:
    """Whether the first four records are two pairs with different names, or all is one pair."""
    if len(singles) == 2:  # two reads that end in .1 and .2 are more likely the first of a run
        return len(pairs) == 2 and not singles.names()[0].endswith((b".1", b"_1"))
    return len(set(pairs.names())) == 2


def _look_like_phred64(reads: Piece) -> bool:
    """None is below Phred+64's 0, and the best is one that Illumina gives only in that scale."""
    spans = reads.places[3:].T.tolist()
    seen = set(b"".join(reads.text[start:][: min(size, 300)].tobytes() for start, size in spans))
    return bool(seen) and min(seen) >= ord("@") and ord("^") <= max(seen) <= ord("j")
