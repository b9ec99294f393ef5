"""One lane's files, opened and ready to be parsed."""

import logging
from dataclasses import dataclass

import numpy as np

from geneloom.errors import InputError
from geneloom.formats.blocks import ReadAhead, text_blocks
from geneloom.formats.fastq import Output, ReadParser, Rules, Window
from geneloom.formats.records import Lane
from geneloom.formats.sniff import sniff
from geneloom.kernels import Device

log = logging.getLogger(__name__)

PEEKED_READS = 1000


@dataclass(frozen=True)
class Pace:
    """What each file may use to stay ahead of its parser."""

    threads: int
    ahead_bytes: int


class OpenLane:
    """Starts to read and inflate at once."""

    def __init__(self, lane: Lane, pace: Pace) -> None:
        self._lane = lane
        self._paths = [path for path in (lane.first, lane.second) if path]
        self._texts = [
            ReadAhead(text_blocks(path, pace.threads), pace.ahead_bytes) for path in self._paths
        ]

    def stay_within(self, ahead_bytes: int) -> None:
        for text in self._texts:
            text.most_bytes = ahead_bytes // len(self._texts)

    def close(self) -> None:
        for text in self._texts:
            text.close()

    def parser(self, host: Device, rules: Rules, interleaved: bool | None) -> ReadParser:
        """Unless the lane or `interleaved` says so, its names tell if a lone file holds pairs."""
        lane = self._lane
        if lane.second and lane.first.samefile(lane.second):
            raise InputError(f"{lane.first} is given for both mates. Give each mate's own file.")
        windows = []
        for path, text in zip(self._paths, self._texts, strict=True):
            found, blocks = sniff(path, text)
            if found not in ("FASTA", "FASTQ"):
                raise InputError(f"{path} is a {found} file, but reads must be FASTQ or FASTA.")
            windows.append(Window(path, blocks, is_fasta=found == "FASTA"))

        scratch = Output(
            np.empty(rules.fragment_bytes, np.uint8), np.empty((5, PEEKED_READS), np.uint32)
        )
        singles = ReadParser(host, windows[:1], rules, paired=False).peek(scratch)
        if not rules.phred64 and _look_like_phred64(scratch, singles):
            log.warning("the qualities in %s look like Phred+64; if so, set phred64", lane.first)
        paired = bool(lane.second or lane.interleaved or interleaved)
        if not paired and interleaved is None and singles >= 2:
            paired = _start_with_pairs(
                ReadParser(host, windows, rules, paired=True), scratch, singles
            )
        return ReadParser(host, windows, rules, paired)


def _start_with_pairs(parser: ReadParser, scratch: Output, singles: int) -> bool:
    """Whether the first four records are two pairs with different names, or all is one pair."""
    wanted = 2 if singles == 2 else 4
    places = np.empty((5, wanted), np.uint32)
    if parser.peek(Output(scratch.text, places)) < wanted:
        return False
    names = {scratch.text[start : start + size].tobytes() for start, size in places[:2].T}
    # Two reads that end in .1 and .2 are more likely the first two of a run.
    counted = wanted == 2 and scratch.text[places[1, 0] : places[2, 0]].tobytes() in (b".1", b"_1")
    return len(names) == wanted // 2 and not counted


def _look_like_phred64(parsed: Output, reads: int) -> bool:
    """None is below Phred+64's 0, and the best is one that Illumina gives only in that scale."""
    spans = parsed.places[3:, :reads].T.tolist()
    seen = set(b"".join(parsed.text[start : start + size].tobytes() for start, size in spans))
    return bool(seen) and min(seen) >= ord("@") and ord("^") <= max(seen) <= ord("j")
