"""Which samples count: not those left out by request, nor empty or failed ones."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import compress

import numpy as np

from geneloom.errors import InputError
from geneloom.exclusions import some_of
from geneloom.formats.metadata import Metadata, samples_where
from geneloom.kernels import Floats, Integers
from geneloom.network.options import LEAST_SAMPLES
from geneloom.network.state import Network, Table
from geneloom.network.strata import LEAST_BLOCK, Strata
from geneloom.network.variables import labels_of

LARGEST_VALUE = 1e290  # sums of such values stay finite
# Shares of the median. Depths often spread over a factor of ten either way, and such samples still
# help. Among even depths, one with a fifth of the median has changed a quarter of a network.
LEAST_SHARE, MOST_SHARE = 0.1, 0.25


def drop_unwanted_samples(network: Network) -> None:
    """Those that `leave_out` names, and those with no value in a column that is in use."""
    samples, metadata = network.samples, network.metadata
    options, exclusions = network.options, network.exclusions
    in_file = network.tables[0].file_samples
    used = (*options.covariates, *options.metadata_nodes)
    reasons: dict[str, str] = {}
    for entry in options.leave_out:
        meant = _meant_by(entry, in_file, metadata)
        if set(meant).isdisjoint(in_file):
            exclusions.warn(f"{entry} leaves out nothing: the table has none of {some_of(meant)}")
        for name in meant:
            reasons.setdefault(name, f"left out by request ({entry})")
    for title in used:
        known = metadata.column(title) if metadata else {}
        if lacking := [name for name in samples if name not in known and name not in reasons]:
            exclusions.warn(
                f"{len(lacking):,} of {len(samples):,} samples have no {title!r} in the metadata "
                f"and are left out: {some_of(lacking)}"
            )
            reasons |= dict.fromkeys(lacking, f"no value for {title} in the metadata")
    network.drop_samples(reasons)


def _meant_by(entry: str, samples: Sequence[str], metadata: Metadata | None) -> list[str]:
    if entry in samples:
        return [entry]
    if "=" in entry:
        return samples_where(metadata, "leave_out", entry)
    near = get_close_matches(entry, samples, 1)
    hint = f"Is it {near[0]!r}?" if near else f"Its samples are {some_of(samples)}"
    raise InputError(f"leave_out: the table has no sample {entry!r}. {hint}")


def drop_failed_samples(network: Network) -> None:
    """Those that are empty in some table, or far shallower than the others."""
    if network.options.plain:
        return
    for table in network.tables:
        empty = table.margins.positive + table.margins.negative == 0
        network.drop_samples(dict.fromkeys(compress(network.samples, empty), "empty"))
        if network.samples and not table.margins.negative.any():  # or its totals are no depths
            _drop_shallow(network, table)


def usual_least_depth(totals: Floats) -> float:
    """Tukey's lower fence of the log totals, from their lower half, held between the two shares."""
    quartile, median = np.quantile(totals, [0.25, 0.5]).tolist()
    ratio = quartile / median
    return float(median * min(max(ratio * ratio * ratio * ratio, LEAST_SHARE), MOST_SHARE))


def _drop_shallow(network: Network, table: Table) -> None:
    samples, min_depth = network.samples, network.options.min_depth
    totals = np.minimum(table.margins.totals, LARGEST_VALUE)
    least = np.full(len(totals), min_depth or 0.0)
    if min_depth is None:
        for block in _blocks(network, totals):
            least[block] = usual_least_depth(totals[block])
    reasons = {
        samples[at]: f"its total, {totals[at]:g}, is under min_depth ({least[at]:g})"
        for at in np.argsort(totals, kind="stable").tolist()
        if totals[at] < least[at]
    }
    if reasons and min_depth is None:
        network.exclusions.warn(
            f"{len(reasons):,} of {len(samples):,} samples are far shallower than the others and "
            f"are left out: {some_of(list(reasons))}. To keep them, set --min-depth 0."
        )
    network.drop_samples(reasons)


def _blocks(network: Network, totals: Floats) -> list[Integers]:
    """The sets of samples, such as habitats, within which depths are compared.

    With no covariate, they are a column's if one of its labels would otherwise be lost.
    """
    samples, metadata, whole = network.samples, network.metadata, [np.arange(len(totals))]
    if not metadata or len(samples) < LEAST_SAMPLES:
        return whole
    if labels := labels_of(metadata, samples, network.options):
        return Strata.of(labels).blocks
    least = usual_least_depth(totals)
    if not network.options.adjusts or np.count_nonzero(totals < least) < LEAST_BLOCK / 2:
        return whole
    for cells in metadata.columns.values():
        blocks = Strata.of([[cells.get(name, "") for name in samples]]).blocks
        if any(len(x) >= LEAST_BLOCK and np.median(totals[x]) < least for x in blocks):
            return blocks
    return whole
