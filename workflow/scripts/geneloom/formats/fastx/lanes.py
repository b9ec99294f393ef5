"""One lane's files as pieces of parsed reads, on the host."""

import logging
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from geneloom.errors import InputError
from geneloom.formats.compression import DamagedError
from geneloom.formats.fastx.ahead import Block, Buffers, ReadAhead
from geneloom.formats.fastx.bam import bam_as_fastq
from geneloom.formats.fastx.blocks import gzip_head, is_gzip_of, text_blocks
from geneloom.formats.fastx.fastq import Piece, ReadParser, Rules, Window
from geneloom.formats.fastx.interleaving import LateMatesError, pairing
from geneloom.formats.fastx.sniff import sniff
from geneloom.formats.records import Lane
from geneloom.kernels import Device

log = logging.getLogger(__name__)

PIECE_BYTES = 16 << 20
PIECE_READS = 1 << 16
TEXT_AHEAD_BYTES = 16 << 20
PEEKED_READS, MOST_PEEKED_READS = 200, 20_000
LONGEST_PHRED64 = 600  # two of the longest Illumina reads, merged
# Runs in Phred+64 often start at the flow cell's edge, with reads that are all Q2.
UNCALLED_PHRED64 = {ord("B")}
SUSPECT_SHARE = 0.01  # of single reads that follow their mates; a stray repeated id stays below
GPU_GZIP_BYTES = 4 << 20  # a smaller file has too few blocks to keep a GPU busy


@dataclass(frozen=True)
class LaneReader:
    host: Device
    rules: Rules
    interleaved: bool | None  # of a lone file; None lets its names tell
    phred64: bool | None = None  # None lets the qualities tell
    open_lanes: int = 1  # how many are read at once, and share the host's threads

    def buffers(self) -> Buffers:
        return Buffers(max(PIECE_BYTES, self.rules.fragment_bytes))

    def pieces(
        self, lane: Lane, buffers: Buffers, skipped: int = 0
    ) -> Generator[Piece, None, None]:
        """The lane's reads but the first `skipped`, in pieces that are never empty."""
        paths = lane_files(lane)
        threads = -(-self.host.threads // (self.open_lanes * len(paths)))
        with ExitStack() as stack:
            windows = [self._window(path, threads, stack) for path in paths]
            rules, paired, _ = self._inspect(lane, windows[0], buffers)
            if rules.phred64 and not self.phred64:
                log.warning("the qualities in %s are Phred+64, and are read so", lane.first)
            parser = ReadParser(self.host, windows, rules, paired)
            while skipped and not parser.ended:
                skipped -= len(parser.take(buffers.take(), min(skipped, PIECE_READS)))
            while not parser.ended:
                if piece := parser.take(buffers.take(), PIECE_READS):
                    yield piece
        _check_pairing(lane.first, parser)

    def rules_for_gpu(self, lane: Lane, buffers: Buffers) -> tuple[Rules, bool] | None:
        """The lane's rules and whether it holds pairs, if it is large gzipped Phred+33 FASTQ."""
        paths = lane_files(lane)
        if self.phred64 or not all(is_gzip_of(path, GPU_GZIP_BYTES) for path in paths):
            return None
        try:
            found, blocks = sniff(lane.first, iter([gzip_head(lane.first)]))
        except (DamagedError, InputError):
            return None
        if found != "FASTQ":
            return None
        first = Window(lane.first, blocks, is_fasta=False)
        rules, paired, singles = self._inspect(lane, first, buffers)
        maybe_phred64 = rules.phred64 or _quality_letters(singles) == UNCALLED_PHRED64
        return (rules, paired) if len(singles) >= 4 and not maybe_phred64 else None

    def _inspect(self, lane: Lane, first: Window, buffers: Buffers) -> tuple[Rules, bool, Piece]:
        """The lane's rules, whether it holds pairs, and the first reads of its first file."""

        def peek(rules: Rules, paired: bool = True, count: int = PEEKED_READS) -> Piece:
            return ReadParser(self.host, [first], rules, paired).peek(buffers.take(), count)

        singles, phred64 = peek(self.rules, paired=False), self.phred64
        if phred64 is None:
            if _quality_letters(singles) == UNCALLED_PHRED64:
                singles = peek(self.rules, paired=False, count=MOST_PEEKED_READS)
            phred64 = _are_phred64(singles)
        rules = replace(self.rules, phred64=phred64)
        if lane.second:
            return rules, True, singles
        return *pairing(rules, lane.interleaved or self.interleaved, peek), singles

    def _window(self, path: Path, threads: int, stack: ExitStack) -> Window:
        def ahead(blocks: Generator[Block, None, None]) -> Iterator[Block]:
            """Unlike a generator, this repeats a fault that a peek has passed over."""
            return stack.enter_context(closing(ReadAhead(blocks, TEXT_AHEAD_BYTES)))

        found, blocks = sniff(path, ahead(text_blocks(path, threads)))
        if found == "BAM":
            blocks = ahead(bam_as_fastq(blocks, self.host))
        elif found not in ("FASTA", "FASTQ"):
            raise InputError(
                f"{path} is a {found} file, but reads must be FASTQ or FASTA, or unaligned BAM."
            )
        return Window(path, blocks, is_fasta=found == "FASTA")


def lane_files(lane: Lane) -> list[Path]:
    if lane.second and lane.first.samefile(lane.second):
        raise InputError(f"{lane.first} is given for both mates. Give each mate's own file.")
    return [path for path in (lane.first, lane.second) if path]


def _check_pairing(path: Path, parser: ReadParser) -> None:
    if parser.lone == parser.fragments > 1:
        raise InputError(
            f"{path} is given as interleaved, but no read in it is followed by its mate. Give "
            "--no-interleaved (in a config or a sample sheet, interleaved: false)."
        )
    if parser.lone:
        lone = f"{parser.lone:,} of {parser.fragments:,}"
        log.warning("in %s, %s fragments are lone reads, with no mate beside them", path, lone)
    if parser.unpaired > SUSPECT_SHARE * parser.fragments:
        raise LateMatesError(path, parser.unpaired)


def _quality_letters(reads: Piece) -> set[int]:
    text, spans = reads.text.data, reads.places[3:5].T.tolist()
    letters = b"".join([text[start : start + min(size, 300)] for start, size in spans])
    return {letter for letter in range(256) if letter in letters}  # faster than set(letters)


def _are_phred64(reads: Piece) -> bool:
    """None is below Solexa's -5, and the best is Q30 to Q42 in Phred+64. In Phred+33 that would be
    Q61 to Q73, which only long reads reach."""
    seen = _quality_letters(reads)
    if not seen or reads.places[4].max() > LONGEST_PHRED64:
        return False
    return min(seen) >= ord(";") and ord("^") <= max(seen) <= ord("j")
