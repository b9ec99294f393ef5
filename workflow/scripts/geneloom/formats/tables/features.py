"""Which rows of a table are features: no totals, no summaries, and none that holds another."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from geneloom.errors import InputError
from geneloom.formats.delimited import HEAD_ROWS, key
from geneloom.formats.lookup import among, before
from geneloom.formats.names import texts
from geneloom.formats.tables import hierarchy, reshape
from geneloom.formats.tables.hierarchy import TOLERANCE
from geneloom.formats.tables.layouts import (
    BY_NAME,
    LAYOUTS,
    SUMMARY_ROWS,
    SUMMARY_TITLE,
    Layout,
    fits,
)
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.sums import check_for_sums
from geneloom.formats.tables.table import SparseTable, joined
from geneloom.kernels import Device, Floats

HUMANN_STRATUM = re.compile(rb"\|[gs]__[^|.]+\.[st]__")
TOTALS = ("total", "totals", "sum", "grand total", "grand_total", "grandtotal", "total:")


def features_of(
    host: Device, blocks: Iterator[SparseTable], own: Layout, name_title: str, options: TableOptions
) -> Iterator[SparseTable]:
    """By the table's `own` layout or, failing that, of one that the names suggest."""
    first = next(blocks)
    reading, layout, blocks = first.reading, own, chain([first], blocks)
    holds_any_features = own.name in ("general", "long", "pcl") or own.turned
    if holds_any_features and options.layout not in ("general", "plain"):
        names = texts(first.features.slice(0, min(len(first.features), HEAD_ROWS)))
        hints = (x for x in LAYOUTS if x.features)
        layout = next((x for x in hints if any(re.match(x.features, n, re.I) for n in names)), own)
    if own.name == "general" and not layout.nested:  # else only its values can tell
        reading.recognise(layout.name, told=False)
    lacks_ranks = layout.rank and not any(fits(layout.rank, title) for title in first.annotations)
    if (layout is BY_NAME["general"] or lacks_ranks) and not options.measure:
        check_for_sums(host, first, told=options.layout != "auto")
    # A pathway is not the sum of its strata, but no other program writes "|g__A.s__B".
    has_strata = layout.stratified and HUMANN_STRATUM.search(first.features.data.tobytes())
    is_certain = layout is own or bool(has_strata) or layout.name in ("htseq", "motus")
    is_plain = own.name == "general" and (layout is own or not is_certain)
    del first
    if layout.name != "plain" and not (is_plain and options.plain):
        blocks = (_without_summaries(host, layout, block) for block in blocks)
    if layout.ids:
        blocks = (replace(block, features=before(host, block.features, b" ")) for block in blocks)
    if layout.stratified:
        blocks = hierarchy.one_stratum_level(host, blocks, options.measure, is_certain)
    if layout.lineages or layout.qualifier or own.sample:
        table = hierarchy.with_lineages(joined(host, blocks), name_title)
        if layout.lineages:
            table = hierarchy.one_rank_of_lineages(host, table, layout, is_certain, options)
        for title in (title for title in table.annotations if fits(layout.rank, title)):
            table = hierarchy.one_rank_of_column(host, table, title, layout, options)
        blocks = iter([reshape.told_apart(host, table, layout.qualifier)])
    yield from blocks
    if options.measure and not reading.measure:
        raise InputError(f"{reading.source} has one measure only. Leave out --measure.")
    if options.rank == "strain" != reading.rank:
        raise InputError(f"{reading.source} has no rows of strains. Give another --rank.")


def _without_summaries(host: Device, layout: Layout, block: SparseTable) -> SparseTable:
    names = block.features
    names = before(host, names, b"|;:") if layout.lineages or layout.stratified else names
    summaries = among(host, names, SUMMARY_ROWS) | (block.features.lengths == 0)
    if layout.leftovers:
        summaries |= [fits(layout.leftovers, name) for name in texts(block.features)]
    listed = dict.fromkeys(texts(names.take(host, np.flatnonzero(summaries))))
    reason = "a summary row, of no feature"
    block.reading.leave_out("feature", [name or "(no name)" for name in listed], reason)
    return block.where(host, ~summaries)


def without_totals(host: Device, blocks: Iterable[SparseTable]) -> Iterator[SparseTable]:
    """Drops a column or a row that is called a total and is the sum of the others."""
    sums, kept = np.zeros(1), None
    for block in blocks:
        width = len(block.samples)
        kept = _columns_but_totals(host, block) if kept is None else kept
        if len(kept) < width:
            rows = block.rows.transposed(host, width).take(host, np.array(kept))
            samples, width = tuple(block.samples[at] for at in kept), len(kept)
            block = replace(block, samples=samples, rows=rows.transposed(host, len(block.rows)))
        sums = sums + block.rows.column_sums(host, width)
        totals = among(host, block.features, TOTALS)
        for row in np.flatnonzero(totals):
            values = block.rows.take(host, np.array([row])).dense(host, width)[0]
            totals[row] = _are_near(values, sums - values)
        block.reading.leave_out("row", texts(block.where(host, totals).features), "a sum")
        yield block.where(host, ~totals)


def _columns_but_totals(host: Device, block: SparseTable) -> list[int]:
    totals = [at for at, name in enumerate(block.samples) if fits(SUMMARY_TITLE, key(name))]
    if totals:
        values, others = block.dense(host).values, max(1, len(block.samples) - len(totals))
        sums = np.delete(values, totals, axis=1).sum(axis=1)
        totals = [t for t in totals if any(_are_near(values[:, t], sums / n) for n in (1, others))]
        block.reading.leave_out("column", [block.samples[at] for at in totals], "a sum or a mean")
    return [at for at in range(len(block.samples)) if at not in totals]


def _are_near(values: Floats, sums: Floats) -> bool:
    return bool(sums.any() and np.abs(values - sums).sum() <= TOLERANCE * np.abs(sums).sum())
