"""One lane's files as pieces of parsed reads, on the host."""

import logging
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from geneloom.errors import InputError
from geneloom.formats.ahead import Buffers, ReadAhead
from geneloom.formats.blocks import text_blocks
from geneloom.formats.fastq import Piece, ReadParser, Rules, Window
from geneloom.formats.records import Lane
from geneloom.formats.sniff import sniff
from geneloom.kernels import Device

log = logging.getLogger(__name__)

PIECE_BYTES = 16 << 20
PIECE_READS = 1 << 16
TEXT_AHEAD_BYTES = 16 << 20
PEEKED_READS = 200


@dataclass(frozen=True)
class LaneReader:
    host: Device
    rules: Rules
    interleaved: bool | None  # of a lone file; None lets its names tell

    def buffers(self) -> Buffers:
        return Buffers(max(PIECE_BYTES, self.rules.fragment_bytes))

    def pieces(self, lane: Lane, threads: int, buffers: Buffers) -> Generator[Piece, None, None]:
        """The lane's reads in order, with `threads` to inflate its files. No piece is empty."""
        if lane.second and lane.first.samefile(lane.second):
            raise InputError(f"{lane.first} is given for both mates. Give each mate's own file.")
        paths = [path for path in (lane.first, lane.second) if path]
        with ExitStack() as stack:
            sources = [text_blocks(path, threads // len(paths)) for path in paths]
            texts = [stack.enter_context(closing(ReadAhead(s, TEXT_AHEAD_BYTES))) for s in sources]
            windows = []
            for path, text in zip(paths, texts, strict=True):
                found, blocks = sniff(path, text)
                if found not in ("FASTA", "FASTQ"):
                    raise InputError(f"{path} is a {found} file, but reads must be FASTQ or FASTA.")
                windows.append(Window(path, blocks, is_fasta=found == "FASTA"))
            paired = self._inspect(lane, windows, buffers)
            parser = ReadParser(self.host, windows, self.rules, paired)
            while not parser.ended:
                if piece := parser.take(buffers.take(), PIECE_READS):
                    yield piece

    def _inspect(self, lane: Lane, windows: Sequence[Window], buffers: Buffers) -> bool:
        """Whether the lane holds pairs. Warns if its qualities seem to be in another scale."""
        singly = ReadParser(self.host, windows[:1], self.rules, paired=False)
        singles = singly.peek(buffers.take(), PEEKED_READS)
        if not self.rules.phred64 and _look_like_phred64(singles):
            log.warning("the qualities in %s look like Phred+64; if so, set phred64", lane.first)
        if lane.second or lane.interleaved or self.interleaved is not None:
            return bool(lane.second or lane.interleaved or self.interleaved)
        pairs = ReadParser(self.host, windows, self.rules, paired=True).peek(buffers.take(), 4)
        return _start_with_pairs(singles, pairs)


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
