"""From every sample's uniques to the sequences that may become features."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from geneloom.amplicon import tags
from geneloom.amplicon.fate import heavy_loss
from geneloom.amplicon.forms import join_forms
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.orient import orient
from geneloom.amplicon.pool import pool_samples
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.amplicon.unknown_bases import fill_unknown_bases
from geneloom.consensus import find_consensuses
from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.kernels import Device, Hardware


def candidates(
    samples: Sequence[StrPath], long: Sequence[bool], options: AmpliconOptions, hardware: Hardware
) -> Uniques:
    """The sequences that are abundant enough for the catalogue: one for each organism's forms, on
    one strand, by falling size. `long` says which samples need a consensus."""
    least, host = options.least_abundance, hardware.host
    exact = [path for path, is_long in zip(samples, long, strict=True) if not is_long]
    # Forms that are each too rare may add up.
    uniques, prevalence = pool_samples(host, exact, min(least, 2))
    if any(long):
        found = _consensuses(hardware.device, list(compress(samples, long)))
        uniques = Uniques.join([uniques, found])
        order = np.argsort(-uniques.sizes, kind="stable")
        prevalence = np.concatenate([prevalence, np.ones_like(found.sizes)])[order]
        uniques = uniques.take(host, order)
    uniques = fill_unknown_bases(host, orient(hardware.device, uniques))
    uniques = join_forms(hardware.device, uniques, prevalence)
    uniques = uniques.take(host, np.flatnonzero(uniques.sizes >= least))
    if not len(uniques):
        raise InputError(
            f"there is no catalogue, since no sequence is seen {least} times or more "
            + _what_became_of(samples)
        )
    return uniques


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
