"""A network on its way from its tables to its files. `files.py` lists the steps that fill it in."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.matrix import Margins, SampleSubset
from geneloom.controls.contaminants import Contaminants, Controls
from geneloom.exclusions import Exclusions, TooSmall
from geneloom.files import StrPath
from geneloom.formats.metadata import Metadata
from geneloom.formats.tables.reading import Reading
from geneloom.formats.tables.table import SparseRows
from geneloom.kernels import Device, Floats, Hardware, Integers, Strings
from geneloom.labels.membership import Groups
from geneloom.network.design import Design
from geneloom.network.edges import Comparison, Edges
from geneloom.network.options import LEAST_SAMPLES, NetworkOptions
from geneloom.network.residuals import Residuals
from geneloom.network.transform import Transformed
from geneloom.skeleton.engine import Skeleton
from geneloom.taxonomy.taxa import Taxa

Mask = NDArray[np.bool_]
Notes = dict[str, list[str | None]]  # by title, a cell for each node or group
GroupNamer = Callable[[Groups], Notes]  # its column `taxonomy` has lineages


@dataclass(frozen=True)
class FeatureFiles:
    """The files that describe a table's features, named as the keywords of `network_file`."""

    groups: StrPath | None = None
    annotations: StrPath | None = None
    taxonomy: StrPath | None = None
    catalogue: StrPath | None = None
    members: StrPath | None = None
    contigs: StrPath | None = None
    genes: StrPath | None = None

    def paths(self) -> list[StrPath | None]:
        return [getattr(self, x.name) for x in fields(self)]


@dataclass(slots=True)
class Node:
    name: str
    kind: str  # feature, group or metadata
    table: int = -1  # its place in Network.tables
    number: int = -1  # among that table's features, or among its groups
    size: int | None = None  # features of the table, those of its copies included
    prevalence: float | None = None
    mean_share: float | None = None
    copies: list[str] = field(default_factory=list)


@dataclass
class Table:
    """One abundance table: sparse as it was read, and then dense, with a row for each node."""

    path: StrPath
    files: FeatureFiles
    reading: Reading
    counts: bool  # known to hold reads, whole or not
    features: Strings
    notes: dict[str, Strings]  # by title, a cell for each feature
    file_samples: tuple[str, ...]
    file_margins: Margins  # of those, over all features that are not left out
    sparse: SparseRows | None  # until the dense rows are made
    columns: Integers  # for each sample of the network, its place in `file_samples`

    left_out: Integers = field(default_factory=lambda: np.empty(0, np.int64))  # features
    controls: Controls | None = None
    contaminants: list[tuple[Strings, Contaminants]] = field(default_factory=list)  # with names
    taxa: Taxa | None = None
    grouping: str | None = None  # co-abundance, given, or a rank
    groups: Groups | None = None
    name_groups: GroupNamer | None = None  # for co-abundance groups
    group_notes: Notes = field(default_factory=dict)  # what that gave
    species: Groups | None = None  # the co-abundance groups, once `groups` are their taxa
    share_in_groups: float | None = None
    group_sums: tuple[Integers, Floats] | None = None  # some groups, and their abundances

    nodes: list[Node] = field(default_factory=list)
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # nodes by samples
    transformed: Transformed | None = None  # overwrites `values`

    @property
    def shape(self) -> str:
        return f"{len(self.features):,} features by {len(self.file_samples):,} samples"

    @property
    def node_kind(self) -> str:
        return "group" if self.grouping else "feature"

    @property
    def margins(self) -> Margins:
        """Of the network's samples."""
        return self.file_margins.take(self.columns)

    def release_sparse(self, host: Device) -> SampleSubset:
        """The network's samples of the sparse table, whose memory goes with the result."""
        assert self.sparse is not None
        sparse, self.sparse = self.sparse, None
        return SampleSubset(host, sparse, self.file_margins.totals, self.columns)


@dataclass
class Network:
    """What has been worked out so far. A skipped network has no skeleton."""

    options: NetworkOptions
    hardware: Hardware
    exclusions: Exclusions = field(default_factory=Exclusions)

    tables: list[Table] = field(default_factory=list)
    metadata: Metadata | None = None
    sheet: StrPath | None = None  # may mark controls that the metadata does not list
    samples: list[str] = field(default_factory=list)
    design: Design = field(default_factory=Design)

    nodes: list[Node] = field(default_factory=list)  # the tables' in turn, then the metadata's
    residuals: Residuals | None = None  # a row for each node
    notes: Notes = field(default_factory=dict)

    skeleton: Skeleton | None = None
    edges: Edges = field(default_factory=Edges.none)
    marks: dict[str, Mask] = field(default_factory=dict)  # by title, for each edge
    comparison: Comparison | None = None
    skipped: str | None = None

    @property
    def host(self) -> Device:
        return self.hardware.host

    @property
    def table_names(self) -> list[str]:
        """Each file's name up to its first dot or, if two are alike, table1, table2 and so on."""
        names = [Path(table.path).name.split(".")[0] for table in self.tables]
        distinct = all(names) and len(set(names)) == len(names)
        return names if distinct else [f"table{at + 1}" for at in range(len(names))]

    @property
    def confident(self) -> Mask:
        """An edge whose ends may be one organism never is."""
        marked = np.logical_or.reduce([np.zeros(len(self.edges), bool), *self.marks.values()])
        return (self.edges.confident_q(len(self.nodes)) <= self.options.confident_q) & ~marked

    def drop_samples(self, reasons: dict[str, str]) -> None:
        """Takes them out of every table, and lists them."""
        kept = np.array([name not in reasons for name in self.samples], bool)
        if kept.all():
            return
        gone = list(compress(self.samples, ~kept))
        self.exclusions.drop_each("sample", gone, [reasons[name] for name in gone])
        self.samples = list(compress(self.samples, kept))
        for table in self.tables:
            table.columns = table.columns[kept]
            if table.nodes:
                table.values = table.values.compress(kept, axis=1)

    def require_samples(self) -> None:
        table, left = self.tables[0], len(self.samples)
        if left < LEAST_SAMPLES:
            usable = f", of which {left} can be used" if left < len(table.file_samples) else ""
            raise TooSmall(
                f"a network needs {LEAST_SAMPLES} samples or more, and the table has "
                f"{table.shape}{usable}"
            )

    def require_nodes(self, table: Table, left: int) -> None:
        if left < 2:
            last = self.exclusions.last(table.node_kind)
            raise TooSmall(
                f"a network needs 2 {table.node_kind}s or more, and {left or 'none'} is left of a "
                f"table of {table.shape}{f' ({last})' if last else ''}"
            )
