"""read_fate.tsv: the reads that each sample has left after each step."""

import logging
from collections.abc import Mapping

from geneloom.formats.tsv import tsv_line

log = logging.getLogger(__name__)

MOST_WARNINGS = 20

Fates = Mapping[str, Mapping[str, int]]  # by sample, then by step


def steps_of(fates: Fates) -> list[str]:
    """The steps of all samples, in order."""
    steps: list[str] = []
    for own in dict.fromkeys(tuple(fate) for fate in fates.values()):
        at = 0
        for step in own:
            if step not in steps:
                steps.insert(at, step)
            at = steps.index(step) + 1
    return steps


def reads_left(fate: Mapping[str, int], steps: list[str]) -> list[int]:
    """A step that a sample skips, as single-end reads skip merging, loses none of its reads."""
    left = [next(iter(fate.values()), 0)]
    for step in steps:
        left.append(fate.get(step, left[-1]))
    return left[1:]


def fate_table(fates: Fates) -> bytes:
    steps = steps_of(fates)
    rows = ([sample, *map(str, reads_left(fate, steps))] for sample, fate in fates.items())
    return b"".join(map(tsv_line, [["sample", *steps], *rows]))


def warn_of_empty(fates: Fates) -> None:
    """`fates` are those of the samples without counts."""
    for sample, fate in list(fates.items())[:MOST_WARNINGS]:
        step = next((step for step, reads in fate.items() if not reads), "counted")
        log.warning(
            "sample %r has no reads left at the step %r, so its column is all zeros and it stays "
            "out of the network",
            sample,
            step,
        )
    if len(fates) > MOST_WARNINGS:
        log.warning(
            "%d more samples have no reads left: see read_fate.tsv", len(fates) - MOST_WARNINGS
        )
