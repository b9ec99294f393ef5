"""How close a run of the demo came to the simulated truth."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.demo.community import CORE_GENES, GENES_PER_SPECIES
from geneloom.demo.genomes import SPECIES_OF_BINS
from geneloom.demo.options import TRUE_COUNTS, TRUE_EDGES


@dataclass(frozen=True)
class Score:
    genes: int
    true_genes: int
    spearman: float  # over every gene in every sample
    precision: float
    recall: float
    species: int  # with half of their core genes in one group that is 90% theirs
    true_species: int
    groups: int

    def __str__(self) -> str:
        return (
            f"The catalogue has {self.genes} sequences for {self.true_genes} simulated genes.\n"
            f"Counts follow the truth with Spearman {self.spearman:.3f}.\n"
            f"{self.groups} groups recover {self.species} of {self.true_species} species.\n"
            f"The network has precision {self.precision:.2f} and recall {self.recall:.2f}."
        )


def score(out: Path) -> Score:
    truth = {gene: np.array(row, float) for gene, *row in _rows(out / "demo" / TRUE_COUNTS)}
    counted = {gene: np.zeros_like(row) for gene, row in truth.items()}
    table = _rows(out / "abundance/counts.tsv")
    for variant, *row in table:
        counted[variant.rpartition("_")[0]] += np.array(row, float)
    ranks = [_ranks(np.concatenate([*counts.values()])) for counts in (truth, counted)]

    # A node stands for the species that gave it most genes.
    members = defaultdict[str, Counter[str]](Counter)
    cores = Counter[tuple[str, str]]()
    for variant, group, *_ in _rows(out / "network/network.groups.tsv"):
        members[group][_species(variant)] += 1
        cores[group, _species(variant)] += _is_core(variant)
    species = {group: votes.most_common(1)[0][0] for group, votes in members.items()}
    recovered = {
        name
        for group, name in species.items()
        if members[group][name] >= 0.9 * members[group].total()
        and cores[group, name] >= CORE_GENES / 2
    }
    nodes = {node for node, *_ in _rows(out / "network/network.nodes.tsv")}
    precision, recall = _score_edges(
        out, out / "demo", lambda node: species.get(node, _species(node))
    )
    spearman = statistics.correlation(*(side.tolist() for side in ranks))
    return Score(
        genes=len(table),
        true_genes=len(truth),
        spearman=spearman,
        precision=precision,
        recall=recall,
        species=len(recovered),
        true_species=len(truth) // GENES_PER_SPECIES,
        groups=len(nodes & set(members)),
    )


@dataclass(frozen=True)
class GenomeScore:
    bins: int
    clusters: int
    species: int
    named: int  # representatives with the right species
    absent: int  # cells of a species in a sample
    false_presences: int
    precision: float
    recall: float

    def __str__(self) -> str:
        return (
            f"{self.bins} bins of {self.species} species form {self.clusters} clusters, and "
            f"{self.named} of those are named.\n"
            f"Of {self.absent} absences from a sample, {self.false_presences} are missed.\n"
            f"The network has precision {self.precision:.2f} and recall {self.recall:.2f}."
        )


def score_genomes(out: Path, simulated: Path) -> GenomeScore:
    species = {row[0]: row[1] for row in _rows(simulated / SPECIES_OF_BINS)}
    reads = defaultdict[str, NDArray[np.float64]](lambda: np.zeros(1))
    for contig, *row in _rows(simulated / TRUE_COUNTS):
        reads[_species(contig)] = reads[_species(contig)] + np.array(row, float)
    depths = _rows(out / "abundance/genomes/depth.tsv")
    absent = np.array([reads[species[genome]] == 0 for genome, *_ in depths])
    found = np.array([row for _, *row in depths], float) > 0
    names = _rows(out / "abundance/genomes/taxonomy.tsv")
    return GenomeScore(
        len(species),
        len(depths),
        len(set(species.values())),
        sum(lineage.endswith(species[genome]) for genome, lineage, *_ in names),
        int(absent.sum()),
        int((absent & found).sum()),
        *_score_edges(out, simulated, lambda node: species.get(node, node)),
    )


def _score_edges(out: Path, truth: Path, species_of: Callable[[str], str]) -> tuple[float, float]:
    """Precision and recall."""
    found = [frozenset(map(species_of, edge[:2])) for edge in _rows(out / "network/network.tsv")]
    planted = set(map(frozenset, _rows(truth / TRUE_EDGES)))
    right = len(planted.intersection(found))
    return right / max(len(found), 1), right / len(planted)


def _species(variant: str) -> str:
    return variant.partition("_")[0]


def _is_core(variant: str) -> bool:
    return int(variant.split("_")[1].removeprefix("gene")) <= CORE_GENES


def _rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]


def _ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Equal values share their mean rank."""
    _, place, equals = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(equals) - equals / 2)[place]
