"""The values on which the drawn edges were tested."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geneloom.report.rows import rows_of

MOST_VALUES = 1 << 20  # 2.8 MB of the page
STEPS = 100  # in a standard deviation


@dataclass(frozen=True)
class Adjusted:
    nodes: list[int]  # places among the graph's
    samples: list[int]  # places among those that are drawn
    codes: str  # by node, then by sample: two bytes with a sign, the lower first, in base 64
    steps: int = STEPS


def read_adjusted(path: Path, nodes: Sequence[str], drawn: Sequence[str]) -> Adjusted | None:
    """From network.adjusted.tsv, for as many of the first `nodes` as the page has room for."""
    if not path.exists():
        return None
    rows = rows_of(path)
    column_of = {name: at for at, name in enumerate(next(rows)[1:])}
    samples = [at for at, name in enumerate(drawn) if name in column_of]
    if not samples:
        return None
    columns = np.array([column_of[drawn[at]] for at in samples])
    place = {name: at for at, name in enumerate(nodes[: MOST_VALUES // len(samples)])}
    found = {place[row[0]]: np.array(row[1:], float)[columns] for row in rows if row[0] in place}
    if not found:
        return None
    codes = np.clip(np.round(STEPS * np.array(list(found.values()))), -32767, 32767).astype("<i2")
    return Adjusted(list(found), samples, base64.b64encode(codes.tobytes()).decode())
