"""From every sample's uniques to the sequences that may become features."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from geneloom.amplicon import tags
from geneloom.amplicon.fate import heavy_loss
from geneloom.amplicon.forms import affordable, join_forms
from geneloom.amplicon.off_target import are_off_target
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.orient import orient
from geneloom.amplicon.pool import pool_samples
from geneloom.amplicon.poor_samples import add_missed_organisms
from geneloom.amplicon.treatment import Treatment
from geneloom.amplicon.two_ends import keep_one_end
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.amplicon.unknown_bases import fill_unknown_bases
from geneloom.amplicon.unknown_primers import cut_degenerate_ends
from geneloom.consensus import find_consensuses
from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.kernels import Device, Hardware, Integers

# The commonest organism has so many times the reads of its commonest form, in a study with spacers.
SPACER_RATIO = 2
FEW_COPIES = 8  # if no form has so many, only the single reads can show spacers


def candidates(
    samples: Sequence[StrPath],
    described: Sequence[tuple[str, Sequence[Treatment]]],
    options: AmpliconOptions,
    hardware: Hardware,
) -> Uniques:
    """The sequences that are abundant enough for the catalogue: one for each organism's forms, on
    one strand, by falling size. `described` has each sample's name and treatments."""
    least, host = options.least_abundance, hardware.host
    long = [any(lane.is_long for lane in lanes) for _, lanes in described]
    used = ~np.array(are_off_target(host, samples, described), bool)
    is_exact = used & ~np.array(long, bool)
    exact = list(compress(samples, is_exact))
    treatments = [lanes for _, lanes in compress(described, is_exact)]
    # Forms that are each too rare may add up.
    pooled, prevalence = pool_samples(host, exact, min(least, 2))
    found = Uniques.join([])
    if noisy := list(compress(samples, used & ~is_exact)):
        found = _consensuses(hardware.device, noisy)
    lanes = list(chain.from_iterable(treatments))
    uniques = _one_each(hardware.device, pooled, prevalence, found, lanes, has_spacers=False)
    commonest = max(own.sizes.max(initial=0) for own in (pooled, found))
    spread = SPACER_RATIO * max(commonest, 1)
    if exact and (uniques.sizes.max(initial=0) >= spread or commonest < FEW_COPIES):
        # With spacers, a rare organism's reads may all differ in their ends.
        pooled, prevalence = pool_samples(host, exact, 1)
        kept = affordable(pooled)
        pooled, prevalence = pooled.take(host, kept), prevalence[kept]
        joined = _one_each(hardware.device, pooled, prevalence, found, lanes, has_spacers=True)
        uniques = joined if joined.sizes.max(initial=0) >= spread else uniques
    uniques = uniques.take(host, np.flatnonzero(uniques.sizes >= least))
    uniques = keep_one_end(hardware.device, uniques, exact, list(map(_is_unoriented, treatments)))
    poor = list(compress(exact, (any(lane.is_poor for lane in own) for own in treatments)))
    uniques = add_missed_organisms(hardware.device, uniques, poor, least)
    if not len(uniques):
        raise InputError(
            f"there is no catalogue, since no sequence is seen {least} times or more "
            + _what_became_of(samples)
        )
    return uniques


def _one_each(
    device: Device,
    uniques: Uniques,
    prevalence: Integers,
    consensuses: Uniques,
    lanes: Sequence[Treatment],
    *,
    has_spacers: bool,
) -> Uniques:
    """One sequence for each organism, of the `uniques` of `lanes` and the long reads' sequences."""
    host = device.host
    if len(consensuses):
        uniques = Uniques.join([uniques, consensuses])
        order = np.argsort(-uniques.sizes, kind="stable")
        prevalence = np.concatenate([prevalence, np.ones_like(consensuses.sizes)])[order]
        uniques = uniques.take(host, order)
    uniques = fill_unknown_bases(host, orient(device, uniques))
    if any(lane.primers.may_be_unknown for lane in lanes):
        uniques = cut_degenerate_ends(host, uniques, both=all(lane.paired for lane in lanes))
    return join_forms(device, uniques, prevalence, has_spacers=has_spacers)


def _is_unoriented(lanes: Sequence[Treatment]) -> bool:
    """Whether a sample has single reads, and no pair of primers tells from which end they are."""
    return any(
        not x.paired and x.orientation in ("", "mixed") and x.primers.may_be_unknown for x in lanes
    )


def _consensuses(device: Device, samples: Sequence[StrPath]) -> Uniques:
    loaded = (SampleUniques.load(path).uniques for path in samples)
    passed = (u.take(device.host, np.flatnonzero(~tags.has(u.tags, tags.POOR))) for u in loaded)
    return Uniques.untagged(*find_consensuses(device, ((u.sequences, u.sizes) for u in passed)))


def _what_became_of(samples: Sequence[StrPath]) -> str:
    """Words for a study's reads, when none makes a feature."""
    fate, stored = Counter[str](), 0
    for sample in map(SampleUniques.load, samples):
        fate.update(sample.fate)
        stored += int(sample.uniques.sizes.sum())
    advice = "add reads, or lower min_abundance"
    if 2 * fate["filtered"] < stored:
        advice = "most reads fail the filter: leave out max_expected_errors and max_differences"
    steps = ", ".join(f"{step} {left:,}" for step, left in fate.items())
    return f"(reads: {steps}); {heavy_loss(fate, stored) or advice}"
