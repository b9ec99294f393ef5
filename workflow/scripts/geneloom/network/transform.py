"""Counts to log-ratios."""

from dataclasses import dataclass

import numpy as np

from geneloom.kernels import Device
from geneloom.network.correlations import Floats
from geneloom.network.counts import KERNELS, Survey
from geneloom.network.options import NetworkOptions

WHOLE_SHARE_OF_COUNTS = 0.25  # reads shared between equally good matches leave some fractions


@dataclass(frozen=True)
class Transformed:
    values: Floats
    mean_log: Floats | None  # of each sample, in units of its pseudocount
    pseudocount: float | str | None  # the one number, or how each sample's was chosen


def transformed(
    host: Device, values: Floats, survey: Survey, options: NetworkOptions
) -> Transformed:
    """`values` is overwritten. `survey` describes its samples before any feature was dropped."""
    if options.transform == "none":
        return Transformed(values, None, None)
    if options.transform == "adaptive-clr":
        logs, pseudocount = _adaptive_logs(host, values, options.pseudocount), "adaptive"
        means = _means(host, logs)
        return Transformed(np.subtract(logs, means, out=logs), means, pseudocount)
    if options.pseudocount or survey.whole.sum() >= WHOLE_SHARE_OF_COUNTS * survey.positive.sum():
        stated: float | str = float(options.pseudocount or 1)
        units = np.full(values.shape[1], stated)
    else:
        stated, units = "each sample's least value", survey.least
    logs = _logs(host, values, units)
    logs -= _logs(host, np.zeros((1, len(units))), units)
    means = _means(host, logs)
    if options.transform == "clr":
        logs -= means
    return Transformed(logs, means, stated)


def _logs(host: Device, values: Floats, pseudocounts: Floats) -> Floats:
    host.load(KERNELS).take_logs(len(values), values, values.shape[1], pseudocounts)
    return values


def _means(host: Device, values: Floats) -> Floats:
    return Survey.of(host, values).totals / len(values)


def _adaptive_logs(host: Device, values: Floats, pseudocount: float | None) -> Floats:
    """Logarithms in which a sample's zeros all lie equally far under its mean as another's.

    The deepest sample's zeros stand for `pseudocount`, which sets that distance (Tackmann, Matias
    Rodrigues and von Mering, Cell Systems 2019).
    """
    survey, absent = Survey.of(host, values), values == 0
    least = survey.least.min()
    base = pseudocount or (1.0 if least >= 1 else least / 10)
    log_base = _logs(host, np.zeros((1, 1)), np.array([base], np.float64))[0, 0]
    values[absent] = 1
    logs = _logs(host, values, np.zeros(values.shape[1]))
    sums, deepest = Survey.of(host, logs).totals, survey.totals.argmax()
    distance = sums[deepest] - survey.positive[deepest] * log_base
    np.copyto(logs, (sums - distance) / survey.positive, where=absent)
    return logs
