"""Bins of several assemblies: one name may be several bins, and several bins one species."""

import logging
import re
from dataclasses import replace

import numpy as np

from geneloom.exclusions import Exclusions, some_of, texts
from geneloom.genes.names import with_prefixes
from geneloom.kernels import Device, Integers
from geneloom.labels.columns import Cells, Labelled, codes_at, commonest, or_else
from geneloom.labels.matching import Genes

log = logging.getLogger(__name__)

BINNER = r"(bin|metabat2?|concoct|vamb|vae)[\W_]?\d+"
NUMBERED_BIN = re.compile(rf"\A\d+(\.f\w+)?\Z|{BINNER}", re.IGNORECASE)
# Binners sort contigs. In a table of genes, a bare number or a longer name is more often a species.
PLAIN_BIN = re.compile(rf"\A[a-z]*{BINNER}(\.f\w+)?\Z", re.IGNORECASE)
# The shares of a redundant bin's clusters that larger bins are in, and that one species is in.
# Two genomes have about half of their clusters in common at 95% identity, and 0.85 at 98%.
REDUNDANT_SHARE, LEAST_SHARE_OF_ONE = 0.8, 0.6
LEAST_CLUSTERS = 10  # a smaller bin is not judged
SPECIES_IN_CLUSTER = 3  # the most that are remembered


def split_by_assembly(host: Device, bins: Cells, assemblies: Cells, of_genes: bool) -> Cells:
    """Each row's bin, as ASSEMBLY_BIN where it is a numbered name that several assemblies have.

    `of_genes` says that the rows name genes, and that the table has no column of assemblies.
    """
    pattern = PLAIN_BIN if of_genes else NUMBERED_BIN
    rows = np.flatnonzero((bins.codes >= 0) & (assemblies.codes >= 0))
    some_assembly = np.full(len(bins.texts), -1)
    some_assembly[bins.codes[rows]] = assemblies.codes[rows]
    spread = np.unique(bins.codes[rows[some_assembly[bins.codes[rows]] != assemblies.codes[rows]]])
    names = texts(bins.texts.take(host, spread))
    numbered = spread[np.array([bool(pattern.search(name)) for name in names], bool)]
    if not len(numbered):
        return bins
    log.info(
        "%s names of bins (%s) occur in several assemblies. Each assembly's is a bin of its own, "
        "with the assembly's name before it.",
        *(f"{len(numbered):,}", some_of(bins.texts.take(host, numbered[:4]))),
    )
    named = np.flatnonzero(bins.codes >= 0)
    prefix = np.where(np.isin(bins.codes[named], numbered), assemblies.codes[named], -1)
    own = bins.texts.take(host, bins.codes[named])
    renamed = Cells.of(host, with_prefixes(host, own, assemblies.texts, prefix))
    codes = np.full(len(bins.codes), -1)
    codes[named] = renamed.codes
    return replace(renamed, codes=codes)


def join_redundant(genes: Genes, bins: Labelled, exclusions: Exclusions) -> Labelled:
    """A bin whose genes nearly all cluster with those of larger bins joins the closest of them.

    Reads are counted on clusters, so such bins cannot be told apart: each would show its whole
    species' depth.
    """
    clusters, labelled = genes.clusters, np.flatnonzero(bins.of_gene >= 0)
    features = len(genes.features)
    pairs = np.sort(bins.of_gene[labelled] * features + clusters[labelled])
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # far quicker than np.unique's hash table
    starts = np.flatnonzero(np.diff(pairs // features, prepend=-1))
    codes, sizes = pairs[starts] // features, np.diff(starts, append=len(pairs))
    owners = np.full((features, SPECIES_IN_CLUSTER), -1, np.int32)
    species = np.arange(len(bins.texts))
    for at in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= LEAST_CLUSTERS)]:
        own = pairs[starts[at] :][: sizes[at]] % features
        so_far = owners[own]
        found = species[codes[at]] = _species_of(codes[at], so_far)
        new = own[(so_far != found).all(axis=1) & (so_far[:, -1] < 0)]
        owners[new, owners[new].argmin(axis=1)] = found
    joined = codes[species[codes] != codes]
    if not len(joined):
        return bins
    examples = (texts(bins.texts.take(genes.host, x)) for x in (joined[:3], species[joined[:3]]))
    exclusions.warn(
        f"{len(joined):,} of {len(codes):,} groups have nearly all their genes in the clusters of "
        "larger ones, so each joins the closest of those, as one species: "
        + ", ".join(map("{!r} is in {!r}".format, *examples))
    )
    of_gene = codes_at(species, bins.of_gene)
    voted = commonest(genes.host, genes.representatives, of_gene[features:], features)
    return replace(bins, of_gene=of_gene, of_feature=or_else(of_gene[:features], voted))


def _species_of(bin_code: int, owners: Integers) -> int:
    """`owners` has a row for each cluster of the bin: the species that are in it so far, or -1."""
    others, shared = np.unique(owners[owners >= 0], return_counts=True)
    is_redundant = np.count_nonzero(owners[:, 0] >= 0) >= REDUNDANT_SHARE * len(owners)
    if is_redundant and shared.max() >= LEAST_SHARE_OF_ONE * len(owners):
        return int(others[shared.argmax()])
    return bin_code
