"""Greedy clusters of genomes, in rounds that give the result of taking them one by one."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from geneloom.genomes.ani import Comparer
from geneloom.genomes.screen import Screen
from geneloom.genomes.sketch import DeviceSketches, Sketches
from geneloom.kernels import Device, Floats, Integers
from geneloom.progress import progress

# Of the smaller genome. Two half-complete bins of one species share more, and two species' bins
# that are contaminated with each other share less.
LEAST_ALIGNED_FRACTION = 0.3
NONE = -1


@dataclass(frozen=True)
class Clusters:
    """For each genome: its representative, their ANI, and the share of the genome that aligns."""

    representative: Integers
    ani: Floats
    aligned_fraction: Floats


def cluster_genomes(
    device: Device,
    sketches: Sketches,
    ani: float,
    kept: int = 0,
    on_chosen: Callable[[list[int]], None] = lambda _: None,
) -> Clusters:
    """A genome that matches no representative before it becomes one, as do the first `kept`.

    Each other genome joins its closest representative, whether that comes before it or not; of
    equals, the first. Genomes are compared with representatives only. `on_chosen` is told each
    round's new representatives, which are final.
    """
    count = len(sketches)
    resident = DeviceSketches(device, sketches)
    screen = Screen(device, resident, ani, LEAST_ALIGNED_FRACTION)
    comparer = Comparer(device, resident, resident)
    clusters = Clusters(np.full(count, NONE), np.zeros(count), np.zeros(count))
    is_representative = np.arange(count) < kept
    is_settled = np.zeros(count, bool)
    unseen = (genome for genome in range(count) if not is_settled[genome])
    waiting: dict[int, Integers] = {}  # the first unsettled genomes, with their candidates
    most_waiting = device.pick(gpu=256, cpu=8 * device.threads)
    with progress("comparing", count, "genomes") as advance:
        while True:
            entering = list(islice(unseen, most_waiting - len(waiting)))
            found = screen.candidates(resident, np.array(entering, np.int64))
            waiting.update(zip(entering, found, strict=True))
            if not waiting:
                break
            before = is_settled.sum()
            chosen = _sure_representatives(waiting, kept, count)
            on_chosen(chosen)
            is_representative[chosen] = is_settled[chosen] = True
            others = [waiting[genome][~is_representative[waiting[genome]]] for genome in chosen]
            queries, references = np.concatenate(others), np.repeat(chosen, list(map(len, others)))
            is_settled[_offer(comparer, queries, references, ani, clusters)] = True
            waiting = {genome: row for genome, row in waiting.items() if not is_settled[genome]}
            advance(int(is_settled.sum() - before))
    own = np.flatnonzero(is_representative)
    clusters.representative[own], clusters.ani[own], clusters.aligned_fraction[own] = own, 1, 1
    return clusters


def _sure_representatives(waiting: dict[int, Integers], kept: int, count: int) -> list[int]:
    """Those that are no candidate of an unsettled genome before them; the first always is one."""
    is_contested = np.zeros(count, bool)
    chosen = []
    for genome, candidates in waiting.items():
        if genome < kept or not is_contested[genome]:
            chosen.append(genome)
        is_contested[candidates] = True
    return chosen


def _offer(
    comparer: Comparer, queries: Integers, references: Integers, ani: float, clusters: Clusters
) -> Integers:
    """Moves each query to its reference if that is its closest so far. Returns those that match."""
    likeness = comparer.compare(queries, references)
    overlap = likeness.fraction_of_smaller
    pairs = np.flatnonzero((likeness.ani >= ani) & (overlap >= LEAST_ALIGNED_FRACTION))
    pairs = pairs[np.argsort(-likeness.ani[pairs], kind="stable")]
    matched, first = np.unique(queries[pairs], return_index=True)
    best = pairs[first]
    gain = likeness.ani[best] - clusters.ani[matched]
    best = best[(gain > 0) | ((gain == 0) & (references[best] < clusters.representative[matched]))]
    clusters.representative[queries[best]] = references[best]
    clusters.ani[queries[best]] = likeness.ani[best]
    clusters.aligned_fraction[queries[best]] = likeness.query_fraction[best]
    return matched
