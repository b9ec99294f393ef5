"""A paragraph for a paper, from what a run recorded of its options and results."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from statistics import median
from typing import Any

from geneloom.report.methods_amplicon import amplicon_methods
from geneloom.report.methods_shotgun import shotgun_methods
from geneloom.report.references import with_citations
from geneloom.report.results import Results
from geneloom.report.samples import FAILED
from geneloom.report.words import in_words, percent, plural

Config = Mapping[str, Any]

SHARES = "each sample's values divided by its total"
GENOME_SHARES = "each genome's share of the summed depths, times the share of reads on genomes"


def methods_paragraph(results: Results) -> str:
    return " ".join(_sentences(results))


def _sentences(results: Results) -> Iterator[str]:
    run = results.run
    if config := run.config:
        versions = run.record["versions"]
        yield f"Data were analysed with geneloom {versions['geneloom']}" + (
            f", a workflow for Snakemake {versions['snakemake']} (Mölder et al., 2021)."
            if "snakemake" in versions
            else "."
        )
        if results.fate:
            yield from _preparation(config)
        if run.study == "amplicon":
            yield from amplicon_methods(results)
        elif run.study != "table":
            yield from shotgun_methods(results)
    if results.fate:
        counted = [row[-1] for row in results.fate.left]
        yield (
            f"Over {plural(len(counted), 'sample')}, a median of {median(counted):,.0f} "
            f"{read_unit(results)} were counted (range {min(counted):,} to {max(counted):,})."
        )
        yield (
            "A sample's mapping rate was the share of its cleaned reads that matched the "
            "catalogue, and a read's identity was that of its best match."
        )
    elif table := results.abundance:
        yield (
            f"The abundance table had {plural(table.features, 'feature')} in "
            f"{plural(len(table.samples), 'sample')}."
        )
    yield from _community(results)
    if told := results.network.get("methods"):
        if not results.network["skipped"]:
            yield "A network was then inferred as follows."
        yield with_citations(told)
    if (share := results.network.get("share_in_groups")) and share < 1:
        yield f"The groups held a mean of {share:.1%} of a sample's counts."
    if results.graph:
        yield (
            "The network was drawn with a force-directed layout (after Fruchterman and Reingold, "
            "1991), in which an edge's width follows the partial correlation of its weakest test."
        )


def read_unit(results: Results) -> str:
    fate = results.fate
    if not fate or not fate.in_pairs:
        return "reads"
    with_reads = sum(flag != FAILED for flag in fate.flags)
    return "read pairs" if fate.in_pairs >= with_reads else "reads or pairs"


def _community(results: Results) -> Iterator[str]:
    """Behind the figures of abundance."""
    if not results.profiles or not (table := results.profiles.abundance).drawn:
        return
    features = f"{results.run.feature}s"
    levels = [each.level for each in results.profiles.compositions]
    summed = [level for level in levels if level != results.run.feature]
    yield (
        f"Relative abundances were {GENOME_SHARES if results.genomes else SHARES}"
        + (f", and were summed by {in_words(summed)} to show its composition." if summed else ".")
    )
    yield (
        f"The {len(table.names)} {features} with the largest totals were drawn as a heat map on a "
        "logarithmic scale."
    )
    if richness := results.richness:
        yield (
            f"Richness was the number of {features} observed, and the number expected after "
            f"rarefaction to {richness.depth:,} counts (Hurlbert, 1971)."
        )
    else:
        yield f"Richness was the number of {features} observed, without rarefaction."
    if len(table.axes) > 1:
        sampled = (
            f", estimated from a priority sample of {table.compared:,} {features} "
            "(Duffield et al., 2007)"
        )
        yield (
            "Samples were ordinated by principal coordinates analysis (Gower, 1966) of "
            "Bray\N{EN DASH}Curtis dissimilarities (Bray and Curtis, 1957) between relative "
            f"abundances{sampled * (table.compared < table.features)}."
        )


def _preparation(config: Config) -> Iterator[str]:
    reads = config["reads"]
    if not reads.get("keep_failed", True):
        yield "Any reads marked as failed by the instrument were left out."
    if reads["trim"]:
        tails = (
            f" and poly-G tails of {reads['poly_g']} bases or more" if reads.get("poly_g") else ""
        )
        yield (
            f"Adapters{tails} were trimmed, allowing {percent(reads['adapter_error_rate'])} "
            f"errors, and reads left with fewer than {config['reads']['min_trimmed_length']} bases "
            "were dropped."
        )
    if config.get("host"):
        yield f"Reads that aligned to {PurePath(config['host']).name} were removed."
