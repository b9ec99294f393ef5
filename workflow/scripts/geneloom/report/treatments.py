"""How each amplicon sample's reads were treated."""

from dataclasses import dataclass
from pathlib import Path

from geneloom.report.rows import records_of

OF_A_LANE = ("sample", "lane", "median_length")  # lanes that differ only in these are shown as one


@dataclass(frozen=True)
class Treatment:
    cells: dict[str, str]  # by the table's titles
    samples: list[str]
    lengths: tuple[int, int]  # the least and the greatest of its lanes' median lengths


def read_treatments(path: Path) -> list[Treatment]:
    """The commonest first. A run of an earlier release has none."""
    alike: dict[tuple[tuple[str, str], ...], list[dict[str, str]]] = {}
    for lane in records_of(path) if path.exists() else ():
        shared = tuple(pair for pair in lane.items() if pair[0] not in OF_A_LANE)
        alike.setdefault(shared, []).append(lane)
    found = []
    for shared, lanes in sorted(alike.items(), key=lambda pair: -len(pair[1])):
        samples = list(dict.fromkeys(lane["sample"] for lane in lanes))
        lengths = [int(lane["median_length"]) for lane in lanes]
        found.append(Treatment(dict(shared), samples, (min(lengths), max(lengths))))
    return found
