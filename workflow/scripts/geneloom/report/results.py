"""What a run's folder holds, reduced to what the report shows. Any part may be absent."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from geneloom.files import StrPath
from geneloom.kernels import Device
from geneloom.report.abundance import Abundance
from geneloom.report.adjusted import Adjusted, read_adjusted
from geneloom.report.blanks import Blanks, read_blanks
from geneloom.report.catalogue import Clusters, read_clusters
from geneloom.report.comparison import Comparison, read_comparison
from geneloom.report.genomes import Genomes, read_genomes
from geneloom.report.graph import Graph, read_graph
from geneloom.report.metadata import Column, metadata_columns
from geneloom.report.profiles import Profiles, Tables, read_profiles
from geneloom.report.run import Run, read_summary
from geneloom.report.samples import Fate, Richness, read_fate, read_richness
from geneloom.report.treatments import Treatment, read_treatments


@dataclass(frozen=True)
class Results:
    run: Run
    clusters: Clusters | None
    fate: Fate | None
    profiles: Profiles | None
    richness: Richness | None
    metadata: list[Column]
    network: dict[str, Any]  # network.json
    graph: Graph | None
    adjusted: Adjusted | None
    comparison: Comparison | None
    blanks: Blanks | None
    genomes: Genomes | None
    treatments: list[Treatment]

    @property
    def abundance(self) -> Abundance | None:
        return self.profiles.abundance if self.profiles else None

    @property
    def catalogue_size(self) -> int | None:
        if self.genomes:
            return self.genomes.representatives
        if self.abundance:
            return self.abundance.features
        return self.clusters.count if self.clusters else None


def read_results(
    tables: Tables, metadata: Sequence[StrPath], count_files: Sequence[StrPath], host: Device
) -> Results:
    """What an earlier run of another kind left in the folder is passed over."""
    folder, has_table = tables.folder, bool(tables.own)
    run = Run(read_summary(folder / "run.json"), has_table, bool(count_files) and not has_table)
    network = read_summary(folder / "network/network.json") if count_files or has_table else {}
    blanks = read_blanks(folder / "network", network)
    contaminants = [each.name for each in blanks.contaminants] if blanks else []
    has_treatments = run.study == "amplicon" and run.has_reads
    treatments = read_treatments(folder / "abundance/treatments.tsv") if has_treatments else []
    fate = profiles = richness = adjusted = genomes = None
    with ThreadPoolExecutor(1) as beside:
        uc = folder / "catalogue/catalogue.uc"
        clusters = beside.submit(read_clusters, uc, host) if run.made_catalogue else None
        graph = read_graph(folder / "network", network, host) if network else None
        if run.has_reads:
            blank_names = set(blanks.blanks if blanks else ())
            fate = read_fate(
                folder / "abundance/read_fate.tsv", count_files, blank_names, treatments, host
            )
        if has_table or (fate and any(row[-1] for row in fate.left)):
            profiles = read_profiles(tables, run, network, graph, contaminants, host)
    samples = profiles.abundance.samples if profiles else ()
    if run.study == "genomes":
        genomes = read_genomes(folder, tables.taxonomy, run.has_reads, host)
        if profiles and fate:  # the figures come from shares, whose totals are all 1
            reads = dict(zip(fate.samples, (float(row[-1]) for row in fate.left), strict=True))
            profiles.abundance = replace(profiles.abundance, totals=[reads[x] for x in samples])
    elif samples and run.has_reads:
        richness = read_richness(folder / "abundance/richness.tsv", samples)
    if graph and profiles:
        drawn = [samples[at] for at in profiles.abundance.drawn]
        adjusted = read_adjusted(folder / "network/network.adjusted.tsv", graph.names, drawn)
    return Results(
        run=run,
        clusters=clusters.result() if clusters else None,
        fate=fate,
        profiles=profiles,
        richness=richness,
        metadata=metadata_columns(metadata, samples, network, profiles.metadata)
        if profiles
        else [],
        network=network,
        graph=graph,
        adjusted=adjusted,
        comparison=read_comparison(folder / "network", network),
        blanks=blanks,
        genomes=genomes,
        treatments=treatments,
    )
