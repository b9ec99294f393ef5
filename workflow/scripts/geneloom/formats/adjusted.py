"""PREFIX.adjusted: the values on which a network's edges were tested, kept for the report's plots.

After the header come standard scores as 16-bit floats, by node and then by sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from geneloom.files import StrPath
from geneloom.formats.container import Container
from geneloom.kernels import Floats, Integers

FORMAT = Container(
    b"geneloom adjust\n", 1, "a network's adjusted values", "Make the network again."
)
MOST_VALUES = 1 << 22


@dataclass(frozen=True)
class AdjustedValues:
    nodes: list[str]
    samples: list[str]
    scores: NDArray[np.float16]


def nodes_to_keep(
    edges: Integers, confident: NDArray[np.bool_], r: Floats, samples: int
) -> Integers:
    """As many ends of edges as the file has room for: of confident edges first, then by |r|."""
    ends = edges[np.lexsort((-np.abs(r), ~confident))].ravel()
    first_places = np.sort(np.unique(ends, return_index=True)[1])
    return ends[first_places[: MOST_VALUES // max(samples, 1)]]


def write_adjusted(
    path: StrPath, nodes: Sequence[str], samples: Sequence[str], unit_rows: Floats
) -> None:
    """`unit_rows` has a row of length 1 for each node, which may be padded past the samples."""
    scores = (unit_rows[:, : len(samples)] * len(samples) ** 0.5).astype("<f2").ravel()
    header = {"nodes": list(nodes), "samples": list(samples), "crc32": crc32(scores.data)}
    FORMAT.write(path, header, [scores])


def read_adjusted(path: StrPath) -> AdjustedValues:
    with Path(path).open("rb") as file:
        header, stored = FORMAT.read_header(file), file.read()
    if crc32(stored) != header["crc32"]:
        raise FORMAT.damaged(path)
    nodes, samples = header["nodes"], header["samples"]
    scores = np.frombuffer(stored, "<f2").reshape(len(nodes), len(samples))
    return AdjustedValues(nodes, samples, scores)
