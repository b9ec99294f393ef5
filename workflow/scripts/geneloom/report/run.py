"""What a run was asked to make. Its folder may also hold what other runs left there."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geneloom.errors import InputError
from geneloom.taxonomy.lineages import RANKS

NEWEST_VERSION = 1  # of run.json and of network.json
FEATURES = {"shotgun": "gene", "genomes": "genome", "amplicon": "OTU", "table": "feature"}


@dataclass(frozen=True)
class Run:
    record: dict[str, Any]  # run.json
    has_table: bool  # the user's own
    has_reads: bool

    @property
    def config(self) -> dict[str, Any]:
        return self.record.get("config", {})

    def option(self, section: str, key: str) -> Any:
        """None if the run is older than the option."""
        return self.config.get(section, {}).get(key)

    @property
    def study(self) -> str:
        """shotgun (of genes), genomes, amplicon or table."""
        if self.has_table:
            return "table"
        study = self.config.get("study", "shotgun")
        has_genomes = self.config.get("genomes") or self.option("demo", "genomes")
        return "genomes" if study == "shotgun" and has_genomes else study

    @property
    def feature(self) -> str:
        """What a row of the table is called."""
        if self.study == "amplicon" and self.option("amplicon", "method") == "unoise":
            return "sequence variant"
        return FEATURES[self.study]

    @property
    def made_catalogue(self) -> bool:
        """By clustering sequences."""
        return self.study in ("shotgun", "amplicon") and not self.config.get("catalogue")

    @property
    def called_genes(self) -> bool:
        """From `contigs`, or from the assemblies in the sample sheet."""
        given = self.config.get("contigs") or self.config.get("samples")
        shotgun = self.study == "shotgun" and self.made_catalogue
        return shotgun and bool(given) and not self.config.get("genes")

    @property
    def group(self) -> str | None:
        """What a row of abundance/groups is called, if the run made that folder."""
        if self.has_reads and self.config.get("groups"):
            return "group"
        if self.has_reads and self.study != "genomes" and self.config.get("co_abundance"):
            return "species"
        return None

    @property
    def names_species(self) -> bool:
        """Whether reference genomes name the species that co-abundance finds."""
        is_named = self.study == "shotgun" and bool(self.config.get("taxonomy"))
        return is_named and self.group == "species"

    @property
    def summed_ranks(self) -> list[str]:
        """The columns of the annotations that are ranks, and that the run summed its table by."""
        columns = self.config.get("sum_by", ()) if self.has_reads else ()
        return [column for column in columns if column.lower() in RANKS]


def read_summary(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        summary = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged. Delete it and run again.") from error
    if summary.get("version", 1) > NEWEST_VERSION:
        raise InputError(f"{path} is from a newer geneloom. Update geneloom.")
    return summary
