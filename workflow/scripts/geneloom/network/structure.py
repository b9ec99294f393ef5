"""Finds the design: differences between samples that no option names, and that would show as edges.

Columns of the metadata join one at a time, each judged on the table less those before it. Then come
distinct kinds of samples and repeated subjects, where what is left still shows them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from geneloom.exclusions import some_of
from geneloom.formats.delimited import key
from geneloom.kernels import Integers
from geneloom.network.algebra import orthonormal_rows
from geneloom.network.clusters import distinct_clusters, refined
from geneloom.network.columns import readings, with_ranges
from geneloom.network.design import (
    CLUSTERS,
    GRADIENT,
    QUANTITY,
    SUBJECTS,
    Design,
    Term,
    indicators,
    named_term,
)
from geneloom.network.gradients import hidden_gradients
from geneloom.network.repeats import LEAST_FEATURES, likely_subjects
from geneloom.network.sketch import LEAST_FREEDOM_LEFT, Sketch, Subset, fitted
from geneloom.network.state import Network
from geneloom.network.variables import Variable, variable

MOST_COLUMNS = 5
LEAST_SUBJECTS = 8  # fewer labels are rather sites or batches
# A cause that explains this share of two features correlates them by as much, which a few hundred
# samples can show for the features that it moves most. Clusters are fitted to the data, so they
# must explain more.
LEAST_EXPLAINED, LEAST_EXPLAINED_BY_CLUSTERS = 0.05, 0.15
NOUNS = {CLUSTERS: "distinct kinds of samples", SUBJECTS: "sets of samples that repeat each other"}


def use_named_columns(network: Network) -> None:
    """Starts the design with the columns that the options name."""
    metadata, options = network.metadata, network.options
    if metadata is None:
        return
    covariates, nodes = (
        [variable(metadata, x, network.samples, options, network.exclusions) for x in titles]
        for titles in (options.covariates, options.metadata_nodes)
    )
    covariates = [x for x in covariates if x.varies]
    if options.plain:  # labels are variables of 0 and 1, and make no strata
        covariates = [Variable(*row) for x in covariates for row in x.rows().items()]
    terms, protected = (tuple(map(named_term, some)) for some in (covariates, nodes))
    network.design = Design(terms, tuple(nodes), protected)


def find_design(network: Network) -> None:
    if not network.options.adjusts:
        return
    subset, design, columns = Subset.of(network), network.design, _free_columns(network)
    sketch = subset.less(design.terms)
    if sketch:
        exempt = (sketch.best(columns.pop(key(title), [])) for title in network.options.no_adjust)
        design = replace(design, protected=(*design.protected, *filter(None, exempt)))
    # What a protected column explains must not come back as another column, or as clusters.
    if sketch and design.protected:
        sketch = subset.less(design.with_protected)
    network.design = design
    if not sketch:
        return
    selection = _Selection(design, sketch)
    for _ in range(MOST_COLUMNS):
        if not any(map(selection.offer, _worthy_columns(selection, columns))):
            break
    for term in _found_labels(selection) or _kinds_among_few_features(selection):
        selection.offer(term)
    for term in _gradients(selection):
        selection.offer(term)
    network.design = selection.design


@dataclass
class _Selection:
    design: Design
    sketch: Sketch  # less that design's terms and protected columns

    def offer(self, term: Term) -> bool:
        """Adds the term unless there is a reason not to, and says whether it did."""
        if feature := self.sketch.source(term):
            self._decline(term, f"it only follows {feature!r}, whose edges it would erase")
            return False
        if column := self._erased_by(term):
            self._decline(term, f"that would adjust most of {column!r} away")
            if term.numbers is None and term.cost >= LEAST_SUBJECTS and not self.design.repeated:
                self.design = replace(self.design, repeated=term)
            return False
        design = self.design.plus(term)
        sketch = self.sketch.subset.less(design.with_protected)
        if not sketch or sketch.freedom < LEAST_FREEDOM_LEFT * sketch.rows.shape[1]:
            self._decline(term, "too few degrees of freedom would be left")
            return False
        self.design, self.sketch = design, sketch
        return True

    def _decline(self, term: Term, why: str) -> None:
        self.design = replace(self.design, declined=self.design.declined | {term.name: why})

    def _erased_by(self, term: Term) -> str | None:
        """A protected column of which the term explains over half."""
        host, samples = self.sketch.subset.host, self.sketch.rows.shape[1]
        for column in self.design.protected:
            rows = orthonormal_rows(host, indicators([column], samples))[1:]
            left = np.square(rows - fitted(host, rows, term)).sum()
            if left < np.square(rows).sum() * (1 - term.cost / samples) / 2:
                return column.name
        return None


def _free_columns(network: Network) -> dict[str, list[Term]]:
    """By key, the readings of each column that no option uses. A named quantity may get ranges."""
    metadata, design = network.metadata, network.design
    if metadata is None:
        return {}
    listed = set(metadata.names)
    if absent := [name for name in network.samples if name not in listed]:
        network.exclusions.warn(
            f"{len(absent):,} of {len(network.samples):,} samples are not in the metadata, so its "
            f"columns cannot adjust for their differences: {some_of(absent)}"
        )
    used = {key(term.name) for term in design.with_protected}
    linear = {key(term.name) for term in design.terms if term.type == QUANTITY}
    return {
        key(title): [
            term
            for term in readings(metadata, title, network.samples, network.options)
            if key(title) not in used or (key(title) in linear and term.type == QUANTITY)
        ]
        for title in metadata.columns
    }


def _worthy_columns(selection: _Selection, columns: dict[str, list[Term]]) -> Iterator[Term]:
    """The best first. Each leaves `columns` as it is offered, and so do those far from worthy."""
    sketch, found = selection.sketch, []
    for title, terms in list(columns.items()):
        best = sketch.best(terms)
        if not best or not sketch.is_worth(best, LEAST_EXPLAINED / 3):
            del columns[title]
        elif sketch.is_significant(best) and sketch.is_worth(best, LEAST_EXPLAINED):
            found.append(best)
    # A first term with few labels gives the blocks; later, subjects should beat their attributes.
    is_first = not selection.design.stratifying
    for term in sorted(found, key=lambda x: -(x.explained or 0) / (x.cost if is_first else 1)):
        del columns[key(term.name)]
        yield term


def _found_labels(selection: _Selection) -> list[Term]:
    """Distinct kinds of samples and likely subjects, where the table shows them."""
    sketch, host = selection.sketch, selection.sketch.subset.host
    signs = np.sign(sketch.rows)  # which a few extreme values cannot sway
    signs -= signs.mean(axis=1, keepdims=True)
    found = [_best_labels(sketch, CLUSTERS, distinct_clusters(host, signs))]
    # Samples that hold only a handful of features are alike in twos and threes by chance.
    rich = np.median(np.count_nonzero(sketch.subset.shares, axis=0)) >= LEAST_FEATURES
    sought = rich and not selection.design.repeated
    if sought and (labels := likely_subjects(host, sketch.rows)) is not None:
        found.append(_best_labels(sketch, SUBJECTS, [labels]))
    return [term for term in found if term]


def _kinds_among_few_features(selection: _Selection) -> list[Term]:
    """A batch that moves few features is lost in the others' noise, so those are left out.

    The signs of a few correlated features would form clusters by themselves, so values are used.
    """
    design, host = selection.design, selection.sketch.subset.host
    linked = selection.sketch.subset.linked(design.with_protected)
    if not linked:
        return []
    ways = [refined(host, linked.rows, x) for x in distinct_clusters(host, linked.rows)]
    best = _best_labels(linked, CLUSTERS, ways)
    overall = best and selection.sketch.best([best])
    return [overall] if overall else []


def _gradients(selection: _Selection) -> Iterator[Term]:
    """Each as a slope or, if features follow it along curves, with ranges."""
    design = selection.design
    sketch = selection.sketch.subset.less(design.with_protected, regress_depth=True)
    found = hidden_gradients(sketch) if sketch else []
    for number, scores in enumerate(found, 1):
        name = f"hidden gradient {number}" if len(found) > 1 else "a hidden gradient"
        slope = Term(name, GRADIENT, "", numbers=scores)
        if best := selection.sketch.best(list(with_ranges(slope, np.ones(len(scores), bool)))):
            yield best


def _best_labels(sketch: Sketch, type_: str, ways: list[Integers]) -> Term | None:
    best = sketch.best([Term(f"{x.max() + 1:,} {NOUNS[type_]}", type_, "", labels=x) for x in ways])
    return best if best and (best.explained or 0) >= LEAST_EXPLAINED_BY_CLUSTERS else None
