"""Lying on one contig, as evidence that genes are of one species."""

import logging
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.annotation_header import read_titles
from geneloom.formats.annotations import read_columns
from geneloom.formats.delimited import key
from geneloom.formats.lookup import NameIndex
from geneloom.kernels import Device, Integers, Strings
from geneloom.kernels.sort import sort_pairs
from geneloom.species.mixture import NONE, ContigPrior, Mixture

log = logging.getLogger(__name__)

SURE = 0.95  # genes that are this certain measure how often neighbours agree
MOST_AGREEMENT = 0.98
LEAST_WEIGHT = 0.01


@dataclass(frozen=True)
class Contigs:
    """The rows of the genes whose contig is known, contig by contig and in their order there."""

    genes: Integers
    contig: Integers


def read_contigs(host: Device, path: StrPath, ids: Strings) -> Contigs:
    """From a table of genes with the column `contig` and, if it has one, `start`."""
    known = NameIndex(host, ids)
    has_starts = "start" in map(key, read_titles(path, known))
    titles = ("contig", "start") if has_starts else ("contig",)
    table = read_columns(path, host, known, titles)
    rows, names = known.find(table.names), table.column("contig")
    if (rows < 0).all():
        raise InputError(f"{path} lists no gene of the table. Its first column must name them.")
    listed = np.flatnonzero((rows >= 0) & (names.lengths > 0))
    contig = NameIndex(host, names).firsts[listed]
    starts = _whole_numbers(table.column("start"))[listed] if has_starts else 0
    keys, genes = sort_pairs(host, contig << 32 | starts, rows[listed])
    return Contigs(genes, keys >> 32)


def _whole_numbers(cells: Strings) -> Integers:
    """The value of each cell's last nine digits."""
    numbers, ends, lengths = np.zeros(len(cells), np.int64), cells.offsets[1:], cells.lengths
    for place in range(min(int(lengths.max(initial=0)), 9)):
        digits = cells.data[ends - np.minimum(place + 1, ends)] & 15
        numbers += np.where(place < lengths, digits % 10, 0).astype(np.int64) * 10**place
    return numbers


def contig_prior(host: Device, contigs: Contigs, mixture: Mixture) -> ContigPrior:
    """Contigs are valid as far as neighbours that are sure by their abundance alone agree."""
    group = mixture.get("likeliest")[contigs.genes] + 1
    certainty = mixture.get("certainty")[contigs.genes]
    prior = (np.bincount(group, minlength=mixture.count + 1) + 1) / (len(group) + mixture.count + 1)
    sure = (certainty >= SURE) & (group > 0)
    pairs = np.flatnonzero(sure[1:] & sure[:-1] & (contigs.contig[1:] == contigs.contig[:-1]))
    shares = np.bincount(group[pairs]) / max(len(pairs), 1)
    by_chance = len(pairs) * float((shares**2).sum())
    beyond_chance = max(np.count_nonzero(group[pairs] == group[pairs + 1]) - by_chance, 0)
    agreement = min(beyond_chance / (len(pairs) - by_chance + 10), MOST_AGREEMENT)
    log.info("neighbours on a contig are of one species in %.0f%% of cases", 100 * agreement)

    neighbours = SimpleNamespace(
        contig=contigs.contig, group=group, certainty=certainty, prior=prior, count=len(group)
    )
    suggested, weight = np.empty(len(group), np.int32), np.empty(len(group), np.float32)
    host.load("species/contigs.cpp").suggest(len(group), neighbours, agreement, suggested, weight)
    genes = len(mixture.counts)
    found = ContigPrior(np.full(genes, NONE, np.int32), np.zeros(genes, np.float32))
    found.group[contigs.genes] = np.where(weight >= LEAST_WEIGHT, suggested - 1, NONE)
    found.weight[contigs.genes] = weight
    return found
