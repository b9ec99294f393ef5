"""The dense rows that may become nodes: a table's features, or sums of their groups."""

import logging
import math
from fractions import Fraction
from itertools import compress

import numpy as np

from geneloom.abundance.matrix import describe
from geneloom.errors import InputError
from geneloom.exclusions import some_of, strings_of
from geneloom.formats.names import texts
from geneloom.kernels import Floats, Integers, Strings
from geneloom.labels.membership import Groups
from geneloom.network.controls import without_contaminant_groups
from geneloom.network.reading import times_seen
from geneloom.network.samples import LARGEST_VALUE
from geneloom.network.state import Mask, Network, Node, Table
from geneloom.species.groups import found_groups
from geneloom.sums.abundances import group_abundances, share_in_groups
from geneloom.taxonomy.taxa import Taxa

log = logging.getLogger(__name__)


def make_rows(network: Network) -> None:
    """Groups are found and summed even if there are too few samples for a network."""
    for number, table in enumerate(network.tables):
        if not table.grouping or not network.samples:
            network.require_samples()
        if table.grouping:
            _require_amounts(network, table, "groups are sums of", "Use such a table.")
            names, rows, sizes, table.values = _group_rows(network, table)
        else:
            if network.options.transform != "none":
                remedy = "For a table that is already transformed, use --plain or --transform none."
                _require_amounts(network, table, "logarithms need", remedy)
            names, rows, sizes, table.values = _feature_rows(network, table)
        columns = zip(texts(names), rows.tolist(), sizes.tolist(), strict=True)
        table.nodes = [Node(name, table.node_kind, number, *rest) for name, *rest in columns]
        _describe_nodes(network, table)
    network.require_samples()


def _require_amounts(network: Network, table: Table, purpose: str, remedy: str) -> None:
    for faulty, fault in (
        (table.margins.negative > 0, "values below 0"),
        (table.margins.totals > LARGEST_VALUE, f"a total above {LARGEST_VALUE}"),
    ):
        if faulty.any():
            samples = some_of(list(compress(network.samples, faulty)))
            raise InputError(
                f"{table.path} has {fault} (in {samples}), and {purpose} counts, relative "
                f"abundances or coverages. {remedy}"
            )


def _feature_rows(network: Network, table: Table) -> tuple[Strings, Integers, Integers, Floats]:
    """Names, numbers, sizes and values. Rare features go while the table is still sparse."""
    host, present = network.host, times_seen(network.host, table)
    common = present >= _least_present(network)
    rare = ~common
    common[table.left_out] = rare[table.left_out] = False
    _list_rare(network, "feature", table.features, rare, present)
    kept = np.flatnonzero(common)
    host.require(8 * len(kept) * len(network.samples), f"a network of {len(kept):,} features")
    values = table.release_sparse(host).sums(np.where(common, np.cumsum(common) - 1, -1), len(kept))
    return table.features.take(host, kept), kept, np.ones(len(kept), np.int64), values


def _group_rows(network: Network, table: Table) -> tuple[Strings, Integers, Integers, Floats]:
    """Likewise, of the given groups, or else of the co-abundance groups that are large enough."""
    host, options, exclusions = network.host, network.options, network.exclusions
    sparse, least = table.release_sparse(host), 1
    if table.groups is None:
        least = options.min_group_size
        table.groups = found_groups(
            network.hardware, sparse, table.features, options, exclusions, table.files.genes
        )
        table.group_notes = table.name_groups(table.groups) if table.name_groups else {}
    sizes, names = table.groups.sizes, strings_of(table.groups.names)
    for size in np.unique(sizes[sizes < least]).tolist():
        small = names.take(host, np.flatnonzero(sizes == size))
        exclusions.drop("group", small, f"its size, {size}, is under min_group_size ({least})")
    kept = without_contaminant_groups(network, table, sparse, np.flatnonzero(sizes >= least))
    sums = group_abundances(sparse, table.groups, kept)
    table.share_in_groups = share_in_groups(sparse, table.groups)
    log.info("%s groups hold %.1f%% of the reads", f"{len(kept):,}", 100 * table.share_in_groups)
    if options.rank and table.group_notes:
        return _by_rank(table, kept, sums, options.rank)
    if table.grouping != options.rank:
        table.group_sums = kept, sums.copy()
    return names.take(host, kept), kept, sizes[kept], sums


def _by_rank(
    table: Table, kept: Integers, sums: Floats, rank: str
) -> tuple[Strings, Integers, Integers, Floats]:
    """The `sums` of the `kept` named species become those of their taxa."""
    assert table.groups
    lineages = [table.group_notes["taxonomy"][at] or "" for at in kept.tolist()]
    taxa = Taxa("the reference genomes", [*lineages, ""], np.arange(len(kept)), ())
    names, of_kept = taxa.at_rank(rank)
    of_group = np.full(len(table.groups.names) + 1, -1)
    of_group[kept] = of_kept
    values = np.zeros((len(names), sums.shape[1]))
    np.add.at(values, of_kept, sums)
    table.species = table.groups
    table.grouping, table.groups = rank, Groups(names, of_group[table.groups.of_feature])
    table.group_notes = {"taxonomy": list(names)}
    return strings_of(names), np.arange(len(names)), table.groups.sizes, values


def _describe_nodes(network: Network, table: Table) -> None:
    facts = describe(network.host, table.values, table.margins.totals)
    amounts, samples = not table.margins.negative.any(), len(network.samples)
    columns = zip(table.nodes, facts.present.tolist(), facts.share.tolist(), strict=True)
    for node, present, share in columns:
        node.prevalence, node.mean_share = present / samples, share if amounts else None


def _least_present(network: Network) -> int:
    share = Fraction(str(network.options.min_prevalence))
    return max(network.options.min_present, math.ceil(share * len(network.samples)))


def _list_rare(network: Network, kind: str, names: Strings, gone: Mask, present: Integers) -> None:
    """Lists the rows that are `gone`; one that is seen often enough must be constant."""
    least, rows, samples = _least_present(network), np.flatnonzero(gone), len(network.samples)
    rare = (
        f"seen in {n} of {samples} samples, under {least}"
        for n in range(1, min(least, samples + 1))
    )
    reasons = ["never seen", *rare, "constant"]
    reason_of = np.minimum(present[rows], len(reasons) - 1)
    network.exclusions.drop_each(kind, names.take(network.host, rows), reasons, reason_of)


def drop_rare_rows(network: Network) -> None:
    """Drops constant and rare rows, and then the samples that hold nothing else."""
    options, samples = network.options, len(network.samples)
    for table in network.tables:
        facts = describe(network.host, table.values, table.margins.totals)
        kept = ~facts.constant & (facts.present >= _least_present(network))
        if not kept.all():
            names = strings_of(node.name for node in table.nodes)
            _list_rare(network, table.node_kind, names, ~kept, facts.present)
            table.nodes, table.values = list(compress(table.nodes, kept)), table.values[kept]
        network.require_nodes(table, len(table.nodes))
    for table in network.tables if not options.plain else ():
        empty = compress(network.samples, np.count_nonzero(table.values, axis=0) == 0)
        network.drop_samples(dict.fromkeys(empty, f"holds no {table.node_kind} that is kept"))
    network.require_samples()
    for table in network.tables if len(network.samples) < samples else ():
        _describe_nodes(network, table)
