"""Columns of the metadata, as numbers or labels."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import Exclusions, some_of
from geneloom.formats.delimited import key
from geneloom.formats.metadata import Metadata, titled
from geneloom.formats.table_numbers import is_number
from geneloom.kernels import Floats
from geneloom.network.options import EVERYTHING, NetworkOptions

MOST_LABELS_LIKELY = 12


def check_columns(metadata: Metadata | None, options: NetworkOptions) -> None:
    exempt = [title for title in options.no_adjust if title.casefold() != EVERYTHING]
    compared = [] if options.compare is None else [options.compare]
    for title in (
        *options.covariates,
        *options.metadata_nodes,
        *options.categorical,
        *exempt,
        *compared,
    ):
        if metadata is None:
            raise InputError(f"the column {title!r} needs a metadata file, and none is given")
        metadata.column(title)


def _in_one_case(cells: dict[str, str], title: str, exclusions: Exclusions) -> dict[str, str]:
    """Labels that differ only in letter case take their commonest spelling."""
    usual: dict[str, str] = {}
    for label, _ in Counter(cells.values()).most_common():
        if (other := usual.setdefault(label.casefold(), label)) != label:
            exclusions.warn(
                f"in the column {title!r}, {label!r} is read as {other!r}. To keep them apart, "
                "name the column in categorical."
            )
    return {name: usual[label.casefold()] for name, label in cells.items()}


def is_declared(title: str, metadata: Metadata, options: NetworkOptions) -> bool:
    """Whether the options, or the file itself, say that a column holds labels."""
    return title in metadata.categorical or key(title) in map(key, options.categorical)


def _declaring(title: str, options: NetworkOptions) -> str:
    return shlex.join(["--categorical", *options.categorical, title])


def may_be_mistyped(cells: Sequence[str]) -> bool:
    """Labels that are mostly numbers, or mostly different, may be a quantity with a slip in it."""
    labels, most = set(cells), 0.75 * len(cells)  # subjects with one or two samples stay under it
    return len(labels) > min(2 * sum(not is_number(label) for label in labels), most)


@dataclass(frozen=True)
class Variable:
    """A column of the metadata, with a value for each sample."""

    title: str
    numbers: Floats | None = None
    labels: list[str] | None = None

    @property
    def varies(self) -> bool:
        return len(set(self.labels or ()) if self.numbers is None else np.unique(self.numbers)) > 1

    def rows(self) -> dict[str, Floats]:
        """Its numbers, or a row of 0 and 1 for each label; of two, the later in the alphabet."""
        if self.numbers is not None:
            return {self.title: self.numbers}
        values = np.array(self.labels, object)
        return {f"{self.title}={x}": (values == x).astype(np.float64) for x in self._own_labels()}

    def terms(self) -> list[str]:
        """The names of those rows that each cost a degree of freedom."""
        if self.labels is None:
            return [self.title]
        return [f"{self.title}={x}" for x in self._own_labels()[: len(set(self.labels)) - 1]]

    def _own_labels(self) -> list[str]:
        labels = sorted(set(self.labels or ()))
        return labels[1:] if len(labels) == 2 else labels


def variable(
    metadata: Metadata,
    title: str,
    samples: Sequence[str],
    options: NetworkOptions,
    exclusions: Exclusions,
) -> Variable:
    spelled = titled(metadata.source, metadata.columns, title)
    cells = {name: metadata.columns[spelled][name] for name in samples}
    declared = is_declared(spelled, metadata, options)
    chosen = replace(metadata, columns={spelled: cells})
    if not declared and (numbers := chosen.numbers(spelled)) is not None:
        distinct = set(numbers.values())
        if 2 < len(distinct) <= MOST_LABELS_LIKELY and all(x.is_integer() for x in distinct):
            exclusions.warn(
                f"the column {spelled!r} is used as a quantity. If its {len(distinct)} numbers "
                f"are labels, such as batches, add {_declaring(spelled, options)}"
            )
        return Variable(spelled, np.array(list(numbers.values())))
    if not declared:
        cells = _in_one_case(cells, spelled, exclusions)
    labels = sorted(set(cells.values()))
    if not declared and may_be_mistyped(list(cells.values())):
        words = [label for label in labels if not is_number(label)]
        mixed = f", and some are not numbers ({some_of(words or labels)}). Mend those, or if"
        raise InputError(
            f"{metadata.source}: the column {spelled!r} has {len(labels):,} different values in "
            f"{len(samples):,} samples{mixed if len(words) < len(labels) else '. If'} they are "
            f"labels, add {_declaring(spelled, options)}"
        )
    return Variable(spelled, labels=list(cells.values()))


def group_labels(
    metadata: Metadata,
    title: str,
    samples: Sequence[str],
    options: NetworkOptions,
    exclusions: Exclusions,
) -> dict[str, str]:
    """The label of each sample that has one. Numbers are labels too."""
    spelled = titled(metadata.source, metadata.columns, title)
    cells = {name: cell for name in samples if (cell := metadata.columns[spelled].get(name))}
    return (
        cells
        if is_declared(spelled, metadata, options)
        else _in_one_case(cells, spelled, exclusions)
    )


def labels_of(
    metadata: Metadata, samples: Sequence[str], options: NetworkOptions
) -> list[list[str]]:
    """Those of each categorical covariate. Its warnings wait until the samples are settled."""
    quiet = Exclusions(logged=False)
    found = (variable(metadata, title, samples, options, quiet) for title in options.covariates)
    return [column.labels for column in found if column.labels]
