"""The average nucleotide identity (ANI) of pairs of genomes. ani.cu has the method."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from geneloom.genomes.sketch import DeviceSketches, K
from geneloom.kernels import Device, Floats, Integers
from geneloom.kernels.runs import runs_within

WINDOW_SEEDS = 64
MILLION = 10**6
FLANK_BASES = 12  # of a seed
# These two weights were fitted to fastANI's and skani's values for real strains of five species.
CLUSTERING_WEIGHT, INDEL_WEIGHT = 0.9, 0.7
HALF_TRUSTED_MISMATCHES = 90  # with so many expected in the flanks, noise equals usual clustering
SLOTS_PER_SEED = 3
GPU_TABLE_BYTES, CPU_TABLE_BYTES_PER_THREAD = 1 << 30, 4 << 20


@dataclass(frozen=True)
class Likeness:
    """Of each pair. All three are 0 where nothing aligns."""

    ani: Floats
    query_fraction: Floats  # the share of the query that aligns
    reference_fraction: Floats

    @property
    def fraction_of_smaller(self) -> Floats:
        return np.maximum(self.query_fraction, self.reference_fraction)


class Comparer:
    """Compares genomes of `queries` with genomes of `references`, which may be the same."""

    def __init__(self, device: Device, queries: DeviceSketches, references: DeviceSketches) -> None:
        self._device, self._queries, self._references = device, queries, references
        self._kernels = device.load("genomes/ani.cu")
        trials, successes = np.indices((WINDOW_SEEDS, WINDOW_SEEDS))
        # This offset takes the bias out of the K-th root of a binomial share, to first order.
        offset = (1 - 1 / K) / 2
        survival = ((successes + offset) / (trials + offset)).clip(max=1)
        self._estimates = SimpleNamespace(
            identity=device.upload(np.rint(MILLION * survival ** (1 / K)).astype(np.int32)),
            survival=device.upload(np.rint(MILLION * survival).astype(np.int32)),
        )

    def compare(self, queries: Integers, references: Integers) -> Likeness:
        """Pair i is `queries[i]` and `references[i]`, and `references` does not fall."""
        device = self._device
        distinct, table_of = np.unique(references, return_inverse=True)
        reference_seeds = self._references.on_host.counts
        slots = np.cumsum([0, *(SLOTS_PER_SEED * reference_seeds[distinct] + 1)], dtype=np.int64)
        room = device.pick(gpu=GPU_TABLE_BYTES, cpu=CPU_TABLE_BYTES_PER_THREAD * device.threads)
        room = min(room, device.budget // 8) // self._kernels.sizeof("Slot")
        sums = device.zeros((len(queries), 7), np.int64)
        for first, stop in runs_within(slots, room):
            tables = self._tables(distinct[first:stop], slots[first : stop + 1] - slots[first])
            pairs = slice(*np.searchsorted(table_of, [first, stop]).tolist())
            tasks = self._tasks(self._queries, queries[pairs])
            own_table = device.upload(table_of[pairs] - first)
            self._kernels.compare(
                tasks.windows, self._queries, tasks, own_table, tables, self._estimates, sums[pairs]
            )
        trials, identity, aligned, *others = device.download(sums).T
        aligned = np.where(trials > 0, aligned / 1000, 0)
        return Likeness(
            np.where(trials > 0, 1 - _divergence(trials, identity, *others), 0),
            aligned / self._queries.on_host.counts[queries].clip(1),
            (aligned / reference_seeds[references].clip(1)).clip(max=1),
        )

    def _tables(self, references: Integers, starts: Integers) -> SimpleNamespace:
        device, tasks = self._device, self._tasks(self._references, references)
        slots = device.zeros(int(starts[-1]) * self._kernels.sizeof("Slot"), np.uint8)
        tables = SimpleNamespace(slots=slots, starts=device.upload(starts))
        self._kernels.fill_tables(tasks.windows * device.lanes, self._references, tasks, tables)
        return tables

    def _tasks(self, sketches: DeviceSketches, genomes: Integers) -> SimpleNamespace:
        windows = -(-sketches.on_host.counts[genomes] // WINDOW_SEEDS)
        return SimpleNamespace(
            genomes=self._device.upload(genomes),
            first_window=self._device.upload(np.cumsum(windows) - windows),
            count=len(genomes),
            windows=int(windows.sum()),
        )


def _divergence(
    trials: Integers,
    identity: Integers,
    matches: Integers,
    flank_mismatches: Integers,
    bases: Integers,
    indel_bases: Integers,
) -> Floats:
    """1 - ANI, from the Sums of ani.cu.

    The seeds alone are right for substitutions that fall at random, and a fifth too low for real
    genomes. There, substitutions cluster, so that the bases beside a match differ less often than
    the seeds suggest, and an indel of any length breaks only a few seeds.
    """
    by_seeds = 1 - identity / (MILLION * trials.clip(1))
    flanks = FLANK_BASES * matches.clip(1)
    clustering = (by_seeds - flank_mismatches / flanks).clip(0)
    trust = by_seeds * flanks / (by_seeds * flanks + HALF_TRUSTED_MISMATCHES)
    indels = indel_bases / (bases + indel_bases).clip(1)
    return by_seeds + CLUSTERING_WEIGHT * trust * clustering + INDEL_WEIGHT * indels
