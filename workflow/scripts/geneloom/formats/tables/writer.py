"""Abundance tables as TSV, formatted on the host's threads."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Device, Strings
from geneloom.kernels.text import make_texts


def table_lines(
    host: Device,
    encoded_names: Strings,
    rows: SparseRows,
    decimals: Sequence[int],
    absent_decimals: int = 0,
) -> NDArray[np.uint8]:
    """A line for each name, with a cell for each of `decimals`. No value may be negative."""
    kernel = host.load("formats/tables/writer.cpp").lines
    cells = SimpleNamespace(
        decimals=np.array(decimals, np.int32), width=len(decimals), absent_decimals=absent_decimals
    )
    return make_texts(host, kernel, len(rows), encoded_names, rows, cells).data
