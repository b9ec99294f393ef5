"""A study's counts summed by taxon."""

from collections.abc import Sequence
from pathlib import Path

from geneloom.abundance.table import ids_and_lengths
from geneloom.exclusions import texts
from geneloom.files import StrPath, atomic
from geneloom.formats.tsv import write_rows
from geneloom.kernels import Device
from geneloom.labels.membership import Groups
from geneloom.sums.tables import write_sums
from geneloom.taxonomy.options import TaxonOptions
from geneloom.taxonomy.taxa import feature_taxa


def sum_taxa(
    catalogue: StrPath,
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    rank: str,
    options: TaxonOptions,
    *,
    taxonomy: StrPath | None = None,
    annotations: StrPath | None = None,
) -> None:
    """In `folder`, each measure's table with a row for each taxon of `rank`, and left_out.tsv.

    The features that it lists are in no row.
    """
    ids, lengths = ids_and_lengths(catalogue, host)
    taxa = feature_taxa(host, ids, taxonomy, annotations, {}, options, rank)
    assert taxa
    listed = [
        (name, reason, taxa.lineage(row))
        for reason, rows in taxa.left_out.items()
        for name, row in zip(texts(ids.take(host, rows)), rows.tolist(), strict=True)
    ]
    with atomic(Path(folder, "left_out.tsv")) as partial:
        write_rows(partial, [("feature", "reason", "lineage"), *listed])
        groups = Groups(*taxa.at_rank(rank))
        write_sums(
            (ids, lengths), count_files, folder, host, groups, "Taxon table", unassigned=False
        )
