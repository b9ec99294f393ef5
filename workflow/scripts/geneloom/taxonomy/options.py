"""What decides a sequence's lineage, and what is done with lineages."""

from dataclasses import dataclass

from geneloom.options import Options, option


@dataclass(frozen=True, kw_only=True)
class ClassifyOptions(Options):
    # 0.8 is the cutoff that SINTAX and the RDP classifier advise.
    min_confidence: float = option(
        0.8, "share of the bootstraps that must agree on a taxon to name it", least=0, most=1
    )


@dataclass(frozen=True, kw_only=True)
class TaxonOptions(Options):
    exclude_taxa: tuple[str, ...] = option(
        ("Chloroplast", "Mitochondria"),
        "leave out features with one of these names in their lineage; an empty list keeps all",
    )
    lineage_column: str | None = option(
        None,
        "the column of lineages, in the annotations or the table; default: found by its title",
    )
