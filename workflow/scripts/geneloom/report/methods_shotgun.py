"""The methods of a study of genes or of genomes, up to its counts."""

from collections.abc import Iterator, Mapping
from typing import Any

from geneloom.align.options import ERROR_RATE
from geneloom.genes.options import GeneOptions
from geneloom.genomes import naming, presence
from geneloom.genomes.greedy import LEAST_ALIGNED_FRACTION
from geneloom.genomes.inputs import taxonomy_files
from geneloom.genomes.options import WINDOW
from geneloom.genomes.quality import CONTAMINATION_WEIGHT, TENFOLD_N50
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
        yield _presence(config["count"]["min_identity"])
    if results.fate and run.study != "genomes":
        yield "TPM was a gene's depth (aligned bases per base), scaled to a million in each sample."
        if run.group and results.network.get("share_in_groups"):
            yield (
                "A bin's or species' depth was the mean over its marker genes (core genes, where "
                "known, that no other group shared), less outliers, and 0 where those were too few "
                "or too unevenly covered."
            )
        if config.get("sum_by"):
            yield "A function's depth was the sum of its genes', and a taxon's of its genomes'."
    if config.get("taxonomy") and (results.genomes or results.network.get("share_in_groups")):
        yield _names(config["taxonomy"], of_genomes=bool(results.genomes))


def _genomes(results: Results) -> Iterator[str]:
    if not (found := results.genomes):
        return
    merit = (
        f"completeness \N{MINUS SIGN} {CONTAMINATION_WEIGHT:g} \N{MULTIPLICATION SIGN} "
        f"contamination + {TENFOLD_N50:g} \N{MULTIPLICATION SIGN} log10(N50)"
    )
    yield (
        f"In all, {plural(found.given, 'genome')} were clustered greedily, in order of "
        f"{merit if found.has_quality else 'size and N50'}, at "
        f"{percent(results.run.option('dereplicate', 'ani'))} average nucleotide identity over "
        f"{percent(LEAST_ALIGNED_FRACTION)} of the smaller genome, into "
        f"{plural(found.representatives, 'representative')}. Identity was estimated from "
        "chained k-mer sketches (after Shaw and Yu, 2023)."
    )


def _presence(min_identity: float) -> str:
    usual, if_shallow = presence.least_mean_identities(min_identity)
    return (
        f"A genome was present in a sample if it had at least {presence.FEWEST_READS} reads and "
        f"one for each {presence.BASES_PER_READ:,} bases, their mean identity was at least "
        f"{usual:.1%} ({if_shallow:.1%} if under {percent(presence.SHALLOW_COVERED)} of it was "
        f"covered), and they reached {percent(presence.LEAST_COVERED)} of the bases and "
        f"{percent(presence.LEAST_WINDOWS)} of the {WINDOW:,}-base windows expected for so many. "
        f"Its depth was the median over those windows, joined to hold {presence.BLOCK_READS} reads "
        f"on average, or the mean if that left under {presence.FEWEST_BLOCKS}; and 0 where it was "
        "absent."
    )


def _names(taxonomy: list[str], *, of_genomes: bool) -> str:
    if not taxonomy_files(taxonomy).has_references:
        return "Genomes took their lineages from a given table."
    ani = naming.SPECIES_ANI if of_genomes else naming.SPECIES_ANI_OF_GENES
    return (
        f"{'Genomes' if of_genomes else 'Species'} were compared with reference genomes, and took "
        f"the species of the nearest at {percent(ani)} average nucleotide identity over "
        f"{percent(naming.SPECIES_FRACTION)} of the smaller of the two, or its genus at "
        f"{percent(naming.GENUS_ANI)} over {percent(naming.GENUS_FRACTION)}, as far as the "
        f"references within {100 * naming.TIE:g} points of the nearest agreed."
    )


def _gene_catalogue(config: Config, results: Results) -> Iterator[str]:
    run = results.run
    if run.called_genes:
        shortest = run.option("coding", "min_gene_length") or GeneOptions().min_gene_length
        yield (
            f"Genes of {shortest} bases or more were called "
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
            f"{percent(align['missed_fraction'])} of reads with {percent(ERROR_RATE)} errors"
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
