"""The ways in which a column of the metadata, which no option names, could be adjusted for."""

from collections.abc import Iterator, Sequence
from datetime import date
from math import isfinite

import numpy as np

from geneloom.errors import InputError
from geneloom.formats.metadata import Metadata
from geneloom.formats.table_numbers import as_number, find_marks
from geneloom.kernels import Floats, Integers
from geneloom.network.design import LABELS, QUANTITY, Term
from geneloom.network.options import NetworkOptions
from geneloom.network.strata import numbered
from geneloom.network.variables import Variable, is_declared

LEAST_OF_A_RANGE = 8  # samples
RANGE_COUNTS = (3, 8, 12, 20, 32, 50, 80)


def readings(
    metadata: Metadata, title: str, samples: Sequence[str], options: NetworkOptions
) -> Iterator[Term]:
    """As labels and, for numbers or dates, as a slope with ever more ranges of equal sizes.

    Samples with no value have a label of their own, so that none is lost.
    """
    cells = [metadata.columns[title].get(name, "") for name in samples]
    known = np.array([bool(cell) for cell in cells])
    declared = is_declared(title, metadata, options)
    folded = cells if declared else [cell.casefold() for cell in cells]
    labels, distinct = numbered(folded), len(set(folded) - {""})
    if 2 * known.sum() < len(samples) or distinct < 2:
        return
    spelled = list(dict(zip(folded, cells, strict=True)).values())
    names = tuple(Variable(title, labels=spelled).terms())
    yield Term(title, LABELS, "", labels=labels, label_names=names)
    if (
        declared
        or distinct < 3
        or (values := _numbers(list(filter(None, cells)), metadata)) is None
    ):
        return
    numbers = np.full(len(samples), np.median(values))
    numbers[known] = values
    yield Term(title, QUANTITY, "", numbers=numbers)
    for count in RANGE_COUNTS:
        if count < distinct and count * LEAST_OF_A_RANGE <= len(values):
            ranges = numbered(np.where(known, _ranges(numbers, values, count), -1))
            yield Term(title, QUANTITY, "", labels=ranges, numbers=numbers)


def _ranges(numbers: Floats, values: Floats, count: int) -> Integers:
    """Equal numbers share a range."""
    return np.searchsorted(np.sort(values), numbers) * count // len(values)


def _numbers(cells: list[str], metadata: Metadata) -> Floats | None:
    """Scaled to lie within 1. Dates, with or without a time, are numbers of days."""
    distinct = list(dict.fromkeys(cells))
    try:
        marks = find_marks(metadata.source, distinct, metadata.separator)
        values = [as_number(cell, marks) for cell in distinct]
        if not all(x is not None and isfinite(x) for x in values):
            values = [date.fromisoformat(cell[:10]).toordinal() for cell in distinct]
    except (InputError, ValueError):  # a column that is not in use stops nothing
        return None
    value_of = dict(zip(distinct, values, strict=True))
    numbers = np.array([value_of[cell] for cell in cells], np.float64)
    scaled: Floats = numbers / max(np.abs(numbers).max(), 1e-300)
    return scaled
