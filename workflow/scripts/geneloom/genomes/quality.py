"""Which genomes are the best: by CheckM's or CheckM2's estimates, or by size and contiguity."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.annotation_header import read_titles
from geneloom.formats.annotations import read_columns
from geneloom.formats.delimited import key
from geneloom.formats.names import texts
from geneloom.genomes.sketch import Sketches
from geneloom.kernels import Device, Integers

log = logging.getLogger(__name__)

# In points of completeness. The first two are dRep's defaults.
CONTAMINATION_WEIGHT = 5
TENFOLD_N50, TENFOLD_N50_WITHOUT_ESTIMATES = 0.5, 2.0
# Told which models to run, CheckM2 has a column for each, and one for the model that it prefers.
CHECKM2_MODELS = ("general", "specific", "model used")


class Quality(NamedTuple):
    completeness: float  # in percent, as is the next
    contamination: float


def read_quality(path: StrPath, host: Device, names: Collection[str]) -> dict[str, Quality]:
    """The estimates for those of `names` that the table has."""
    known = set(names)
    found: dict[str, Quality] = {}
    for name, *cells in _rows(path, host, known):
        if name not in known or not all(cells):
            continue
        quality = Quality(*(_percent(path, name, cell) for cell in cells))
        if found.setdefault(name, quality) != quality:
            raise InputError(f"{path} has two different rows for {name!r}. Keep one.")
    if not found:
        raise InputError(
            f"{path} has estimates for none of the genomes, such as {min(names)!r}. A genome's "
            "name there must be its file's, with or without the endings; where files share a name, "
            "with its folder's in front, as here."
        )
    if missing := sorted(known.difference(found)):
        log.warning(
            "%s has no estimates for %d of %d genomes, such as %r; they rank after the others",
            *(path, len(missing), len(known), missing[0]),
        )
    return found


def _rows(path: StrPath, host: Device, known: set[str]) -> Iterator[tuple[str, str, str]]:
    """Each name, completeness and contamination, as text."""
    titles = {key(title): title for title in read_titles(path, known)}
    general, specific, model = (titles.get(key(f"completeness {x}")) for x in CHECKM2_MODELS)
    usual = titles.get("completeness")
    wanted = [usual or general or specific or "completeness", "contamination"]
    if not usual and general and specific and model:
        wanted += [specific, model]
    table = read_columns(path, host, known, wanted)
    columns = map(texts, (table.names, *map(table.column, wanted)))
    for name, completeness, contamination, *other in zip(*columns, strict=True):
        yield name, other[0] if other and "Specific" in other[1] else completeness, contamination


def _percent(path: StrPath, name: str, cell: str) -> float:
    try:
        value = float(cell.replace(",", ".").removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f"{path}: {name!r} has {cell!r} where a percentage belongs.")
    return value


def best_first(sketches: Sketches, qualities: Sequence[Quality | None]) -> Integers:
    """The genomes' numbers. Those without estimates come last, and equals keep their order."""
    is_unknown = np.array([quality is None for quality in qualities])
    completeness, contamination = np.array([quality or (0, 0) for quality in qualities]).T
    contiguity = np.log10(sketches.n50)
    by_estimates = completeness - CONTAMINATION_WEIGHT * contamination + TENFOLD_N50 * contiguity
    # 100 ln(length) gains a point for each percent of length.
    by_size = 100 * np.log(sketches.lengths) + TENFOLD_N50_WITHOUT_ESTIMATES * contiguity
    return np.lexsort((-np.where(is_unknown, by_size, by_estimates).round(6), is_unknown))
