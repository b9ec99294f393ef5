"""Lineages for genomes, and for species of genes, from their closest reference genomes."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geneloom.files import StrPath, atomic
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.formats.tsv import write_rows
from geneloom.genomes.ani import Comparer
from geneloom.genomes.references import SketchFile, read_lineages
from geneloom.genomes.screen import Screen
from geneloom.genomes.sketch import DeviceSketches, Sketches, fasta_text, sketch_files, sketch_texts
from geneloom.kernels import Device, Hardware
from geneloom.kernels.runs import runs_within
from geneloom.labels.membership import Groups
from geneloom.taxonomy.lineages import NO_LINEAGE, RANKS, Lineage, depth_of, down_to, written

log = logging.getLogger(__name__)

# The least ANI, and aligned fraction of the smaller genome. Those of a species are GTDB-Tk's. Those
# of a genus lie well above what neighbouring genera reach, such as Escherichia and Klebsiella.
SPECIES_ANI, SPECIES_FRACTION = 0.95, 0.5
GENUS_ANI, GENUS_FRACTION = 0.88, 0.3
# Genes alone lack what differs most: real relatives at 94.7% reach 95.5% by theirs.
SPECIES_ANI_OF_GENES = 0.96
LEAST_ALIGNED_BASES = 10_000  # a few genes may have come from anywhere
TIE = 0.002  # references this near the closest one's ANI must agree
GENE_BASES_AT_ONCE = 1 << 30
TITLES = ("Feature ID", "Taxon", "ANI", "Aligned fraction", "Reference")


class Hit(NamedTuple):
    ani: float
    aligned_fraction: float  # of the smaller of the two
    reference: str
    lineage: Lineage  # as far down as this hit bears it


class Name(NamedTuple):
    """A row of the table, after the id. Its fields are the columns of a network's nodes."""

    taxonomy: str
    ani: str = ""
    aligned_fraction: str = ""
    reference: str = ""


def name_genomes(
    genomes: Mapping[str, Path],
    references: Sequence[StrPath],
    tables: Sequence[StrPath],
    out: StrPath,
    hardware: Hardware,
) -> None:
    """Write each genome's lineage to `out`.

    `references` are files of sketches, whose lineages are in `tables`. With none, the tables hold
    the lineages of the genomes themselves, as GTDB-Tk's do.
    """
    if references:
        sketches = sketch_files(hardware.host, list(genomes.values()))
        names = name_sketches(hardware.device, sketches, references, tables)
    else:
        names = [Name(written(own)) for own in read_lineages(tables, hardware.host, list(genomes))]
    _write(out, list(genomes), names)


def group_namer(
    catalogue: StrPath,
    references: Sequence[StrPath],
    tables: Sequence[StrPath],
    out: StrPath,
    hardware: Hardware,
) -> Callable[[Groups], dict[str, list[str | None]]]:
    """What names groups of the catalogue's genes for a network, and writes their table to `out`.

    Until it is called, that table has no rows.
    """
    _write(out, [], [])

    def name_groups(groups: Groups) -> dict[str, list[str | None]]:
        host, (members, group_of) = hardware.host, groups.pairs()
        genes, names = read_sequences(catalogue, host), list[Name]()
        members = members[np.argsort(group_of, kind="stable")]
        bounds = np.append(0, groups.sizes.cumsum())
        bases = host.offsets(genes.letters.lengths[members])[bounds]
        parts = []
        for first, stop in runs_within(bases, GENE_BASES_AT_ONCE):
            own = (members[bounds[group] : bounds[group + 1]] for group in range(first, stop))
            texts = [fasta_text(host, genes.ids, genes.letters, rows) or b">" for rows in own]
            parts.append(sketch_texts(host, texts))
        if parts:
            sketches = Sketches.joined(parts)
            names = name_sketches(
                hardware.device, sketches, references, tables, SPECIES_ANI_OF_GENES
            )
        _write(out, groups.names, names)
        return {
            title: [name[at] or None for name in names] for at, title in enumerate(Name._fields)
        }

    return name_groups


def name_sketches(
    device: Device,
    sketches: Sketches,
    references: Sequence[StrPath],
    tables: Sequence[StrPath],
    species_ani: float = SPECIES_ANI,
) -> list[Name]:
    """The references pass by in blocks, so there may be any number of them."""
    files = list(map(SketchFile, references))
    known = [name for file in files for name in file.names]
    lineages = read_lineages(tables, device.host, known)
    if missing := lineages.count(NO_LINEAGE):
        log.warning(
            "%d of %d reference genomes have no lineage, such as %r; they name nothing",
            *(missing, len(known), known[lineages.index(NO_LINEAGE)]),
        )
    own = DeviceSketches(device, sketches)
    screen = Screen(device, own, GENUS_ANI, GENUS_FRACTION)
    hits: list[list[Hit]] = [[] for _ in range(len(sketches))]
    first = 0
    for block in (block for file in files for block in file.blocks()):
        resident, numbers = DeviceSketches(device, block), np.arange(len(block))
        candidates = screen.candidates(resident, numbers)
        queries, others = np.concatenate(candidates), numbers.repeat(list(map(len, candidates)))
        found = Comparer(device, own, resident).compare(queries, others)
        fraction = found.fraction_of_smaller
        is_enough = found.query_fraction * sketches.lengths[queries] >= LEAST_ALIGNED_BASES
        is_close = (found.ani >= GENUS_ANI) & (fraction >= GENUS_FRACTION) & is_enough
        is_species = (found.ani >= species_ani) & (fraction >= SPECIES_FRACTION)
        for pair in np.flatnonzero(is_close):
            at, rank = first + others[pair], "species" if is_species[pair] else "genus"
            lineage = down_to(lineages[at], RANKS.index(rank) + 1)
            if lineage != NO_LINEAGE:
                hits[queries[pair]].append(Hit(found.ani[pair], fraction[pair], known[at], lineage))
        first += len(block)
    return list(map(_name_of, hits))


def _name_of(hits: list[Hit]) -> Name:
    if not hits:
        return Name(written(NO_LINEAGE))
    best = max(hits, key=lambda hit: (hit.ani, hit.aligned_fraction))
    rivals = (hit.lineage for hit in hits if hit.ani >= best.ani - TIE)
    # A rival that stops at the genus does not speak against a species.
    ranks = (set(names) - {""} or {""} for names in zip(*rivals, strict=True))
    depth = len(list(takewhile(lambda names: len(names) == 1, ranks)))
    lineage = down_to(best.lineage, min(depth, depth_of(best.lineage)))
    return Name(written(lineage), f"{best.ani:.4f}", f"{best.aligned_fraction:.4f}", best.reference)


def _write(out: StrPath, ids: Sequence[str], names: Sequence[Name]) -> None:
    with atomic(out) as partial:
        rows = ((one, *name) for one, name in zip(ids, names, strict=True))
        write_rows(partial, [TITLES, *rows])
    if names:
        species, genera = (sum(f"; {rank}__" in name.taxonomy for name in names) for rank in "sg")
        log.info("of %s, %d have a species and %d a genus", f"{len(names):,}", species, genera)
