"""A study's design: what the samples are adjusted for, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from geneloom.kernels import Floats, Integers
from geneloom.network.strata import Strata, numbered
from geneloom.network.variables import Variable

# What can be adjusted for. The first two are columns of the metadata.
LABELS, QUANTITY, CLUSTERS, SUBJECTS = "labels", "quantity", "clusters", "subjects"
GRADIENT, RELATED_SAMPLES, HIDDEN_FACTORS = "gradient", "related_samples", "hidden_factors"


@dataclass(frozen=True)
class Term:
    """One thing that is adjusted for. Its `labels` make strata, and its `numbers` get a slope."""

    name: str
    type: str
    why: str
    automatic: bool = True
    explained: float | None = None  # its adjusted R squared, given the terms before it
    labels: Integers | None = None  # of each sample, from 0
    numbers: Floats | None = None
    label_names: tuple[str, ...] = ()  # of a column: all but one of its labels
    count: int | None = None  # of hidden factors

    @property
    def levels(self) -> int | None:
        return self.count if self.labels is None else int(self.labels.max()) + 1

    @property
    def cost(self) -> int:
        """In degrees of freedom."""
        return max(1, (self.levels or 1) - 1 + (self.numbers is not None))

    def labels_or_zeros(self, samples: int) -> Integers:
        """A slope alone has one label for all samples."""
        return np.zeros(samples, np.int64) if self.labels is None else self.labels

    def take(self, samples: Integers) -> "Term":
        labels = None if self.labels is None else numbered(self.labels[samples])
        numbers = None if self.numbers is None else self.numbers[samples]
        return replace(self, labels=labels, numbers=numbers)


@dataclass(frozen=True)
class Design:
    terms: tuple[Term, ...] = ()
    metadata_nodes: tuple[Variable, ...] = ()
    protected: tuple[Term, ...] = ()  # the columns of those nodes and of `no_adjust`
    declined: dict[str, str] = field(default_factory=dict)  # why each was not adjusted for
    # Labels, such as subjects, that cannot be strata. The tests allow for their dependence.
    repeated: Term | None = None

    def plus(self, *terms: Term) -> "Design":
        """A term replaces an earlier one of its column."""
        new = {(term.name, term.type) for term in terms}
        kept = (term for term in self.terms if (term.name, term.type) not in new)
        return replace(self, terms=(*kept, *terms))

    @property
    def with_protected(self) -> tuple[Term, ...]:
        """All that a further term is judged without."""
        return (*self.terms, *self.protected)

    @property
    def stratifying(self) -> list[Term]:
        return [term for term in self.terms if term.labels is not None]

    @cached_property
    def strata(self) -> Strata | None:
        """The ranges of a quantity make no blocks, since a feature passes smoothly between them."""
        columns = [x.labels for x in self.terms if x.labels is not None and x.numbers is None]
        ranges = [x.labels for x in self.terms if x.labels is not None and x.numbers is not None]
        return Strata.of(columns, ranges) if columns or ranges else None

    @property
    def stratum_count(self) -> int:
        return int(self.strata.stratum.max()) + 1 if self.strata else 0


def named_term(variable: Variable) -> Term:
    """Of a column that the options name."""
    why, title = "it is named as a covariate", variable.title
    if variable.labels is None:
        return Term(title, QUANTITY, why, False, numbers=variable.numbers)
    labels = numbered(variable.labels)
    return Term(title, LABELS, why, False, labels=labels, label_names=tuple(variable.terms()))


def indicators(terms: Sequence[Term], samples: int) -> Floats:
    """Rows that span a constant and the terms."""
    rows = [np.ones((1, samples))]
    for term in terms:
        if term.labels is not None:
            rows.append(np.equal.outer(np.arange(1, term.labels.max() + 1), term.labels) * 1.0)
        if term.numbers is not None:
            rows.append(term.numbers[None] / max(np.abs(term.numbers).max(), 1e-300))
    return np.concatenate(rows)
