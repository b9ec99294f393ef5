"""A shotgun study's counts summed by the taxa of its species or bins."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from geneloom.abundance.table import Catalogue, ids_and_lengths
from geneloom.exclusions import strings_of
from geneloom.files import StrPath, atomic
from geneloom.formats.tsv import write_rows
from geneloom.kernels import Device
from geneloom.labels.columns import codes_at
from geneloom.labels.matching import Genes
from geneloom.labels.membership import Groups
from geneloom.sums.measures import UNASSIGNED as LAST_ROW
from geneloom.sums.tables import study_groups, write_sums
from geneloom.taxonomy.lineages import UNASSIGNED
from geneloom.taxonomy.options import TaxonOptions
from geneloom.taxonomy.taxa import feature_taxa


def sum_group_taxa(
    catalogue: Catalogue,
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    rank: str,
    options: TaxonOptions,
    taxonomy: StrPath,
    *,
    groups: StrPath | None = None,
    group_column: str | None = None,
    found: StrPath | None = None,
    members: StrPath | None = None,
    contigs: StrPath | None = None,
) -> None:
    """In `folder`, each measure's table with a row for each taxon of `rank`, and left_out.tsv.

    `taxonomy` has a lineage for each of the user's `groups`, or of the species `found`. The genes
    of no group, and those of groups that have no lineage or are left out, are unassigned.
    """
    ids, lengths = ids_and_lengths(catalogue, host)
    species = study_groups(Genes(host, ids, members, contigs), groups, group_column, found)
    assert species
    names: list[str] = []
    of_species, listed = np.full(len(species.names), -1), []
    if species.names and (
        taxa := feature_taxa(host, strings_of(species.names), taxonomy, None, {}, options)
    ):
        names, of_species = taxa.at_rank(rank)
        if UNASSIGNED in names:  # the species without a lineage join the last row
            names[names.index(UNASSIGNED)] = LAST_ROW
        listed = [
            (species.names[row], reason, taxa.lineage(row))
            for reason, rows in taxa.left_out.items()
            for row in rows.tolist()
        ]
    with atomic(Path(folder, "left_out.tsv")) as partial:
        write_rows(partial, [("feature", "reason", "lineage"), *listed])
        of_taxa = Groups(names, codes_at(of_species, species.of_feature))
        write_sums(
            *((ids, lengths), count_files, folder, host, of_taxa, "Taxon table"),
            genomes=(species, of_species),
        )
