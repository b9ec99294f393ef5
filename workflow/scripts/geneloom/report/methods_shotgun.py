"""The methods of a study of genes or of genomes, up to its counts."""

from collections.abc import Iterator, Mapping
from typing import Any

from geneloom.genomes import naming
from geneloom.genomes.greedy import LEAST_ALIGNED_FRACTION
from geneloom.genomes.options import WINDOW
from geneloom.genomes.presence import FEWEST_READS, LEAST_COVERED, LEAST_WINDOWS
from geneloom.report.results import Results
from geneloom.report.words import percent, plural

Config = Mapping[str, Any]

TIES = {
    "proportional": "were shared among them in proportion to the sample's unique counts",
    "even": "were shared evenly among them",
    "unique": "were not counted",
}


def shotgun_methods(results: Results) -> Iterator[str]:
    run, config = results.run, results.run.config
    yield from _genomes(results) if run.study == "genomes" else _gene_catalogue(config, results)
    if results.fate:
        yield from _alignment(config["align"], config["count"], f"{run.feature}s")
    if results.fate and run.study == "genomes":
        yield (
            f"A genome was present in a sample if it had {FEWEST_READS} reads or more, with the "
            f"identity of its species, that covered at least {percent(LEAST_COVERED)} of the bases "
            f"and {percent(LEAST_WINDOWS)} of the {WINDOW:,}-base windows expected for so many. "
            "Its depth was the median over those windows, and 0 where it was absent."
        )
    if results.fate and run.study != "genomes":
        yield "TPM was a gene's depth (aligned bases per base), scaled to a million in each sample."
        if results.network.get("share_in_groups"):
            yield (
                "A bin's or species' depth was the mean over its marker genes (core genes, where "
                "known, that no other group shared), less outliers, and 0 where those were too few "
                "or too unevenly covered."
            )
        if config.get("sum_by"):
            yield "A function's depth was the sum of its genes', and a taxon's of its genomes'."
    if config.get("taxonomy") and (results.genomes or results.network.get("share_in_groups")):
        ani = naming.SPECIES_ANI if results.genomes else naming.SPECIES_ANI_OF_GENES
        yield (
            f"{'Genomes' if results.genomes else 'Species'} were compared with reference genomes, "
            f"and took the species of the nearest at {percent(ani)} average nucleotide identity "
            f"over {percent(naming.SPECIES_FRACTION)} of their length, or its genus at "
            f"{percent(naming.GENUS_ANI)} over {percent(naming.GENUS_FRACTION)}."
        )


def _genomes(results: Results) -> Iterator[str]:
    if not (found := results.genomes):
        return
    order = "completeness less five times contamination" if found.has_quality else "size and N50"
    yield (
        f"In all, {plural(found.given, 'genome')} were clustered greedily, in order of {order}, at "
        f"{percent(results.run.option('dereplicate', 'ani'))} average nucleotide identity over "
        f"{percent(LEAST_ALIGNED_FRACTION)} of the smaller genome, into "
        f"{plural(found.representatives, 'representative')}. Identity was estimated from "
        "chained k-mer sketches (after Shaw and Yu, 2023)."
    )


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
            f"{percent(options['identity'])} identity over {percent(options['coverage'])} of the "
            f"shorter sequence, into a catalogue of {plural(clusters.count, 'representative')}."
        )
        if options.get("seeded"):
            yield "Only pairs of genes that shared a spaced seed were compared."
    elif size := results.catalogue_size:
        yield f"The reference was a given catalogue of {plural(size, 'gene')}."


def _alignment(align: Config, count: Config, features: str) -> Iterator[str]:
    if not align["end_to_end"]:
        mode = f"with soft clipping (least score {align['min_score']})"
    elif align["max_edits"] is None:
        mode = (
            "end to end, within the number of edits that misses at most "
            f"{percent(align['missed_fraction'])} of reads with 2% errors"
        )
    else:
        mode = f"end to end, with at most {plural(align['max_edits'], 'edit')}"
    yield f"Reads were aligned to the catalogue's FM-index (Ferragina and Manzini, 2000), {mode}."
    share = count["min_aligned_fraction"]
    yield (
        f"Alignments with at least {percent(count['min_identity'])} identity over "
        f"{count['min_aligned']} bases{f' and {percent(share)} of the read' * bool(share)} were "
        f"counted, once per {'mate' if count['per_mate'] else 'fragment'}; reads that fitted "
        f"several {features} equally well {TIES[count['ties']]}."
    )
