"""A mixture of profiles over the samples, and each gene's place in it, on the device.

A Gibbs sampler draws the genes' groups. Its random numbers are hashes of a gene's row and the
sweep's number, and its sums are of integers, so no result depends on how the work is cut up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geneloom.kernels import Array, Device, Floats, Integers
from geneloom.kernels.runs import runs_within
from geneloom.kernels.transfer import download_large, upload_large
from geneloom.species import selection
from geneloom.species.counts import Counts
from geneloom.species.models import ALONE, BIT, MEMBER, MODELS, TOTALS, logs_of
from geneloom.species.profiles import (
    KERNELS,
    READ_LEVELS,
    Profiles,
    bytes_of_profiles,
    uploaded,
)

NONE = -1
BYTES_PER_GENE = 56  # `Genes`, the search's flags, and a list of chosen genes or a contig prior
TEAM_WIDTH, ALONE_ROWS = 8, 64  # as in team.cuh and mixture.cu
BYTES_OF_MODELS = 1 << 20
GENES_TO_FIT_PRIORS = 1000
# However many genes find a species, this share of those with as many reads may have none.
LEAST_ALONE = 0.03
# The screen keeps profiles within this many bits of the best, and a slack for each read.
# The wide one is for certainties that are reported: a gene may be accessory to a poor match.
NARROW, WIDE = (10, 0.1), (40, 0.5)

Labels = NDArray[np.int32]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Genes:
    """The struct in genes.cuh."""

    reads: Array
    log_alone: Array
    group: Array
    is_core: Array
    likeliest: Array
    certainty: Array
    core_odds: Array


@dataclass(frozen=True)
class ContigPrior:
    """By gene: the group that its contig suggests, and the chance that it simply follows that."""

    group: Labels
    weight: NDArray[np.float32]


class Mixture:
    """At first no gene has a group. `members`, `core_sizes` and `centres` are by group."""

    members: Integers
    core_sizes: Integers  # the members that were drawn as core genes, and are summed to its profile
    centres: Floats  # the mean level of their reads

    def __init__(self, device: Device, counts: Counts) -> None:
        self.device, self.counts, self._kernels = device, counts, device.load(KERNELS)
        self._selection = device.load(selection.KERNELS)
        self._team_width = device.pick(gpu=TEAM_WIDTH, cpu=1)
        self.sample_sizes = counts.sample_sizes(device.host)
        self.count = self._sweeps = 0
        self._require()
        genes = len(counts)
        self.genes = Genes(
            reads=upload_large(device, counts.reads),
            log_alone=device.zeros(genes, np.int32),
            group=device.empty(genes, np.int32),
            is_core=device.zeros(genes, bool),
            likeliest=device.empty(genes, np.int32),
            certainty=device.zeros(genes, np.float32),
            core_odds=device.zeros(genes, np.int32),
        )
        self._selection.clear(genes, self.genes)
        self._runs = self._runs_within(self._spare() // 8)
        self._held: dict[int, SimpleNamespace] = {}
        self._models = uploaded(device, MEMBER)
        self._weigh_alone()
        self._tally()
        self._by_reads = self._alone

    def get(self, field: str) -> NDArray[Any]:
        """A copy, on the host, of a field of `Genes`."""
        return download_large(self.device, getattr(self.genes, field))

    @property
    def sums(self) -> Integers:
        """The profiles, as reads by group and sample."""
        return self.device.download(self._sums)

    def sample_core_genes(self, wanted: float | Floats, uniforms: selection.Uniforms) -> Integers:
        """The rising rows of about `wanted` core genes of each group, or of all that it has."""
        chances = wanted / self.core_sizes.clip(1)
        return selection.sample(
            self.device, self.genes.is_core, self.genes.group, chances, uniforms
        )

    def groups_of(self, rows: Integers) -> Labels:
        groups = self.device.empty(len(rows), np.int32)
        self._selection.groups_of(len(rows), self.genes, self.device.upload(rows), groups)
        return self.device.download(groups)

    def add_groups(self, count: int, rows: Integers, groups: ArrayLike) -> None:
        """There are `count` more groups, and the genes at `rows` become core genes of `groups`."""
        self.count += count
        self._require()
        listed, labels = self.device.upload(rows), self.device.upload(np.asarray(groups, np.int32))
        self._selection.make_core(len(rows), self.genes, listed, labels)
        self._tally()

    def renumber(self, places: Labels, stays_core: Flags) -> None:
        """By group: its new number or NONE, and whether its core genes stay core genes."""
        self.count = int(places.max(initial=NONE)) + 1
        upload, stays_core = self.device.upload, stays_core & (places != NONE)
        self._selection.renumber(len(self.counts), self.genes, upload(places), upload(stays_core))
        self._tally()

    def sweep(
        self,
        chosen: Array = None,
        *,
        least_sizes: ArrayLike = 0,
        siblings: Labels | None = None,
        contigs: ContigPrior | None = None,
        wide: bool = False,
    ) -> None:
        """Draw the `chosen` genes' groups again, as if those had at least `least_sizes` members.

        `chosen` are flags on the device, or None for all genes. With `siblings`, a gene may only
        stay, leave, or go to its group's sibling.
        """
        self._sweeps += 1
        margin, slack = WIDE if wide else NARROW
        arrays = {
            "sibling": siblings,
            "contig_group": contigs.group if contigs else None,
            "contig_weight": contigs.weight if contigs else None,
        }
        sweep = SimpleNamespace(
            **{name: None if a is None else self.device.upload(a) for name, a in arrays.items()},
            log_genes=int(logs_of(self._by_reads.sum())),
            margin=4 * margin,
            slack=4 * slack,
            seed=self._sweeps,
        )
        profiles = self.profiles(least_sizes)
        for block in self._blocks():
            listed, count = None, block.count
            if chosen is not None:
                listed = selection.rows_of(self.device, chosen[block.first :][: block.count])
                count = len(listed)
            self._kernels.draw(
                count * self._team_width, block, self.genes, profiles, self._models, sweep, listed
            )
        self._tally()

    def rivals(self, listed: Integers) -> tuple[Labels, Floats]:
        """For some genes, in rising order: four groups each, and their log posteriors in bits, but
        for a constant. They are NONE, the gene's own, and the two best others or NONE.
        """
        device, profiles = self.device, self.profiles()
        groups, logs = np.empty((2, len(listed), 4), np.int32)
        for block in self._blocks():
            some = slice(*listed.searchsorted([block.first, block.first + block.count]))
            if count := some.stop - some.start:
                genes, found = device.upload(listed[some]), device.empty((2, count, 4), np.int32)
                items = count * self._team_width
                self._kernels.rivals(
                    items, block, self.genes, profiles, self._models, genes, *found
                )
                groups[some], logs[some] = device.download(found)
        return groups, logs / BIT

    def profiles(self, least_sizes: ArrayLike = 0) -> Profiles:
        sizes = np.where(self.core_sizes > 0, np.maximum(self.members, least_sizes), 1e-9)
        profiles = Profiles(self.device, self._sums, sizes, self.centres, self.sample_sizes)
        profiles.prepare_for(self._models)
        blur = np.exp(-(np.arange(-10, 11) ** 2) / 18)  # over the gaps between small counts' levels
        alone = np.pad(np.maximum(self._alone, LEAST_ALONE * self._by_reads), 10)
        windows = np.lib.stride_tricks.sliding_window_view(alone, len(blur))
        profiles.log_alone = self.device.upload(
            logs_of((windows * blur).sum(1) / blur.sum() + 0.01)
        )
        return profiles

    def _tally(self) -> None:
        device, samples = self.device, self.counts.samples
        members, core_sizes, levels = facts = device.zeros((3, self.count), np.int64)
        self._sums, alone = (
            device.zeros((self.count, samples), np.int64),
            device.zeros((ALONE_ROWS, READ_LEVELS), np.int64),
        )
        tally = SimpleNamespace(
            sums=self._sums, members=members, core_sizes=core_sizes, levels=levels, alone=alone
        )
        for block in self._blocks():
            self._kernels.tally(block.count * self._team_width, block, self.genes, samples, tally)
        self.members, self.core_sizes, levels = device.download(facts)
        self.centres = levels / np.maximum(self.core_sizes, 1)
        self._alone = device.download(alone).sum(axis=0)

    def _weigh_alone(self) -> None:
        """Sets `log_alone`, with the priors of its models fitted by EM to a sample of the genes."""
        device, step = self.device, len(self.counts) // GENES_TO_FIT_PRIORS + 1
        sums = device.upload(np.rint(self.sample_sizes[None] * 2**24).astype(np.int64))
        sizes = Profiles(device, sums, np.ones(1), np.zeros(1), self.sample_sizes)
        sizes.log_spread = device.zeros(2 * TOTALS, np.int32)

        def weigh(
            models: SimpleNamespace, log_prior: Array, step: int, added: bool, out: Array
        ) -> None:
            models.log_prior = device.upload(log_prior)
            sizes.prepare_for(models)
            for block in self._blocks():
                count = len(range(-block.first % step, block.count, step)) * self._team_width
                self._kernels.alone(count, block, self.genes, sizes, models, step, added, out)

        sets = [uploaded(device, models) for models in ALONE]
        sampled = self.counts.reads[::step] > 0
        logs = device.zeros((len(sets) * MODELS, len(sampled)), np.int32)
        only = np.where(np.eye(MODELS, dtype=bool), 0, -(1 << 28)).astype(np.int32)
        for at in range(len(logs)):
            weigh(sets[at // MODELS], only[at % MODELS], step, False, logs[at])
        log_priors = logs_of(_fitted_priors(device.download(logs)[:, sampled] / BIT))
        for at, models in enumerate(sets):
            weigh(models, log_priors[at * MODELS :][:MODELS], 1, at > 0, self.genes.log_alone)

    def _runs_within(self, room: int) -> list[tuple[int, int]]:
        """Runs of genes whose counts take at most so many bytes."""
        starts, genes = self.counts.starts, len(self.counts)
        if 4 * starts[-1] + 8 * genes <= room:
            return [(0, genes)]
        return list(runs_within(4 * starts + 8 * np.arange(genes + 1), room))

    def _fixed_bytes(self) -> int:
        profiles = bytes_of_profiles(self.count, self.counts.samples)
        return BYTES_PER_GENE * len(self.counts) + BYTES_OF_MODELS + profiles

    def _spare(self) -> int:
        return self.device.budget - self._fixed_bytes()

    def _require(self) -> None:
        """The rest of the budget is for blocks, which take at most an eighth of it each."""
        purpose = f"finding species among {len(self.counts):,} genes"
        self.device.require(self._fixed_bytes() * 4 // 3, purpose)

    def _blocks(self) -> Iterator[SimpleNamespace]:
        """The counts, as `CountBlock`s. As many as fit stay on the device."""
        starts, entries, room = self.counts.starts, self.counts.entries, self._spare() * 3 // 4
        for first, stop in self._runs:
            fits = 4 * starts[stop] + 8 * stop <= room
            block = self._held.pop(first, None) or SimpleNamespace(
                starts=upload_large(self.device, starts[first : stop + 1]),
                entries=upload_large(self.device, entries[starts[first] : starts[stop]]),
                first=first,
                count=stop - first,
            )
            if fits:
                self._held[first] = block
            yield block


def _fitted_priors(logs: Floats) -> Floats:
    """The weights of models, from their log likelihoods by gene. A tenth is spread evenly."""
    likelihoods, even = np.exp2(logs - logs.max(axis=0)), np.full(len(logs), 1 / len(logs))
    priors = even
    for _ in range(30):
        joint = priors[:, None] * likelihoods
        priors = ((joint / joint.sum(axis=0)).sum(axis=1) + even) / (logs.shape[1] + 1)
    return 0.9 * priors + 0.1 * even
