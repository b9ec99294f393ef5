"""Whether a lone file holds pairs, and where its ids have the mate's number."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from geneloom.errors import InputError
from geneloom.formats.fastx.fastq import MARKS, PLAIN_IDS, Piece, Rules
from geneloom.formats.records import ABSENT

MOST_LATER_NUMBERS = 8  # an Illumina id has seven fields in all
# The share of the first reads that must have their mates beside them. Equal ids, or /1 and /2,
# are no accident. Single reads that are numbered 1, 2, 3 within each source pair up to two thirds.
PLAIN_SHARE, NUMBERED_SHARE = 1 / 4, 3 / 4


class LateMatesError(InputError):
    """A file was read singly, and turns out to be interleaved."""

    def __init__(self, path: Path, mates: int) -> None:
        self.path = path
        super().__init__(
            f"{path} starts with single reads, but {mates:,} later reads are mates of the one "
            "before. Give --interleaved (in a config or a sample sheet, interleaved: true)."
        )


def pairing(
    rules: Rules, interleaved: bool | None, peek: Callable[[Rules], Piece]
) -> tuple[Rules, bool]:
    """The rules to read the file by, and whether it holds pairs.

    `peek` gives its first reads, taken as pairs by some rules.
    """
    if interleaved is False:
        return rules, False
    plain = replace(rules, numbering=PLAIN_IDS)
    head = peek(plain)
    ids = head.names()[::2]
    if interleaved is None and 4 * len([*groupby(ids)]) < 3 * len(ids):
        return rules, False  # runs of equal ids say nothing of mates
    if _pairs_and_share(head)[1] >= PLAIN_SHARE:
        return plain, True
    for later_numbers in range(MOST_LATER_NUMBERS + 1):
        numbered = replace(rules, numbering=later_numbers)
        pairs, share = _pairs_and_share(peek(numbered))
        # Two reads that end in .1 and .2 are more likely the first of a run.
        if share >= NUMBERED_SHARE and (pairs > 1 or interleaved):
            return numbered, True
    return replace(plain, watch_for_mates=not interleaved), bool(interleaved)


def _pairs_and_share(head: Piece) -> tuple[int, float]:
    lone = int((head.places[MARKS] & ABSENT > 0).sum())
    pairs = len(head) // 2 - lone
    return pairs, 2 * pairs / max(len(head) - lone, 1)
