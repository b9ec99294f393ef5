"""The ways in which a column of the metadata, which no option names, could be adjusted for."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.formats.metadata import Metadata
from geneloom.formats.table_numbers import as_number, find_marks
from geneloom.network.design import LABELS, QUANTITY, Term
from geneloom.network.options import NetworkOptions
from geneloom.network.strata import numbered
from geneloom.network.variables import Variable, is_declared

DATE_FORMS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%Y", "%d-%b-%y")
LEAST_READABLE, MOST_UNREADABLE_DATES = 0.75, 3  # of a column's different cells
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
    if 2 * known.sum() < len(set(metadata.names).intersection(samples)) or distinct < 2:
        return
    spelled = list(dict(zip(folded, cells, strict=True)).values())
    names = tuple(Variable(title, labels=spelled).terms())
    yield Term(title, LABELS, "", labels=labels, label_names=names)
    if declared or distinct < 3:
        return
    for value_of in _as_numbers(list(dict.fromkeys(filter(None, cells))), metadata):
        known = np.array([cell in value_of for cell in cells])
        values = np.array([value_of[cell] for cell in cells if cell in value_of], np.float64)
        values /= max(np.abs(values).max(), 1e-300)
        numbers = np.full(len(samples), np.median(values))
        numbers[known] = values
        yield from with_ranges(Term(title, QUANTITY, "", numbers=numbers), known)


def with_ranges(slope: Term, known: NDArray[np.bool_]) -> Iterator[Term]:
    """The term, and then the same with ever more ranges of its `known` numbers as labels."""
    assert slope.numbers is not None
    yield slope
    values = np.sort(slope.numbers[known])
    below = np.searchsorted(values, slope.numbers)  # so equal numbers share a range
    for count in RANGE_COUNTS:
        if count < len(np.unique(values)) and count * LEAST_OF_A_RANGE <= len(values):
            ranges = numbered(np.where(known, below * count // len(values), -1))
            yield replace(slope, labels=ranges)


def _as_numbers(cells: list[str], metadata: Metadata) -> Iterator[dict[str, float]]:
    """Each way to read the cells as numbers, or as days. 3/4/2020 has two, and the better wins.

    A few words among them, such as "n.d.", are missing values.
    """
    least = LEAST_READABLE * len(cells)
    with suppress(InputError):  # a column that is not in use stops nothing
        marks = find_marks(metadata.source, cells, metadata.separator)
        numbers = {cell: as_number(cell, marks) for cell in cells}
        finite = {cell: x for cell, x in numbers.items() if x is not None and isfinite(x)}
        if len(finite) >= least:
            yield finite
            return
    days = {cell: re.sub("[./]", "-", re.split("[ T]", cell)[0]) for cell in cells}
    for form in DATE_FORMS:
        ordinals: dict[str, float] = {}
        for tried, (cell, day) in enumerate(days.items(), 1):
            with suppress(ValueError):
                ordinals[cell] = datetime.strptime(day, form).toordinal()
            if tried - len(ordinals) > MOST_UNREADABLE_DATES:
                break
        else:
            if len(ordinals) >= least:
                yield ordinals
