"""The options that had a part in a run's results."""

from collections.abc import Iterator
from typing import Any

from geneloom.report.results import Results

# Keys that matter only with another, or only at one step.
TRIMMING = ("adapters", "adapter_error_rate", "adapter_overlap", "poly_g", "min_trimmed_length")
AMPLICON_CATALOGUE = ("min_abundance", "keep_chimeras", "chimera_ratio", "ids")
MERGING = ("min_overlap", "max_differences")
SPECIES = ("min_species_size", "min_certainty")
TABLE_READING = ("samples_in_rows", "layout", "measure")


def applied_options(results: Results) -> dict[str, str]:
    """By the key that sets each, in the order of the config."""
    config = results.run.config
    if options := results.network.get("options"):  # as they were in effect
        config = config | {"network": options}
    idle = set(_idle(results))
    return {
        key: text
        for key, text in _flattened(config)
        if key not in idle and key.partition(".")[0] not in idle
    }


def _idle(results: Results) -> Iterator[str]:
    run, network = results.run, results.network
    config, option = run.config, run.option
    shotgun, amplicon = run.study == "shotgun", run.study == "amplicon"
    of_genomes = run.study == "genomes"
    found = network.get("groups") == "co-abundance" or run.names_species
    has_lineages = config.get("annotations") or (results.profiles and results.profiles.has_lineages)
    inputs = ("samples", "genes", "contigs", "catalogue", "table", "genomes")
    applies: dict[tuple[str, ...], Any] = {
        ("", "until", "out"): False,
        ("", "study"): not run.has_table,
        ("", "bam", "align", "count"): (shotgun or of_genomes) and run.has_reads,
        ("", "dereplicate"): of_genomes,
        ("", "sam"): not amplicon and config.get("bam"),
        ("", "co_abundance"): shotgun or found,
        ("", "coding"): shotgun,
        ("coding.", "min_gene_length"): run.called_genes,
        ("coding.", "genetic_code"): not run.called_genes,
        ("", "cluster"): shotgun and run.made_catalogue,
        ("", "host", "reads", "abundance"): run.has_reads,
        ("reads.", *TRIMMING): option("reads", "trim"),
        ("align.", "max_edits"): option("align", "end_to_end"),
        ("align.", "missed_fraction"): option("align", "end_to_end")
        and option("align", "max_edits") is None,
        ("align.", "min_score"): not option("align", "end_to_end"),
        ("", "amplicon"): amplicon,
        ("amplicon.", "primer_error_rate", "keep_without_primers"): option("amplicon", "primers")
        or any(each.cells["primers_from"] for each in results.treatments),
        ("amplicon.", *MERGING): results.fate and results.fate.in_pairs,
        ("amplicon.", *AMPLICON_CATALOGUE): run.made_catalogue,
        ("amplicon.", "chimera_ratio"): not option("amplicon", "keep_chimeras"),
        ("amplicon.", "unoise_alpha"): option("amplicon", "method") == "unoise",
        ("", "classify"): amplicon and config.get("taxonomy"),
        ("", "network"): network and (not network["skipped"] or network["groups"]),
        ("network.", *TABLE_READING): run.has_table,
        ("network.", "min_group_size", *SPECIES): found,
        ("network.", "blanks"): network.get("controls"),
        ("network.", "exclude_taxa", "lineage_column"): has_lineages,
        ("", "demo"): not any(map(config.get, inputs)),
    }
    for (section, *keys), does in applies.items():
        if not does:
            yield from (section + key for key in keys)


def _flattened(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in config.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, bool):
            yield prefix + name, str(value).lower()
        elif value not in (None, []):
            yield prefix + name, ", ".join(map(str, value if isinstance(value, list) else [value]))
