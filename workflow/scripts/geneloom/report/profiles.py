"""Which of a run's tables each figure of abundance comes from."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from geneloom.abundance.matrix import packed
from geneloom.abundance.options import folder_of
from geneloom.errors import InputError
from geneloom.exclusions import strings_of
from geneloom.files import StrPath
from geneloom.formats.metadata import Metadata
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.read import sparse_blocks
from geneloom.genomes.catalogue import UNASSIGNED
from geneloom.kernels import Device
from geneloom.report import composition
from geneloom.report.abundance import Abundance, abundance_of
from geneloom.report.commonest import Commonest, SampleRanking
from geneloom.report.composition import MOST_PARTS, Composition, NodeShares, Pairs
from geneloom.report.graph import Graph, left_out_samples
from geneloom.report.labels import labels_of
from geneloom.report.outline import Outline, Sums
from geneloom.report.run import Run
from geneloom.taxonomy.options import TaxonOptions
from geneloom.taxonomy.ranks import RANKS
from geneloom.taxonomy.taxa import Taxa, feature_taxa

PLAIN = TableOptions(layout="plain")  # for the run's own tables, in which every row is meant
LEAST_PERCENT_SHOWN = 10  # single features are a composition only if the largest hold this much


@dataclass(frozen=True)
class Tables:
    folder: Path
    own: StrPath | None  # the user's table
    reading: TableOptions  # of that one
    taxonomy: StrPath | None
    annotations: StrPath | None


@dataclass
class Profiles:
    abundance: Abundance
    compositions: list[Composition] = field(default_factory=list)
    commonest: list[Commonest] = field(default_factory=list)  # at each level above the features
    node_shares: NodeShares | None = None
    contaminant_labels: list[str] = field(default_factory=list)
    has_lineages: bool = False
    metadata: Metadata | None = None  # of the samples, where the table's own file holds any


def read_profiles(
    tables: Tables,
    run: Run,
    network: dict[str, Any],
    graph: Graph | None,
    contaminants: list[str],
    host: Device,
) -> Profiles:
    """A catalogue of genes is read once. Their sums come from the run's own tables of groups."""
    path, options = (tables.own, tables.reading) if tables.own else (_counts(tables), PLAIN)
    if of_genomes := run.study == "genomes":  # whose shares allow for their lengths
        path = tables.folder / "abundance/genomes/relative.tsv"
    grouping, of_genes = network.get("groups") or "", run.study == "shotgun"
    in_folder = bool(run.group) and (grouping in ("given", "co-abundance") or run.names_species)
    if of_genes and (in_folder or not network.get("nodes")):
        main, blocks = None, sparse_blocks(path, host, options)
    else:
        main = Outline(host, path, options, run.option("network", "lineage_column"))
        blocks = main.first_pass()
    found = Profiles(
        abundance_of(blocks, host, run.feature, UNASSIGNED.encode() if of_genomes else None),
        contaminant_labels=labels_of(contaminants),
    )
    found.metadata = main.reading.metadata if main else None
    if not found.abundance.drawn:
        return found

    dropped = tables.folder / "network/network.dropped.tsv"
    has_dropped = graph and network["dropped"].get("sample")
    adder = _Adder(found, graph, left_out_samples(dropped) if has_dropped else set())
    if run.group and in_folder and (outline := _sums(tables, "groups", found.abundance, host)):
        groups = composition.rows_of_sums(outline)
        taxa = _taxa_of_species(outline, tables) if of_genes else None
        if taxa:
            lineages = list(map(taxa.lineage, range(len(groups.names))))
            adder.labels |= zip(groups.names, labels_of(groups.names, lineages), strict=True)
        by_rank = composition.taxa_by_rank(taxa) if taxa else {}
        drawn = composition.taxa_of_rank(taxa, grouping) if taxa and grouping in RANKS else groups
        adder.add(outline, by_rank | {run.group: groups}, drawn)
    for rank in run.summed_ranks if of_genes else ():
        if outline := _sums(tables, folder_of(rank), found.abundance, host):
            adder.add(outline, {rank.lower(): composition.rows_of_sums(outline)}, None)
    if main:
        levels, nodes = {}, None
        listed = tables.folder / "network/network.groups.tsv"
        if grouping and not in_folder and listed.exists():
            nodes = composition.listed_groups(main, listed)
            if level := {"given": "group", "co-abundance": "species"}.get(grouping):
                levels[level] = nodes
        elif graph and not grouping:
            nodes = composition.named_rows(main, graph.names)
        if taxa := _taxa(main, tables, run):
            levels = composition.taxa_by_rank(taxa) | levels
            _name_by_taxon(found, main, taxa, contaminants)
        adder.add(main, levels, nodes)
    _add_largest_features(found, run.feature)
    return found


