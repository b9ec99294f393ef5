"""richness.tsv: the features that each sample has, and would have at the same depth as others."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geneloom.exclusions import some_of
from geneloom.formats.tsv import tsv_line
from geneloom.kernels import Integers

log = logging.getLogger(__name__)

COLUMNS = ("sample", "reads", "observed", "rarefied_to", "rarefied")
SHALLOW = 0.1  # of the median, so that a blank or a failed sample does not set everyone's depth
SURE_DRAWS = 40  # a feature of which this many reads are expected is missed once in e^40


@dataclass(frozen=True)
class Spectrum:
    """`features[i]` of a sample's features have `counts[i]` reads each."""

    counts: Integers
    features: Integers

    @classmethod
    def of(cls, whole_counts: NDArray[np.uint64]) -> Self:
        counts, features = np.unique(whole_counts.view(np.int64), return_counts=True)
        return cls(counts[counts > 0], features[counts > 0])

    @property
    def reads(self) -> int:
        return int(self.counts @ self.features)

    def rarefied(self, depth: int) -> float:
        """The mean number of features among `depth` reads drawn without replacement.

        This is Hurlbert's formula. A feature's reads are all missed with the product of the chances
        that each is, given that those before it were.
        """
        reads = self.reads
        most = min(int(self.counts[-1]), reads - depth, SURE_DRAWS * reads // depth)
        before = np.arange(most)
        missed = np.append(np.cumprod((reads - depth - before) / (reads - before)), 0)
        return math.fsum(self.features * (1 - missed[np.minimum(self.counts - 1, most)]))


def richness_table(spectra: Mapping[str, Spectrum], depth: int | None) -> bytes:
    """A sample with fewer reads than `depth` has no rarefied richness."""
    reads = {sample: spectrum.reads for sample, spectrum in spectra.items()}
    if depth is None:
        totals = [total for total in reads.values() if total] or [1]
        least = SHALLOW * median(totals)
        depth = min(total for total in totals if total >= least)
    if shallow := [sample for sample, total in reads.items() if 0 < total < depth]:
        log.info("richness is compared at %s counts, without %s", f"{depth:,}", some_of(shallow))
    rows = (
        [
            *(sample, str(reads[sample]), str(spectrum.features.sum()), str(depth)),
            f"{spectrum.rarefied(depth):.2f}" if reads[sample] >= depth else "NA",
        ]
        for sample, spectrum in spectra.items()
    )
    return b"".join(map(tsv_line, [COLUMNS, *rows]))
