"""What each sample is made of, by taxon or by group, and each node's share of it."""

import base64
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import strings_of
from geneloom.formats.annotations import read_columns
from geneloom.formats.names import texts
from geneloom.kernels import Floats, Integers
from geneloom.labels.membership import Groups
from geneloom.report.labels import SHOWN_RANKS
from geneloom.report.outline import Outline, Sums
from geneloom.taxonomy.columns import distinct
from geneloom.taxonomy.lineages import UNASSIGNED
from geneloom.taxonomy.taxa import Taxa

MOST_PARTS = 14  # more colours cannot be told apart in thin bars
MOST_SUMS = 1 << 23  # of parts in samples, at each level
MOST_SHARES = 1 << 21  # of nodes in samples: 5.6 MB of the page
LEAST_SAMPLES_KEPT = 200
DECADES, CODES = 12, (1 << 16) - 1


@dataclass(frozen=True)
class Composition:
    level: str  # a rank, or what else the parts are
    names: list[str]  # of the most abundant parts
    labels: list[str]
    percents: list[list[float]]  # of each of them in each sample that is drawn
    unassigned: list[float]  # likewise, of what is in no part at all


@dataclass(frozen=True)
class NodeShares:
    """Of the first `nodes`. Code 0 is none, and the others are spread evenly over the `decades`."""

    nodes: int
    samples: list[int]  # places among those that are drawn
    codes: str  # by node, then by sample: two bytes each, the lower first, in base 64
    decades: int = DECADES


@dataclass(frozen=True)
class Pairs:
    """Rows of a table, and the place among `names` that each belongs to."""

    names: list[str]
    features: Integers
    groups: Integers

    def sums(self, wanted: list[str], samples: Integers, *, also_all: bool = False) -> Sums:
        """A row for each wanted name and, with `also_all`, a last one for all names together."""
        place = {name: at for at, name in enumerate(wanted)}
        features = self.features
        rows = np.array([place.get(name, -1) for name in self.names], np.int64)[self.groups]
        if also_all:
            each = np.unique(features)
            features, rows = (
                np.append(features, each),
                np.append(rows, np.full_like(each, len(wanted))),
            )
        kept = np.flatnonzero(rows >= 0)
        kept = kept[np.argsort(features[kept], kind="stable")]
        return Sums(features[kept], rows[kept], len(wanted) + also_all, samples)

    def largest(self, row_sums: Floats, samples: int) -> list[str]:
        """By falling abundance, as many as there is room to sum."""
        sums = np.bincount(self.groups, row_sums[self.features], len(self.names))
        order = np.argsort(-sums, kind="stable")[: max(MOST_PARTS, MOST_SUMS // samples)]
        return [self.names[at] for at in order.tolist() if sums[at] > 0]


def named_rows(outline: Outline, names: list[str]) -> Pairs:
    """Each name stands for its own row."""
    rows = outline.index.find(strings_of(names))
    return Pairs(names, rows[rows >= 0], np.flatnonzero(rows >= 0))


def rows_of_sums(outline: Outline) -> Pairs:
    """Of a table of sums, whose last row holds what is unassigned."""
    names = texts(outline.features)[:-1]
    return Pairs(names, np.arange(len(names)), np.arange(len(names)))


def listed_groups(outline: Outline, path: Path) -> Pairs:
    """From a network's .groups.tsv."""
    listed = read_columns(path, outline.host, outline.index, ["group"])
    names, groups = distinct(outline.host, listed.column("group"))
    rows = outline.index.find(listed.names)
    return Pairs(names, rows[rows >= 0], groups[rows >= 0])


def taxa_of_rank(taxa: Taxa, rank: str) -> Pairs:
    """As the nodes of a network by that rank, of which one may be the unassigned."""
    names, of_feature = taxa.at_rank(rank)
    return Pairs(names, *Groups(names, of_feature).pairs())


def taxa_by_rank(taxa: Taxa) -> dict[str, Pairs]:
    """The ranks that have a taxon. Excluded taxa, and features without a lineage, are in none."""
    found = {}
    for rank in SHOWN_RANKS:
        try:
            names, of_feature = taxa.at_rank(rank)
        except InputError:  # the ranks of these lineages are not known
            return {}
        if any(name != UNASSIGNED and not name.endswith("__unclassified") for name in names):
            is_named = np.array([*(name != UNASSIGNED for name in names), False])
            groups = Groups(names, np.where(is_named[of_feature], of_feature, -1))
            found[rank] = Pairs(names, *groups.pairs())
    return found


def composition_of(
    level: str, names: list[str], labels: list[str], sums: Sums, totals: Floats, drawn: Integers
) -> Composition:
    """`sums` are of every sample, with a last row for all parts together."""
    parts = 100 * sums.values[: len(names), drawn] / totals[drawn]
    unassigned = (100 - 100 * sums.values[-1, drawn] / totals[drawn]).clip(0).round(3).tolist()
    return Composition(level, names, labels, parts.round(3).tolist(), unassigned)


def shares_kept(nodes: int, samples: Integers) -> tuple[int, Integers]:
    """As many of them as the page has room for. Samples give way first, evenly."""
    most = max(LEAST_SAMPLES_KEPT, MOST_SHARES // nodes)
    if len(samples) > most:
        samples = samples[np.arange(most) * len(samples) // most]
    return min(nodes, MOST_SHARES // max(1, len(samples))), samples


def node_shares(sums: Sums, totals: Floats, drawn: Integers) -> NodeShares:
    shares = np.clip(sums.values / totals[sums.samples], 10.0**-DECADES, 1)
    codes = np.where(sums.values > 0, CODES + np.log10(shares) * (CODES - 1) / DECADES, 0)
    packed = base64.b64encode(codes.round().astype("<u2").tobytes()).decode()
    return NodeShares(sums.count, np.searchsorted(drawn, sums.samples).tolist(), packed)
