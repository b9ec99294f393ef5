"""A paragraph for a paper, from what a run recorded of its options and results."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from statistics import median
from typing import Any

from geneloom.report.references import with_citations
from geneloom.report.results import Results
from geneloom.report.samples import FAILED
from geneloom.report.words import in_words, plural

Config = Mapping[str, Any]

TIES = {
    "proportional": "were shared among them in proportion to the sample's unique counts",
    "even": "were shared evenly among them",
    "unique": "were not counted",
}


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
            yield from _amplicon(config["amplicon"], results)
            yield from _classification(config)
        elif run.study == "shotgun":
            yield from _gene_catalogue(config, results)
            yield from _alignment(config["align"], config["count"]) if results.fate else ()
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
        if results.profiles and results.profiles.node_shares:
            yield "An edge's two ends were plotted as their relative abundances, unadjusted."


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
        "Relative abundances were each sample's values divided by its total"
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


def _classification(config: Config) -> Iterator[str]:
    if references := config.get("taxonomy"):
        yield (
            "Sequences were classified by the SINTAX method (Edgar, 2016b), with 100 bootstraps, "
            f"against {in_words([PurePath(path).name for path in references])}, down to the last "
            f"rank with a confidence of {config['classify']['min_confidence']:g} or more."
        )


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def _preparation(config: Config) -> Iterator[str]:
    reads = config["reads"]
    if not reads.get("keep_failed", True):
        yield "Any reads marked as failed by the instrument were left out."
    if reads["trim"]:
        tails = (
            f" and poly-G tails of {reads['poly_g']} bases or more" if reads.get("poly_g") else ""
        )
        yield (
            f"Adapters{tails} were trimmed, allowing {_percent(reads['adapter_error_rate'])} "
            f"errors, and reads left with fewer than {config['reads']['min_trimmed_length']} bases "
            "were dropped."
        )
    if config.get("host"):
        yield f"Reads that aligned to {PurePath(config['host']).name} were removed."


def _gene_catalogue(config: Config, results: Results) -> Iterator[str]:
    run = results.run
    if run.called_genes:
        yield (
            f"Genes of {run.option('coding', 'min_gene_length') or 100} bases or more were called "
            "by the Prodigal method (Hyatt et al., 2010) in metagenomic mode, with Pyrodigal "
            f"{run.record['versions'].get('pyrodigal', '')} (Larralde, 2022)."
        )
    if clusters := results.clusters:
        options = config["cluster"]
        first = "longest" if options["order"] == "length" else "most abundant"
        strands = "both strands" if options["strand"] == "both" else "the forward strand"
        yield (
            f"In all, {plural(clusters.members, 'gene')} were clustered by the greedy rule of "
            f"CD-HIT (Li and Godzik, 2006), {first} first and on {strands}, at "
            f"{_percent(options['identity'])} identity over {_percent(options['coverage'])} of the "
            f"shorter sequence, into a catalogue of {plural(clusters.count, 'representative')}."
        )
        if options.get("seeded"):
            yield "Only pairs of genes that shared a spaced seed were compared."
    elif size := results.catalogue_size:
        yield f"The reference was a given catalogue of {plural(size, 'gene')}."


def _alignment(align: Config, count: Config) -> Iterator[str]:
    if not align["end_to_end"]:
        mode = f"with soft clipping (least score {align['min_score']})"
    elif align["max_edits"] is None:
        mode = (
            "end to end, within the number of edits that misses at most "
            f"{_percent(align['missed_fraction'])} of reads with 2% errors"
        )
    else:
        mode = f"end to end, with at most {plural(align['max_edits'], 'edit')}"
    yield f"Reads were aligned to the catalogue's FM-index (Ferragina and Manzini, 2000), {mode}."
    share = count["min_aligned_fraction"]
    yield (
        f"Alignments with at least {_percent(count['min_identity'])} identity over "
        f"{count['min_aligned']} bases{f' and {_percent(share)} of the read' * bool(share)} were "
        f"counted, once per {'mate' if count['per_mate'] else 'fragment'}; reads that fitted "
        f"several genes equally well {TIES[count['ties']]}."
    )


def _amplicon(options: Config, results: Results) -> Iterator[str]:
    own = results.run.made_catalogue
    if primers := options["primers"]:
        were = "Primers ({} and {}) were" if len(primers) == 2 else "The primer ({}) was"
        rest = "kept" if options["keep_without_primers"] else "dropped"
        yield f"{were.format(*primers)} removed, and reads without a match were {rest}."
    for file, mate in (("fq1", "Forward"), ("fq2", "Reverse")):
        if length := options.get(f"truncate_{file}"):
            yield f"{mate} reads were cut to {length} bases."
    if results.fate and results.fate.in_pairs and options["max_differences"] is not None:
        yield (
            f"Paired reads were merged, given an overlap of at least {options['min_overlap']} "
            f"bases with at most {plural(options['max_differences'], 'difference')}."
        )
    cut = f"cut to {options['truncate']} bases and " if options["truncate"] else ""
    if None not in (options["min_amplicon_length"], options["max_expected_errors"]):
        yield (
            f"Sequences were {cut}kept if they had {options['min_amplicon_length']:,} to "
            f"{options['max_amplicon_length']:,} bases, no N and expected errors (Edgar and Flyvbjerg, "
            f"2015) of at most {options['max_expected_errors']:g}."
        )
    identity, denoised = _percent(options["otu_identity"]), options["method"] == "unoise"
    if own:
        least = options["min_abundance"] or (8 if denoised else 2)
        how = (
            f"denoised by the UNOISE rule (Edgar, 2016a) with alpha {options['unoise_alpha']:g}"
            if denoised
            else f"clustered greedily by abundance at {identity} identity"
        )
        if not options["keep_chimeras"]:
            how += ", and chimeras were removed de novo by the UCHIME method (Edgar et al., 2011)"
            if ratio := options.get("chimera_ratio"):
                how += f" with parents at least {ratio:g} times as abundant"
        if size := results.catalogue_size:
            how += f", giving {plural(size, results.run.feature)}"
        yield f"Distinct sequences with {plural(least, 'read')} or more in the study were {how}."
    if results.fate and own and denoised:
        yield (
            "A filtered read was counted on a variant if it was an exact copy, or an error that "
            "the same rule explained in a sample with exact copies of that variant."
        )
    elif results.fate:
        yield (
            f"Every filtered read was counted on its best end-to-end match of at least {identity} "
            f"identity{'' if own else ' in a given catalogue'}."
        )
