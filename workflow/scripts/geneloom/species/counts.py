"""A table of any measure as whole numbers of reads, which is what the model describes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.abundance.matrix import WHOLE_SHARE_OF_COUNTS, SampleSubset
from geneloom.errors import InputError
from geneloom.kernels import Device, Floats, Integers

KERNELS = "species/counts.cpp"
MOST_SAMPLES = 1 << 16
VALUES_TO_JUDGE = 1 << 20
LOW_QUANTILE = 0.1  # of a sample's values above 0; in a gene table, that is one read
LENGTH_RANGE = 4  # few genes are more times longer or shorter than the median one
TPM_TOTAL = 1e6
RUNS = 64


@dataclass(frozen=True)
class Counts:
    """A whole table, in the layout of counts.cuh."""

    starts: Integers
    entries: NDArray[np.uint32]
    reads: Integers  # by gene
    samples: int
    first: int = 0

    def __len__(self) -> int:
        return len(self.reads)

    def sample_sizes(self, host: Device) -> Floats:
        """Relative to their mean. No gene weighs more than the median one, or than 20 reads."""
        is_deep = 2 * np.count_nonzero(self.reads > 20) >= np.count_nonzero(self.reads)
        most = max(20, int(np.median(self.reads[self.reads > 0]))) if is_deep else 20
        sizes, run = np.zeros((RUNS, self.samples), np.int64), -(-len(self) // RUNS)
        kernels = host.load(KERNELS)
        kernels.sample_sizes(RUNS, self, self.reads, len(self), run, most, self.samples, sizes)
        whole = sizes.sum(axis=0) + 1
        return whole * (self.samples / whole.sum())


def counts_of(host: Device, table: SampleSubset) -> Counts:
    if table.width > MOST_SAMPLES:
        raise InputError(
            f"species can be found from up to {MOST_SAMPLES:,} samples, and the table has "
            f"{table.width:,}. Leave some out."
        )
    units, scales = _value_of_one_read(host, table)
    kernels, reads = host.load(KERNELS), np.empty(table.rows, np.int64)
    kernels.round(table.rows, table, units, scales, None, None, reads)
    starts = host.offsets(reads)
    entries = np.empty(starts[-1], np.uint32)
    kernels.round(table.rows, table, units, scales, starts, entries, reads)
    return Counts(starts, entries, reads, table.width)


def _is_rounded_tpm(table: SampleSubset, values: Floats) -> bool:
    """Counts that were rarefied to a million have the same totals, but many single reads."""
    are_millions = np.allclose(table.totals, TPM_TOTAL, rtol=0.01)
    return bool(are_millions and len(values) and np.quantile(values, LOW_QUANTILE) > 1)


def _value_of_one_read(host: Device, table: SampleSubset) -> tuple[Floats, Floats | None]:
    """Factors by sample and, but for counts, by gene.

    In depths, shares and TPM, the least values are one read.
    """
    some = slice(None, None, len(table.values) // VALUES_TO_JUDGE + 1 | 1)
    values, samples = table.values[some], table.place[table.columns[some]]
    usable = (samples >= 0) & (values > 0)
    values, samples = values[usable], samples[usable]
    are_whole = np.count_nonzero(values == np.rint(values)) >= WHOLE_SHARE_OF_COUNTS * len(values)
    if are_whole and not _is_rounded_tpm(table, values):
        return np.ones(table.width), None

    sizes = np.bincount(samples, minlength=table.width)
    low = np.cumsum(sizes) - sizes + (LOW_QUANTILE * sizes).astype(np.int64)
    by_sample = np.append(values[np.lexsort((values, samples))], 0)
    units = np.where(sizes > 0, by_sample[low], np.quantile(values, LOW_QUANTILE))

    least, seen = np.empty(table.rows), np.empty(table.rows, np.int64)
    host.load(KERNELS).least(table.rows, table, units, least, seen)
    # Only a gene that some sample misses is likely to have a single read in another.
    sparse = (seen > 0) & (seen < table.width)
    if sparse.mean() > 0.02:
        typical = np.median(least[sparse])
    else:
        typical = np.median(least[seen > 0]) / LENGTH_RANGE
    plausible = sparse & (least < LENGTH_RANGE * typical)
    return units, np.where(plausible, np.maximum(least, typical / LENGTH_RANGE), typical)
