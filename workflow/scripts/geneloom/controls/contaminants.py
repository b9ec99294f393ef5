"""A table's control samples, and the features that its blanks show to be contaminants."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.matrix import SampleSubset
from geneloom.controls.marks import Marks, column_titled, read_marks
from geneloom.controls.options import ControlOptions
from geneloom.controls.prevalence import Prevalence, mantel_haenszel_scores, prevalence_scores
from geneloom.exclusions import Exclusions
from geneloom.formats.metadata import Metadata
from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Device, Floats, Integers

log = logging.getLogger(__name__)

THRESHOLD = 0.1  # decontam's default
# A sample's own DNA dilutes a contaminant, so its share of the blanks is the larger. An organism
# that leaks from the samples has no more of the blanks than of them. In decontam's oral study, the
# least ratio among 124 contaminants is 3.7.
LEAST_SHARE_RATIO = 2
# The test of high shares. At 0.01 it would take organisms that leak into shallow blanks by chance,
# and with more samples at a high share, those that leak from one habitat of several.
HIGH_SHARE_THRESHOLD, MOST_SAMPLES_AT_HIGH_SHARE = 0.001, 0.1
# Samples called "control" are an arm of the study if they are nearly as deep and as rich as the
# others, and either are this share of all samples or have this share of the others' mean profile.
LEAST_LIKENESS_OF_AN_ARM, LEAST_SHARE_OF_AN_ARM, LEAST_OVERLAP_OF_AN_ARM = 0.6, 0.2, 0.5


def _no_integers() -> Integers:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Contaminants:
    """Rows of a table, by rising score."""

    rows: Integers = field(default_factory=_no_integers)
    scores: Floats = field(default_factory=lambda: np.empty(0))
    in_blanks: Integers = field(default_factory=_no_integers)
    in_samples: Integers = field(default_factory=_no_integers)
    share_of_blanks: Floats = field(default_factory=lambda: np.empty(0))  # the mean
    share_of_samples: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Controls:
    column: str  # of the metadata, which marks them
    blanks: list[str]
    mocks: list[str]
    batch_labels: list[str]  # for each sample of the table
    batches: int = 0  # that were tested, each by itself; 0 if the blanks hold nothing
    contaminants: Contaminants = field(default_factory=Contaminants)

    def sample_reasons(self) -> dict[str, str]:
        """Why each is no sample of a network."""
        return {
            name: f"a {role}, by the column {self.column}"
            for role, names in (("blank", self.blanks), ("mock", self.mocks))
            for name in names
        }

    def summary(self, lists: Sequence[Contaminants]) -> dict[str, Any]:
        """`lists` are all that these blanks showed, in any table and of features or groups."""
        return {
            "column": self.column,
            "blanks": self.blanks,
            "mocks": self.mocks,
            "batches": self.batches,
            "contaminants": sum(len(found.rows) for found in lists),
            "share_of_samples": round(float(self.contaminants.share_of_samples.sum()), 6),
        }

    def methods(self, lists: Sequence[Contaminants]) -> list[str]:
        """Sentences for a paper."""
        removed = sum(len(found.rows) for found in lists)
        counts = (("blanks", len(self.blanks)), ("mock communities", len(self.mocks)))
        controls = " and ".join(f"{role} ({count:,})" for role, count in counts if count)
        sentences = [f"The {controls} were not used as samples."]
        if self.batches:
            batches = (
                f" within each of {self.batches:,} batches, or by the Mantel-Haenszel test over "
                "them,"
            )
            sentences.append(
                f"Features with a score under {THRESHOLD:g} by the prevalence method of decontam "
                f"(Davis et al., 2018){batches * (self.batches > 1)} and with over "
                f"{LEAST_SHARE_RATIO} times the mean relative abundance in blanks that they had in "
                "samples were removed as contaminants. So were those with that ratio which "
                "exceeded half of their mean in blanks more often in blanks than in samples "
                f"(p < {HIGH_SHARE_THRESHOLD:g}), and in at most {MOST_SAMPLES_AT_HIGH_SHARE:.0%} "
                f"of the samples ({removed:,} in all)."
            )
        return sentences


def find_controls(
    host: Device,
    table: SparseRows,
    samples: Sequence[str],
    metadata: Metadata | None,
    options: ControlOptions,
    exclusions: Exclusions,
) -> Controls | None:
    """None if the table has no control. Give it whole, before any filter by depth."""
    marks = read_marks(metadata, options.blanks, exclusions.warn)
    if marks is None or metadata is None:
        return None
    if (arm := marks.ambiguous) and _is_study_arm(host, table, samples, marks):
        words = sorted({metadata.column(marks.column)[name] for name in marks.blanks})
        exclusions.warn(
            f"the {len(arm):,} samples that look like controls in the column {marks.column!r} are "
            "as deep and as rich as the others, so they are not taken for blanks. If "
            f"they are, set --blanks '{marks.column}={','.join(words)}'."
        )
        marks = replace(marks, blanks=marks.blanks - arm, mocks=marks.mocks - arm)
    blanks, mocks = ([x for x in samples if x in some] for some in (marks.blanks, marks.mocks))
    if not blanks and not mocks:
        return None
    found = Controls(marks.column, blanks, mocks, _batch_labels(metadata, samples))
    if blanks and table.values.min(initial=0) < 0:
        exclusions.warn("the table has values below 0, so its blanks cannot reveal contaminants")
    elif blanks:
        found = with_contaminants(host, table, samples, found)
    log.info(
        "the column %r marks %d blanks and %d mocks; %d features are contaminants",
        *(found.column, len(blanks), len(mocks), len(found.contaminants.rows)),
    )
    return found


def with_contaminants(
    host: Device, table: SparseRows, samples: Sequence[str], controls: Controls
) -> Controls:
    """`controls`, with what their blanks show about the rows of `table`."""
    totals = table.column_sums(host, len(samples))
    blanks, true_samples = _columns(samples, totals, controls.blanks, controls.mocks)
    if not len(blanks) or not len(true_samples):
        return replace(controls, batches=0, contaminants=Contaminants())
    batches = _batches(np.array(controls.batch_labels), blanks, true_samples)
    features = _BlankFeatures(host, table, totals, blanks)
    found = _contaminants(features, batches, blanks, true_samples)
    return replace(controls, batches=len(batches), contaminants=found)


def _columns(
    samples: Sequence[str], totals: Floats, blanks: Collection[str], mocks: Collection[str]
) -> tuple[Integers, Integers]:
    """Those of the blanks and of the true samples. An empty one is in neither."""
    is_blank, is_mock = (np.isin(samples, list(names)) for names in (blanks, mocks))
    filled = totals != 0
    return np.flatnonzero(is_blank & filled), np.flatnonzero(~is_blank & ~is_mock & filled)


def _is_study_arm(host: Device, table: SparseRows, samples: Sequence[str], marks: Marks) -> bool:
    totals = table.column_sums(host, len(samples))
    marked, others = _columns(samples, totals, marks.ambiguous, marks.blanks | marks.mocks)
    if not len(marked) or not len(others):
        return bool(len(marked))
    if len(marked) < LEAST_SHARE_OF_AN_ARM * (len(marked) + len(others)):
        means = (
            SampleSubset(host, table, totals, x).summed_shares() / len(x) for x in (marked, others)
        )
        if np.minimum(*means).sum() < LEAST_OVERLAP_OF_AN_ARM:
            return False
    richness = np.bincount(table.columns, minlength=len(totals))
    return all(
        np.median(measure[marked]) >= LEAST_LIKENESS_OF_AN_ARM * np.median(measure[others])
        for measure in (np.abs(totals), richness)
    )


def _batch_labels(metadata: Metadata, samples: Sequence[str]) -> list[str]:
    cells = metadata.columns.get(column_titled(metadata, "batch") or "", {})
    return [cells.get(name, "").casefold() for name in samples]


def _batches(
    labels: NDArray[np.str_], blanks: Integers, true_samples: Integers
) -> list[tuple[Integers, Integers]]:
    """The blanks and the true samples of each batch that has blanks.

    Blanks that share a batch with no sample are compared with all samples.
    """
    paired = np.isin(labels[blanks], labels[true_samples])
    batches = [
        (blanks[labels[blanks] == label], true_samples[labels[true_samples] == label])
        for label in np.unique(labels[blanks[paired]])
    ]
    return batches if paired.all() else [*batches, (blanks[~paired], true_samples)]


class _BlankFeatures:
    """The rows that some blank has. No other can be a contaminant."""

    def __init__(self, host: Device, table: SparseRows, totals: Floats, blanks: Integers) -> None:
        self.rows = np.flatnonzero(SampleSubset(host, table, totals, blanks).summed_shares())
        self._host, self._totals, self._table = host, totals, table.take(host, self.rows)
        self._presence = replace(self._table, values=np.ones(len(self._table.values)))

    def prevalence(self, blanks: Integers, samples: Integers) -> Prevalence:
        return self._counted(self._presence, blanks, samples)

    def prevalence_at_high_share(
        self, rows: Integers, blanks: Integers, samples: Integers
    ) -> Prevalence:
        """Of some `rows`, each counted only where it has over half its mean share of the blanks."""
        table, half = self._table.take(self._host, rows), self.mean_share(blanks)[rows] / 2
        is_high = table.values > half.repeat(np.diff(table.starts)) * self._totals[table.columns]
        return self._counted(replace(table, values=is_high.astype(np.float64)), blanks, samples)

    def mean_share(self, columns: Integers) -> Floats:
        subset = SampleSubset(self._host, self._table, self._totals, columns)
        return subset.summed_shares() / len(columns)

    def are_concentrated(self, blanks: Integers, samples: Integers) -> NDArray[np.bool_]:
        return self.mean_share(blanks) > LEAST_SHARE_RATIO * self.mean_share(samples)

    def _counted(self, presence: SparseRows, blanks: Integers, samples: Integers) -> Prevalence:
        ones = np.ones(len(self._totals))
        in_blanks, in_samples = (
            SampleSubset(self._host, presence, ones, columns).summed_shares().astype(np.int64)
            for columns in (blanks, samples)
        )
        return Prevalence(len(blanks), len(samples), in_blanks, in_samples)


def _contaminants(
    features: _BlankFeatures,
    batches: list[tuple[Integers, Integers]],
    blanks: Integers,
    samples: Integers,
) -> Contaminants:
    """A feature's score is its least in any batch, as in decontam, or that of all together."""
    counts = [features.prevalence(*batch) for batch in batches]
    scores = np.ones(len(features.rows))
    for batch, prevalence in zip(batches, counts, strict=True):
        np.minimum(
            scores,
            prevalence_scores(prevalence),
            out=scores,
            where=features.are_concentrated(*batch),
        )
    if len(batches) > 1:  # one or two blanks a plate can show nothing by themselves
        together = mantel_haenszel_scores(counts)
        np.minimum(scores, together, out=scores, where=features.are_concentrated(blanks, samples))
    compared = np.unique(np.concatenate([of_batch for _, of_batch in batches]))
    missed = np.flatnonzero((scores >= THRESHOLD) & features.are_concentrated(blanks, compared))
    scores[missed] = _high_share_scores(features.prevalence_at_high_share(missed, blanks, compared))
    found = np.argsort(scores, kind="stable")[: np.count_nonzero(scores < THRESHOLD)]
    overall = features.prevalence(blanks, samples)
    return Contaminants(
        rows=features.rows[found],
        scores=scores[found],
        in_blanks=overall.in_blanks[found],
        in_samples=overall.in_samples[found],
        share_of_blanks=features.mean_share(blanks)[found],
        share_of_samples=features.mean_share(samples)[found],
    )


def _high_share_scores(counts: Prevalence) -> Floats:
    """Deep samples have traces of a contaminant as often as shallow blanks have it at all, but
    seldom such a share. Cross-talk gives a blank no larger share than the samples have.

    The score is 1 unless it passes this test's own threshold.
    """
    scores = prevalence_scores(counts)
    is_seldom_high = counts.in_samples <= MOST_SAMPLES_AT_HIGH_SHARE * counts.samples
    return np.where(is_seldom_high & (scores < HIGH_SHARE_THRESHOLD), scores, 1)
