"""Which group each feature of a table is in."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Floats, Integers
from geneloom.labels.meaning import Meaning


@dataclass(frozen=True)
class Roles:
    """What each gene is to its species from co-abundance. A gene of no species is not core."""

    core: NDArray[np.bool_]  # or else accessory: some strains lack it
    certainty: Floats  # the posterior probability of its group


@dataclass(frozen=True)
class Groups:
    names: list[str]
    of_feature: Integers  # a place in `names`, or -1
    roles: Roles | None = None  # only of species from co-abundance
    # The features that measure their group's abundance, if not all do: core genes of it alone.
    markers: NDArray[np.bool_] | None = None
    meaning: Meaning = Meaning.TAXON
    has_roles: bool = False  # so its markers are known to be core genes
    # Rows of (feature, group), by rising feature, for each of a feature's groups after its first.
    further: Integers = field(default_factory=lambda: np.empty((0, 2), np.int64))

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.pairs()[1], minlength=len(self.names))

    def pairs(self) -> tuple[Integers, Integers]:
        """Every feature with each of its groups, by rising feature."""
        features = np.flatnonzero(self.of_feature >= 0)
        if not len(self.further):
            return features, self.of_feature[features]
        after = np.searchsorted(features, self.further[:, 0], "right")
        return (
            np.insert(features, after, self.further[:, 0]),
            np.insert(self.of_feature[features], after, self.further[:, 1]),
        )

    def marker_pairs(self) -> tuple[Integers, Integers]:
        """As `pairs`, of the markers alone."""
        features, groups = self.pairs()
        kept = slice(None) if self.markers is None else self.markers[features]
        return features[kept], groups[kept]
