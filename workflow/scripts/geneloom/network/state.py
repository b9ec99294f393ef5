"""A network on its way from a table to its files."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from geneloom.exclusions import Exclusions
from geneloom.files import StrPath
from geneloom.kernels import Floats
from geneloom.labels.membership import Groups
from geneloom.network.confidence import weakest_q
from geneloom.network.inputs import Source
from geneloom.network.nodes import Prepared
from geneloom.network.options import NetworkOptions
from geneloom.network.rows import Rows
from geneloom.skeleton.engine import Skeleton
from geneloom.taxonomy.taxa import Taxa


@dataclass(frozen=True)
class Companions:
    """The files that come with a table."""

    metadata: StrPath | None = None
    groups: StrPath | None = None
    annotations: StrPath | None = None
    taxonomy: StrPath | None = None
    catalogue: StrPath | None = None
    members: StrPath | None = None
    contigs: StrPath | None = None
    genes: StrPath | None = None


@dataclass
class Network:
    """What has been worked out so far; a skipped network has no skeleton."""

    source: Source
    options: NetworkOptions
    companions: Companions
    exclusions: Exclusions = field(default_factory=Exclusions)
    taxa: Taxa | None = None
    grouping: str | None = None  # co-abundance, given, or a rank
    groups: Groups | None = None
    share_in_groups: float | None = None
    sums: Rows | None = None  # of the groups, before any transform
    prepared: Prepared = field(default_factory=lambda: Prepared([], 0))
    notes: dict[str, list[str | None]] = field(default_factory=dict)  # by title, for each node
    skeleton: Skeleton | None = None
    marks: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # by title, for each edge
    skipped: str | None = None

    @cached_property
    def confident_q(self) -> Floats:
        """Of each edge, once the search has ended."""
        p = self.skeleton.p if self.skeleton else np.empty(0)
        return weakest_q(p, len(self.prepared.nodes))

    @property
    def confident(self) -> NDArray[np.bool_]:
        return self.confident_q <= self.options.confident_q
