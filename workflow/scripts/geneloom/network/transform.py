"""Counts to log-ratios."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.matrix import WHOLE_SHARE_OF_COUNTS, Margins
from geneloom.kernels import Device, Floats, Integers
from geneloom.network.latent import latent_abundances
from geneloom.network.logs import column_means, logs_of
from geneloom.network.options import NetworkOptions
from geneloom.network.strata import LEAST_SEEN


@dataclass(frozen=True)
class Transformed:
    name: str  # never auto
    values: Floats
    seen: NDArray[np.bool_]  # where a value was not 0
    # Of each sample, in units of its pseudocount; or its size factor.
    mean_log: Floats | None = None
    pseudocount: float | str | None = None  # the one number, or how each sample's was chosen

    def take(self, samples: Integers) -> "Transformed":
        mean_log = None if self.mean_log is None else self.mean_log[samples]
        values, seen = self.values.take(samples, axis=1), self.seen.take(samples, axis=1)
        return Transformed(self.name, values, seen, mean_log, self.pseudocount)


def holds_counts(margins: Margins) -> bool:
    return bool(margins.whole.sum() >= WHOLE_SHARE_OF_COUNTS * margins.positive.sum())


def transformed(
    host: Device,
    values: Floats,
    margins: Margins,
    options: NetworkOptions,
    counts: bool = False,
    blocks: Sequence[Integers] = (),
) -> Transformed:
    """`values` is overwritten. `margins` are from before any feature was dropped.

    With `counts`, the values are reads even if few are whole. The latent model is fitted to each of
    the `blocks` of samples by itself.
    """
    name, counts, seen = options.transform, counts or holds_counts(margins), values != 0
    if name == "auto":
        # A table with no zero, as of metabolites, has no least value that stands for one read.
        sequenced = counts or not seen.all()
        name = "latent" if sequenced and options.pseudocount is None else "clr"
    if name == "none":
        return Transformed(name, values, seen)
    if name == "latent":
        if not counts:
            values /= margins.least
        return Transformed(name, values, seen, _latent(host, values, blocks))
    if name == "adaptive-clr":
        logs = _adaptive_logs(host, values, options.pseudocount)
        means = column_means(host, logs)
        return Transformed(name, np.subtract(logs, means, out=logs), seen, means, "adaptive")
    if options.pseudocount or counts:
        stated: float | str = float(options.pseudocount or 1)
        units = np.full(values.shape[1], stated)
    else:
        stated, units = "each sample's least value", margins.least
    logs = logs_of(host, values, units)
    logs -= logs_of(host, np.zeros((1, len(units))), units)
    means = column_means(host, logs)
    if name == "clr":
        logs -= means
    return Transformed(name, logs, seen, means, stated)


def _latent(host: Device, values: Floats, blocks: Sequence[Integers]) -> Floats:
    """In place, but for the blocks in which a feature does not count. Returns the size factors."""
    if len(blocks) < 2:
        return latent_abundances(host, values)
    sizes = np.zeros(values.shape[1])
    for samples in blocks:
        own = values.take(samples, axis=1)
        if len(seen := np.flatnonzero(np.count_nonzero(own, axis=1) >= LEAST_SEEN)):
            own = own[seen]
            sizes[samples] = latent_abundances(host, own)
            values[np.ix_(seen, samples)] = own
    return sizes


def _adaptive_logs(host: Device, values: Floats, pseudocount: float | None) -> Floats:
    """Logarithms in which a sample's zeros all lie equally far under its mean as another's.

    The deepest sample's zeros stand for `pseudocount`, which sets that distance (Tackmann, Matias
    Rodrigues and von Mering, Cell Systems 2019).
    """
    margins, absent = Margins.of(host, values), values == 0
    least = margins.least.min()
    base = pseudocount or (1.0 if least >= 1 else least / 10)
    log_base = logs_of(host, np.zeros((1, 1)), np.array([base], np.float64))[0, 0]
    values[absent] = 1
    logs = logs_of(host, values, np.zeros(values.shape[1]))
    sums, deepest = Margins.of(host, logs).totals, margins.totals.argmax()
    distance = sums[deepest] - margins.positive[deepest] * log_base
    np.copyto(logs, (sums - distance) / margins.positive, where=absent)
    return logs
