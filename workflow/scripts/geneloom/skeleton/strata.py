"""What the tests must know of features that vary in some strata only. See strata.cuh."""

from dataclasses import dataclass

from geneloom.kernels import Array


@dataclass(frozen=True)
class Moments:
    """Kernels take it as the struct of that name. By default, all samples are alike."""

    second: Array = None  # float32, strata by features
    most_freedom: float = 1.0

    @property
    def classes(self) -> int:
        return 0 if self.second is None else self.second.shape[0]

    @property
    def features(self) -> int:
        return 0 if self.second is None else self.second.shape[1]
