"""Groups' profiles over the samples, in the forms that the kernels read."""

from types import SimpleNamespace

import numpy as np

from geneloom.kernels import Array, Device, Floats
from geneloom.species.models import (
    MODELS,
    TOTALS,
    Model,
    log_spread,
    logs_of,
    tables_of,
)

KERNELS = "species/mixture.cu"
TILE = 128  # the profiles that are screened at once: ROW in team.cuh
READ_LEVELS = 132
# Added to each sample of a profile: the shape of a gamma prior as wide as abundances vary.
PRIOR_READS = 0.25


def uploaded(device: Device, models: tuple[Model, ...]) -> SimpleNamespace:
    tables = vars(tables_of(models))
    return SimpleNamespace(**{name: device.upload(table) for name, table in tables.items()})


def bytes_of_profiles(count: int, samples: int) -> int:
    return (count + TILE) * (
        2 * 8 * samples + 4 * samples + 4 * (TOTALS * MODELS + READ_LEVELS + 24)
    )


class Profiles:
    """The struct in likelihood.cuh, for groups with the given `sums`, `sizes` and `centres`."""

    def __init__(
        self, device: Device, sums: Array, sizes: Floats, centres: Floats, sample_sizes: Floats
    ) -> None:
        self._device, self._kernels = device, device.load(KERNELS)
        self.count, self.samples = count, samples = sums.shape
        self.padded = padded = -(-count // TILE) * TILE
        self.sums, self.prior = sums, device.upload(PRIOR_READS * sample_sizes)
        self.log_size = device.upload(logs_of(sizes))
        self.centre = device.upload(np.rint(centres).astype(np.int32))
        self.log_spread = device.upload(log_spread())
        self.log_alone: Array = None
        self.totals = device.empty(count, np.float64)
        self.shares = device.empty((count, samples), np.int16)
        self.all_zero = device.empty((count, TOTALS, MODELS), np.int32)
        self.by_sample = device.zeros((padded // TILE, samples, TILE), np.int16)
        self.by_reads = device.empty((READ_LEVELS, padded), np.float32)
        self.norms = device.zeros((2, padded), np.float32)
        powers = device.upload(np.rint(2 ** (32 - np.arange(256) / 8)).astype(np.int64))
        self._kernels.describe(padded * device.lanes, self, PRIOR_READS * samples, powers)

    def prepare_for(self, models: SimpleNamespace) -> None:
        self._kernels.all_zero(self.count * self._device.lanes, self, models)
