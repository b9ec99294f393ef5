"""Some of a table's features, on which possible terms of the design are tried."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Self

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.network.algebra import (
    centred_ranks,
    orthonormal_rows,
    products,
    scattered,
    squares_between,
)
from geneloom.network.design import CLUSTERS, SUBJECTS, Design, Term
from geneloom.network.residuals import residuals_of
from geneloom.network.state import Network
from geneloom.network.strata import label_means
from geneloom.network.transform import Transformed, transformed

MOST_FEATURES = 400  # scattered ones stand for the rest, with the most abundant
MOST_SCREENED_VALUES, MOST_SCREENED_SAMPLES = 500_000, 500
LINKED_Z, LEAST_LINKED = 3.7, 6  # by chance, a feature of the subset has a tenth of such a link
PROBES = 30  # features, whose correlations with the others stand for all
LEAST_Z = 5.0  # not 3: there may be hundreds of columns, and the null has a long tail
LEAST_FREEDOM_LEFT = 0.4  # of the samples; subjects with two samples each leave a half
LIKELY_SOURCES, LEAST_OF_A_SOURCE = 3, 0.25  # the features that a term explains best; of each
AHEAD = 0.6  # what a term leaves of such a feature, against what it leaves of the third
SAME_RANKS = 0.98  # Spearman's correlation


@dataclass(frozen=True)
class Subset:
    """The features, before any adjustment."""

    host: Device
    names: list[str]
    shares: Floats  # of their samples' totals
    logs: list[Transformed]  # the same rows, table by table

    @classmethod
    def of(cls, network: Network) -> Self:
        """As log-ratios: the latent model's size factors differ between habitats, and hide them."""
        options, most = network.options, MOST_FEATURES // len(network.tables) + 1
        options = replace(options, transform="none" if options.transform == "none" else "clr")
        names, shares, logs = [], [], []
        for table in network.tables:
            abundant = np.argsort([-(x.mean_share or 0) for x in table.nodes], kind="stable")
            some = np.union1d(scattered(len(table.nodes), most), abundant[: most // 4])
            values, margins = table.values[some], table.margins
            names += [table.nodes[at].name for at in some.tolist()]
            shares.append(values / np.where(margins.negative > 0, 1, margins.totals))
            logs.append(transformed(network.host, values, margins, options, table.counts))
        return cls(network.host, names, np.concatenate(shares), logs)

    def less(self, terms: tuple[Term, ...], regress_depth: bool = False) -> "Sketch | None":
        """None if the terms leave too little."""
        found = residuals_of(self.host, self.logs, (), Design(terms), regress_depth)
        numbers = np.flatnonzero(found.varies)
        if len(numbers) < 2 or not found.allows_tests:
            return None
        rows = found.units[numbers, : self.shares.shape[1]]
        r = products(self.host, rows, rows[scattered(len(rows), PROBES)])
        independent = 1 / max(np.square(r).mean() - 1 / found.freedom, 1 / len(rows))
        return Sketch(self, numbers, rows, found.freedom, independent)

    def linked(self, terms: tuple[Term, ...]) -> "Sketch | None":
        """Less the terms and depth, and only the features that correlate with two others."""
        if not (sketch := self.less(terms, regress_depth=True)):
            return None
        rows = sketch.rows[:, scattered(sketch.rows.shape[1], MOST_SCREENED_SAMPLES)]
        share = rows.shape[1] / sketch.rows.shape[1]
        least = LINKED_Z * sqrt(share / sketch.freedom)
        kept = (abs(products(self.host, rows, rows)) > least).sum(axis=1) > 2  # itself is one
        if kept.sum() < LEAST_LINKED:
            return None
        return replace(sketch, numbers=sketch.numbers[kept], rows=sketch.rows[kept])


def _slope_within(host: Device, numbers: Floats, labels: Integers) -> Floats:
    """A unit row of the numbers less their labels' means."""
    return orthonormal_rows(host, numbers - label_means(numbers[None], labels).take(labels, axis=1))


def fitted(host: Device, rows: Floats, term: Term) -> Floats:
    """The least-squares fit of the term to each of the `rows`."""
    labels = term.labels_or_zeros(rows.shape[1])
    fit = label_means(rows, labels).take(labels, axis=1)
    if term.numbers is not None:
        slope = _slope_within(host, term.numbers, labels)
        fit += products(host, rows, slope) * slope
    return fit


@dataclass(frozen=True)
class Sketch:
    """Unit rows of those features, less the terms so far."""

    subset: Subset
    numbers: Integers  # each row's place in the subset
    rows: Floats
    freedom: int
    independent: float  # correlated features are as good as so many independent ones

    def best(self, terms: list[Term]) -> Term | None:
        """The one that explains most for its price, with PERMANOVA's adjusted R squared."""
        scored = []
        for term in terms:
            if self._price(term) < 1 - LEAST_FREEDOM_LEFT:
                explained = float(self._explained(term).mean())
                whose = "it explains" if term.type not in (CLUSTERS, SUBJECTS) else "they explain"
                why = f"{whose} {explained:.0%} of the variation between samples"
                scored.append(replace(term, explained=explained, why=why))
        return max(scored, key=lambda x: (x.explained or 0) - self._price(x) / 6, default=None)

    @cached_property
    def _screened(self) -> Floats:
        """With thousands of samples, fewer features tell as much."""
        most = max(MOST_SCREENED_VALUES // self.rows.shape[1], 2 * PROBES)
        return self.rows[scattered(len(self.rows), most)]

    def _explained(self, term: Term) -> Floats:
        """Each feature's adjusted R squared, more quickly than from `fitted`."""
        host, rows = self.subset.host, self._screened
        labels = term.labels_or_zeros(rows.shape[1])
        squares = squares_between(host, rows, labels)
        if term.numbers is not None:
            slope = _slope_within(host, term.numbers, labels)
            squares += np.square(products(host, rows, slope))[:, 0]
        return (squares - self._price(term)) / (1 - self._price(term))

    def _price(self, term: Term) -> float:
        """The share of the degrees of freedom that it takes, and so explains by chance."""
        return term.cost / self.freedom

    def is_significant(self, term: Term) -> bool:
        """By Box's (1954) approximation."""
        error = sqrt(2 * term.cost / self.independent) / self.freedom
        return (term.explained or 0) * (1 - self._price(term)) > LEAST_Z * error

    def is_worth(self, term: Term, least: float) -> bool:
        """Whether it explains `least` and half its price, as a root mean square over the features.

        So a batch that moves a few features far counts as one that moves all a little. It takes two
        to make an edge, so the feature that it moves most counts as the second does.
        """
        squares = np.sort(np.square(self._explained(term)))
        squares[-1] = squares[-2]
        price = self._price(term)
        by_chance = 2 * term.cost / (self.freedom * self.freedom * (1 - price))
        needed = max(least, price / 2)
        return bool(squares.mean() - by_chance >= needed * needed)

    def source(self, term: Term) -> str | None:
        """The feature that the term was derived from, if any, as an enterotype may be from a hub.

        A quantity then has that feature's ranks. Or the other features follow it within the term's
        labels as they do between them, which they do not for the marker of a true confounder.
        """
        fit = fitted(self.subset.host, self.rows, term)
        explained = np.square(fit).sum(axis=1)
        for at in np.argsort(-explained, kind="stable")[:LIKELY_SOURCES].tolist():
            if self._has_its_ranks(term, at) or self._acts_through(term, fit, explained, at):
                return self.subset.names[self.numbers[at]]
        return None

    def _has_its_ranks(self, term: Term, at: int) -> bool:
        if term.numbers is None:
            return False
        host, shares = self.subset.host, self.subset.shares[self.numbers[at]]
        a, b = (orthonormal_rows(host, centred_ranks(x)[None]) for x in (shares, term.numbers))
        return bool(abs(products(host, a, b).item()) > SAME_RANKS)

    def _acts_through(self, term: Term, fit: Floats, explained: Floats, at: int) -> bool:
        """A site has many markers, so less is asked of a feature that is far ahead of the rest."""
        is_ahead = 1 - explained[at] < AHEAD * (1 - np.sort(explained)[-3:][0])
        # Where a feature is absent, its log-ratio only shows the sample's depth.
        seen = (self.subset.shares[self.numbers[at], None] != 0) * 1.0
        labels = term.labels_or_zeros(seen.size)
        present = label_means(seen, labels)[0, labels] >= 0.5
        parts = np.array([fit[at], (self.rows[at] - fit[at]) * present])
        shows = (is_ahead or present.all()) and np.square(parts[1]).sum() > 1e-9
        if not shows or explained[at] < LEAST_OF_A_SOURCE:
            return False
        slopes = products(self.subset.host, self.rows, parts) / np.square(parts).sum(axis=1)
        between, within = np.delete(slopes, at, axis=0).T
        along = np.square(between).sum()
        is_most = along * explained[at] > (explained.sum() - explained[at]) / 2
        return bool(is_most and (between * within).sum() > (1 if is_ahead else 2) / 3 * along)