def _counts(tables: Tables, folder: str = "") -> Path:
    return tables.folder / "abundance" / folder / "counts.tsv"


def _sums(tables: Tables, folder: str, abundance: Abundance, host: Device) -> Outline | None:
    if not _counts(tables, folder).exists():
        return None
    outline = Outline(host, _counts(tables, folder), PLAIN)
    for _ in outline.first_pass():
        pass
    return outline if outline.samples == abundance.samples else None


def _taxa(main: Outline, tables: Tables, run: Run) -> Taxa | None:
    options = TaxonOptions(
        exclude_taxa=run.option("network", "exclude_taxa") or (),
        lineage_column=run.option("network", "lineage_column"),
    )
    files = None if run.study == "shotgun" else tables.taxonomy, tables.annotations
    return feature_taxa(main.host, main.features, *files, main.notes, options)


def _taxa_of_species(groups: Outline, tables: Tables) -> Taxa | None:
    """In a study of genes, the taxonomy names species."""
    options = TaxonOptions(exclude_taxa=())
    try:
        return feature_taxa(groups.host, groups.features, tables.taxonomy, None, {}, options)
    except InputError:  # none is named
        return None


def _name_by_taxon(found: Profiles, main: Outline, taxa: Taxa, contaminants: list[str]) -> None:
    def lineages_of(names: list[str]) -> list[str]:
        rows = main.index.find(strings_of(names)).tolist()
        return [taxa.lineage(row) if row >= 0 else "" for row in rows]

    names, commonest = found.abundance.names, found.abundance.commonest
    lineages = lineages_of(names)
    commonest = replace(commonest, labels=labels_of(commonest.names, lineages_of(commonest.names)))
    found.contaminant_labels = labels_of(contaminants, lineages_of(contaminants))
    notes = [note or text for note, text in zip(found.abundance.notes, lineages, strict=True)]
    found.abundance = replace(
        found.abundance, labels=labels_of(names, lineages), notes=notes, commonest=commonest
    )
    found.has_lineages = True


def _add_largest_features(found: Profiles, level: str) -> None:
    table = found.abundance
    percents = np.round(table.percents[:MOST_PARTS], 3)
    if percents.sum(axis=0).mean() >= LEAST_PERCENT_SHOWN and not (
        found.compositions and level == "gene"
    ):
        names, labels = table.names[:MOST_PARTS], table.labels[:MOST_PARTS]
        unassigned = [table.commonest.unassigned[at] for at in table.drawn]
        found.compositions.append(Composition(level, names, labels, percents.tolist(), unassigned))


class _Adder:
    """Adds to `found` what the second pass over a table gives."""

    def __init__(self, found: Profiles, graph: Graph | None, left_out: set[str]) -> None:
        table = found.abundance
        self._found, self._graph = found, graph
        self._drawn, self._totals = np.array(table.drawn), np.array(table.totals)
        self._used = self._drawn[[table.samples[at] not in left_out for at in table.drawn]]
        self.labels = dict(zip(graph.names, graph.labels, strict=True)) if graph else {}

    def add(self, outline: Outline, levels: dict[str, Pairs], nodes: Pairs | None) -> None:
        width = len(self._totals)
        largest = {level: pairs.largest(outline.row_sums, width) for level, pairs in levels.items()}
        parts = {
            level: levels[level].sums(names, np.arange(width), also_all=True)
            for level, names in largest.items()
            if names
        }
        shares = []
        if nodes and self._graph and len(self._used):
            count, samples = composition.shares_kept(len(self._graph.every.x), self._used)
            shares.append(nodes.sums(self._graph.names[:count], samples))
        outline.second_pass([*parts.values(), *shares])
        for level, sums in parts.items():
            known = self.labels if levels[level] is nodes else {}
            self._add_level(outline.host, level, largest[level], sums, known)
        for sums in shares:
            self._found.node_shares = composition.node_shares(sums, self._totals, self._drawn)

    def _add_level(
        self, host: Device, level: str, names: list[str], sums: Sums, known_labels: dict[str, str]
    ) -> None:
        def labelled(some: list[str]) -> list[str]:
            return list(map(known_labels.get, some, labels_of(some)))

        first, totals = names[:MOST_PARTS], self._totals
        self._found.compositions.append(
            composition.composition_of(level, first, labelled(first), sums, totals, self._drawn)
        )
        ranking = SampleRanking(host, len(totals))
        ranking.add(packed(host, sums.values[:-1]), lambda rows: [names[at] for at in rows])
        self._found.commonest.append(ranking.commonest(level, totals, sums.values[-1], labelled))
