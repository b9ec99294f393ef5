"""The abundance tables of a study of genomes, in which an absent genome is 0."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from geneloom.abundance.fate import fate_table, warn_of_empty
from geneloom.abundance.options import folder_of
from geneloom.abundance.table import Catalogue, counts_files, ids_and_lengths
from geneloom.abundance.table_rows import for_each_sample
from geneloom.files import StrPath, atomic
from geneloom.formats.names import SPREADSHEET, as_bytes
from geneloom.formats.tables.biom import biom_writer
from geneloom.formats.tables.table import SparseRows
from geneloom.formats.tables.writer import table_lines
from geneloom.formats.tsv import tsv_line
from geneloom.genomes.catalogue import UNASSIGNED, genomes_of
from geneloom.genomes.options import DECIMALS, MIN_IDENTITY, SUMMED
from geneloom.genomes.presence import Evidence, Windows
from geneloom.kernels import Device, Floats, Strings
from geneloom.taxonomy.options import TaxonOptions
from geneloom.taxonomy.taxa import feature_taxa

log = logging.getLogger(__name__)

EVIDENCE = (
    "reads",
    "mean_depth",
    "identity",
    "covered",
    "expected_covered",
    "windows",
    "expected_windows",
)
BYTES_PER_CELL = 160


def write_genome_tables(
    catalogue: Catalogue,
    count_files: Sequence[StrPath],
    folder: StrPath,
    host: Device,
    taxonomy: StrPath | None = None,
    rank: str = "genus",
    min_identity: float = MIN_IDENTITY,
) -> None:
    """In `folder`: read_fate.tsv, genomes/ and, with a `taxonomy`, the sums by `rank`.

    The samples were counted at `min_identity`, in windows of the `catalogue` of `write_catalogue`.
    """
    ids, lengths = ids_and_lengths(catalogue, host)
    genomes, first_contigs = genomes_of(ids)
    windows, files = Windows(lengths, first_contigs), counts_files(count_files)
    host.require(BYTES_PER_CELL * len(genomes) * len(files), "writing the tables of genomes")
    found = for_each_sample(
        host, lambda file: windows.weigh(file.load(), min_identity), files, files
    )
    samples = [file.sample for file in files]
    is_present, counts, depth, covered = (
        np.column_stack([getattr(one, name) * one.is_present for one in found])
        for name in ("is_present", "reads", "depth", "covered")
    )
    offered = np.array([_reads_offered(file.fate) for file in files])
    assigned = counts.sum(axis=0)
    share = assigned / offered.clip(1)
    measures = {
        "counts": counts,
        "depth": depth,
        "relative": share * depth / np.maximum(depth.sum(axis=0), 1e-300),
        "covered": covered,
    }
    last_rows = {"counts": (offered - assigned).clip(0), "relative": (1 - share).clip(0)}
    fates = {
        file.sample: {**file.fate, "on_present_genomes": round(reads)}
        for file, reads in zip(files, assigned, strict=True)
    }
    texts = {
        "read_fate.tsv": fate_table(fates),
        "genomes/absent.tsv": b"".join(map(tsv_line, _absent_rows(samples, genomes, found))),
        **_texts(host, "genomes", genomes, samples, measures, last_rows),
    }
    names = Strings.of(map(as_bytes, genomes))
    taxa = feature_taxa(host, names, taxonomy, None, {}, TaxonOptions(exclude_taxa=()))
    if taxa:
        taxon_names, taxon = taxa.at_rank(rank)
        sums = {name: np.zeros((len(taxon_names), len(samples))) for name in SUMMED}
        for name, values in sums.items():
            np.add.at(values, taxon, measures[name])
        texts |= _texts(host, folder_of(rank), taxon_names, samples, sums, last_rows)
    with ExitStack() as outputs:
        for name, text in texts.items():
            outputs.enter_context(atomic(Path(folder, name))).write_bytes(text)
        biom = outputs.enter_context(atomic(Path(folder, "genomes/counts.biom")))
        rows = _sparse(counts)
        with biom_writer(biom, names, samples, len(rows.values), "Taxon table") as axes:
            axes[0].append(rows)
            axes[1].append(_sparse(counts.T))
            if taxa:
                axes[0].add_taxonomy(taxa.texts(host))
    warn_of_empty({name: fate for name, fate in fates.items() if not fate["on_present_genomes"]})
    log.info(
        "%d of %d genomes are present in some sample, with %.1f%% of the reads",
        *(is_present.any(axis=1).sum(), len(genomes), 100 * assigned.sum() / max(offered.sum(), 1)),
    )


def _reads_offered(fate: Mapping[str, int]) -> int:
    """Those that reached the aligner."""
    steps = list(fate)
    return fate[steps[steps.index("aligned") - 1]]


def _absent_rows(
    samples: Sequence[str], genomes: Sequence[str], found: Sequence[Evidence]
) -> Iterator[list[str]]:
    yield ["sample", "genome", *EVIDENCE]
    for sample, one in zip(samples, found, strict=True):
        for at in np.flatnonzero((one.reads >= 1) & ~one.is_present).tolist():
            yield [sample, genomes[at], *(f"{getattr(one, name)[at]:.4f}" for name in EVIDENCE)]


def _texts(
    host: Device,
    folder: str,
    names: list[str],
    samples: Sequence[str],
    measures: Mapping[str, Floats],
    last_rows: Mapping[str, Floats],
) -> dict[str, bytes]:
    texts = {}
    for measure, values in measures.items():
        last = [last_rows[measure]] if measure in last_rows else []
        rows = _sparse(np.vstack([values, *last]))
        titles = Strings.of(map(as_bytes, names + [UNASSIGNED] * len(last)))
        decimals = [DECIMALS[measure]] * len(samples)
        lines = table_lines(host, SPREADSHEET.encode_all(titles), rows, decimals)
        texts[f"{folder}/{measure}.tsv"] = tsv_line(["feature", *samples]) + lines.tobytes()
    return texts


def _sparse(values: Floats) -> SparseRows:
    rows = SparseRows.of(values)
    return rows.where(rows.values > 0)
