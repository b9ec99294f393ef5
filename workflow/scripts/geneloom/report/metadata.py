"""What is known about the samples, as columns to colour them by."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.delimited import key
from geneloom.formats.metadata import Metadata, read_metadata, spelled_like

MOST_COLUMNS = 50
FEW_KINDS, MOST_KINDS = 6, 20  # so few numbers are always categories; the page has 20 colours
# Words in the title of a column whose numbers are names.
LABELS = {"batch", "run", "plate", "lane", "lot", "kit", "site", "centre", "center", "group", "id"}
LABELS |= {"subject", "patient", "participant", "donor", "mouse", "animal", "cage", "family"}
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@dataclass(frozen=True)
class Column:
    title: str
    values: list[str | None]  # by sample, as they were written
    numbers: list[float | None] | None
    is_quantity: bool  # or else its numbers are first shown as categories


def metadata_columns(
    paths: Sequence[StrPath],
    samples: Sequence[str],
    network: Mapping[str, Any],
    in_table: Metadata | None = None,
) -> list[Column]:
    """The columns that tell these samples apart, the most telling first. A later file wins."""
    options = network.get("options", {})
    declared = set(map(key, options.get("categorical", ())))
    columns = {}
    sources = [in_table, *(read_metadata(path, set(samples)) for path in paths)]
    for metadata in (spelled_like(source, samples) for source in sources if source):
        for title, cells in metadata.columns.items():
            if len(set(values := list(map(cells.get, samples)))) > 1:
                known = _numbers(replace(metadata, columns={title: cells}), title)
                numbers = list(map(known.get, samples)) if known else None
                is_quantity = bool(
                    numbers and key(title) not in declared and _measure(title, numbers)
                )
                columns[title] = Column(title, values, numbers, is_quantity)
    compared = [network["compare"]["column"]] if network.get("compare") else []
    adjusted = [each["name"] for each in network.get("adjusted", ())]
    noted = [
        *compared,
        *adjusted,
        *options.get("covariates", ()),
        *options.get("metadata_nodes", ()),
    ]
    first = {key(title): at - len(noted) for at, title in reversed(list(enumerate(noted)))}

    def rank(column: Column) -> float:
        few = len(set(column.values)) <= min(MOST_KINDS, len(samples) // 2)
        if key(column.title) in first:  # hundreds of subjects would all be grey
            return first[key(column.title)] if few or column.is_quantity else 0.5
        return 1 if column.is_quantity else 0 if few else 2

    return sorted(columns.values(), key=rank)[:MOST_COLUMNS]


def _numbers(metadata: Metadata, title: str) -> dict[str, float] | None:
    try:
        return metadata.numbers(title)
    except InputError:  # numbers in doubt can still be shown as they were written
        return None


def _measure(title: str, numbers: list[float | None]) -> bool:
    """Whether they measure something. Batches and subjects are often numbered too."""
    known = [number for number in numbers if number is not None]
    kinds = sorted(set(known))
    if len(kinds) <= FEW_KINDS:
        return False
    is_label = not LABELS.isdisjoint(map(str.lower, WORD.findall(title)))
    is_counted_off = kinds == list(range(1, len(kinds) + 1))
    repeats = len(kinds) <= min(MOST_KINDS, len(known) // 2)
    are_whole = all(number == int(number) for number in kinds)
    return not (are_whole and repeats and (is_label or is_counted_off))
