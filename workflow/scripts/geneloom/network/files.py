"""Tables' files in, a network's files out: the outline of all steps."""

import logging
from collections.abc import Sequence
from os import PathLike
from typing import Any

from geneloom.errors import InputError
from geneloom.exclusions import TooSmall
from geneloom.files import StrPath, prefixed, refuse_overwriting, with_ending
from geneloom.kernels import Hardware
from geneloom.network.compare import choose_groups, compare_groups
from geneloom.network.controls import leave_out_controls
from geneloom.network.grouping import choose_grouping
from geneloom.network.marks import mark_edges
from geneloom.network.nodes import (
    merge_near_copies,
    regress_out_design,
    transform_tables,
)
from geneloom.network.notes import annotate_nodes
from geneloom.network.options import ADVISED_SAMPLES, ENDINGS, LEAST_SAMPLES, NetworkOptions
from geneloom.network.outputs import write_outputs
from geneloom.network.reading import add_metadata, add_table, leave_out_sums
from geneloom.network.retest import retest_edges
from geneloom.network.rows import drop_rare_rows, make_rows
from geneloom.network.samples import drop_failed_samples, drop_unwanted_samples
from geneloom.network.search import search_edges
from geneloom.network.state import FeatureFiles, GroupNamer, Network
from geneloom.network.structure import find_design, use_named_columns
from geneloom.network.summary import summary_of
from geneloom.network.taxa import leave_out_taxa
from geneloom.network.wording import adjustments

log = logging.getLogger(__name__)

# Each takes the Network as the step before left it, and may find it too small to go on.
STEPS = (
    leave_out_controls,
    leave_out_sums,
    leave_out_taxa,
    choose_grouping,
    drop_unwanted_samples,
    drop_failed_samples,
    make_rows,
    drop_rare_rows,
    use_named_columns,
    choose_groups,
    find_design,
    transform_tables,
    regress_out_design,
    merge_near_copies,
    annotate_nodes,
    search_edges,
    retest_edges,
    mark_edges,
    compare_groups,
)


def network_file(
    table: StrPath | Sequence[StrPath],
    prefix: StrPath,
    options: NetworkOptions | None = None,
    hardware: Hardware | None = None,
    *,
    metadata: StrPath | None = None,
    sheet: StrPath | None = None,
    groups: StrPath | None = None,
    annotations: StrPath | None = None,
    co_abundance: bool = False,
    skip_if_small: bool = False,
    counts: bool = False,
    taxonomy: StrPath | None = None,
    catalogue: StrPath | None = None,
    members: StrPath | None = None,
    contigs: StrPath | None = None,
    genes: StrPath | None = None,
    name_groups: GroupNamer | None = None,
) -> dict[str, Any]:
    """Write the network of an abundance `table` to PREFIX.tsv and the files beside it.

    Its nodes are the features, or the groups that `groups` or `options.group_column` gives, or the
    taxa of `options.rank`, or else with `co_abundance` the groups found here. Too few samples or
    features are an InputError or, with `skip_if_small`, give empty files; groups found here are
    written at any number of samples. With `counts`, the table is a run's own and holds reads, whole
    or not. `taxonomy` has the features' lineages, and `catalogue` their sequences. With `members`
    and `contigs`, groups and annotations may name any member of a cluster, or a contig. `genes`
    says which genes share a contig, as evidence for species, and `name_groups` gives those their
    lineages. A sample `sheet` may mark blanks that `metadata` does not. Returns what PREFIX.json
    holds.

    `table` may be a list of tables of the same samples. All keywords but `metadata` and
    `skip_if_small` are then about the first.
    """
    paths = [table] if isinstance(table, str | PathLike) else list(table)
    if not paths:
        raise InputError("a network needs a table, and the list of tables is empty")
    files = FeatureFiles(groups, annotations, taxonomy, catalogue, members, contigs, genes)
    refuse_overwriting([*paths, metadata, sheet, *files.paths()], prefixed(prefix, ENDINGS))
    network = Network((options or NetworkOptions()).in_effect(), hardware or Hardware())
    add_table(network, paths[0], files, counts)
    for path in paths[1:]:
        add_table(network, path, FeatureFiles())
    add_metadata(network, metadata)
    network.sheet = sheet
    if co_abundance:
        network.tables[0].grouping, network.tables[0].name_groups = "co-abundance", name_groups
    try:
        for step in STEPS:
            step(network)
    except TooSmall as error:
        _skip(network, error, skip_if_small)
    return finish(prefix, network, len(network.samples) if network.nodes else 0)


def _skip(network: Network, error: TooSmall, allowed: bool) -> None:
    """Species that were found in too few samples for a network are still worth their files."""
    table = network.tables[0]
    listed = table.nodes if table.grouping and len(network.samples) < LEAST_SAMPLES else []
    if not allowed and not (listed and table.grouping == "co-abundance"):
        turned = len(table.file_samples) < LEAST_SAMPLES <= len(table.features)
        hint = " If its rows are the samples, set --samples-in-rows."
        hint *= turned and not network.options.samples_in_rows
        raise InputError(f"{table.path}: {error}.{hint}") from error
    log.warning("no network: %s", error)
    network.skipped, network.nodes, network.residuals = str(error), listed, None
    annotate_nodes(network)


def finish(prefix: StrPath, network: Network, samples: int) -> dict[str, Any]:
    found, exclusions = network.skeleton, network.exclusions
    if found and samples < ADVISED_SAMPLES:
        exclusions.warn(
            f"only {samples} samples: under {ADVISED_SAMPLES}, most true edges are missed"
        )
    if found and found.stopped and not found.stopped.startswith("max_level"):
        exclusions.warn(
            f"{found.stopped}. The graph may hold edges that further tests would remove."
        )
    summary = summary_of(network, samples)
    write_outputs(prefix, network, summary)
    if found:
        if summary["edges_mean"] and (summary["adjusted"] or summary["not_adjusted"]):
            log.info("%s", " ".join([*adjustments(network.design), summary["edges_mean"]]))
        dropped = ", ".join(
            f"{count:,} {kind}" + "s" * (count > 1) for kind, count in exclusions.counts().items()
        )
        log.info(
            "%s among %s nodes, from %s samples, to level %d%s",
            f"{summary['edges']:,} edge" + "s" * (summary["edges"] != 1),
            *(f"{summary[count]:,}" for count in ("nodes", "samples")),
            found.level,
            f"; {with_ending(prefix, '.dropped.tsv')} lists {dropped}" if dropped else "",
        )
    return summary
