"""From rows of counts to the nodes of a network: adjusted, and with near-copies merged."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from geneloom.abundance.matrix import describe
from geneloom.exclusions import Exclusions, some_of
from geneloom.formats.metadata import Metadata
from geneloom.formats.names import texts
from geneloom.kernels import Array, Device, Floats, Hardware
from geneloom.network.adjust import Adjustment, adjusted
from geneloom.network.depth import warn_of_uneven_shares
from geneloom.network.inputs import Source
from geneloom.network.options import NetworkOptions
from geneloom.network.rows import Rows, require_rows
from geneloom.network.samples import Variable, variable
from geneloom.network.seeds import Items, Rule, greedy_seeds
from geneloom.network.structure import Structure, unnamed_structure
from geneloom.skeleton.engine import device_rows
from geneloom.skeleton.strata import PairNulls

log = logging.getLogger(__name__)

COPIES_THAT_SLOW = 20


@dataclass(slots=True)
class Node:
    name: str
    kind: str  # feature, group or metadata
    number: int = -1  # among the table's features, or among the groups
    size: int | None = None  # features of the table, those of its copies included
    prevalence: float | None = None
    mean_share: float | None = None
    copies: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Prepared:
    nodes: list[Node]
    samples: int
    rows: Array = None  # the nodes' unit rows, on the device
    nulls: PairNulls | None = None  # likewise
    how: Adjustment = field(default_factory=Adjustment)
    structure: Structure = field(default_factory=Structure)


def prepared(
    hardware: Hardware,
    source: Source,
    rows: Rows,
    metadata: Metadata | None,
    options: NetworkOptions,
    exclusions: Exclusions,
) -> Prepared:
    """`rows.values` is overwritten."""

    def variables(titles: tuple[str, ...]) -> list[Variable]:
        if metadata is None:
            return []
        return [variable(metadata, title, rows.samples, options, exclusions) for title in titles]

    samples, nodes = len(rows.samples), described(hardware.host, rows)
    covariates = variables(options.covariates)
    further = {
        name: row for x in variables(options.metadata_nodes) for name, row in x.rows().items()
    }
    nodes += _metadata_nodes(further, nodes)
    structure = Structure()
    if not options.plain:
        structure = unnamed_structure(
            hardware.host, rows, covariates, metadata, options, exclusions
        )
    found = adjusted(hardware.host, rows, covariates, list(further.values()), options)
    if options.transform == "auto" and isinstance(found.how.pseudocount, str):
        seen = sum(node.prevalence or 0 for node in nodes) / len(rows.names)
        warn_of_uneven_shares(rows.margins, 1 - seen, exclusions)
    _drop_constant(list(compress(nodes, ~found.varies)), found.how, exclusions)
    device, units, freedom = hardware.device, found.units, found.how.freedom
    kept = _without_copies(device, nodes, units, samples, found.varies, options, exclusions)
    require_rows(source, len(kept), rows.kind, exclusions)
    on_device = units if len(kept) == len(units) else units[kept]
    if device.is_gpu:
        on_device = device.upload(on_device, device_rows(device, len(kept), samples))
    nulls = found.within.nulls(device, kept, freedom) if found.within else None
    return Prepared([nodes[at] for at in kept], samples, on_device, nulls, found.how, structure)


def described(host: Device, rows: Rows) -> list[Node]:
    facts = describe(host, rows.values, rows.margins.totals)
    amounts, samples = not rows.margins.negative.any(), max(1, len(rows.samples))
    columns = (x.tolist() for x in (rows.numbers, rows.sizes, facts.present, facts.share))
    return [
        Node(name, rows.kind, number, size, present / samples, share if amounts else None)
        for name, number, size, present, share in zip(texts(rows.names), *columns, strict=True)
    ]


def _metadata_nodes(names: Iterable[str], others: list[Node]) -> list[Node]:
    taken, nodes = {node.name for node in others}, []
    for name in names:
        while name in taken:
            name = f"metadata:{name}"
        taken.add(name)
        nodes.append(Node(name, "metadata"))
    return nodes


def _drop_constant(nodes: list[Node], how: Adjustment, exclusions: Exclusions) -> None:
    for kind in dict.fromkeys(node.kind for node in nodes):
        names = [node.name for node in nodes if node.kind == kind]
        exclusions.drop(kind, names, "constant once transformed and rid of the covariates")
        if kind == "metadata" and how.strata:
            exclusions.warn(
                f"{some_of(names)} cannot be a node: it never varies within a stratum of "
                f"{' and '.join(how.strata)}, so no test can tell the two apart"
            )


def _without_copies(
    device: Device,
    nodes: list[Node],
    units: Floats,
    samples: int,
    usable: Array,
    options: NetworkOptions,
    exclusions: Exclusions,
) -> list[int]:
    """The usable nodes, less those that are merged into a more abundant near-copy."""
    candidates = np.flatnonzero(usable)
    if options.copy_correlation == 1 or not len(candidates):
        _warn_of_copies(nodes, units, candidates)
        return candidates.tolist()
    order = np.array(sorted(candidates.tolist(), key=lambda at: -(nodes[at].mean_share or 0)))
    items = Items(len(order), samples, lambda some: device.upload(units[order[some]]), "nodes")
    rule = Rule(math.nextafter(options.copy_correlation, 1), either_sign=True)
    seeds, r = greedy_seeds(device, items, rule)
    is_seed = seeds == np.arange(len(order))
    merged: dict[str, dict[str, str]] = {}  # by kind, then by name: the reason
    for at in np.flatnonzero(~is_seed).tolist():
        copy, node = nodes[order[at]], nodes[order[seeds[at]]]
        node.copies.append(copy.name)
        node.size = node.size and node.size + (copy.size or 0)
        reason = f"merged into its near-copy {node.name} (r = {r[at]:.4f})"
        merged.setdefault(copy.kind, {})[copy.name] = reason
    for kind, reasons in merged.items():
        exclusions.drop_each(kind, reasons, list(reasons.values()))
    return sorted(order[is_seed].tolist())


def _warn_of_copies(nodes: list[Node], units: Floats, candidates: Array) -> None:
    """No test can part exact copies, so the search tries every set of them."""
    probe = np.random.default_rng(0).standard_normal(units.shape[1])
    marks = np.abs(np.einsum("ij,j", units, probe)[candidates]).round(9)
    for mark, count in Counter(marks.tolist()).most_common(1):
        if count >= COPIES_THAT_SLOW:
            log.warning(
                "%d nodes (%s) are exact copies once scaled, which can keep the search busy until "
                "max_tests. Leave them out, or set max_level.",
                *(count, some_of([nodes[at].name for at in candidates[marks == mark]])),
            )
