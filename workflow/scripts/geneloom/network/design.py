"""A study's design: what the samples are adjusted for."""

from dataclasses import dataclass, field

from geneloom.network.strata import Strata
from geneloom.network.variables import Variable


@dataclass
class Design:
    covariates: list[Variable] = field(default_factory=list)
    metadata_nodes: list[Variable] = field(default_factory=list)
    strata: Strata | None = None
    columns: dict[str, float] = field(default_factory=dict)
    clusters: list[list[str]] = field(default_factory=list)

    @property
    def stratified_by(self) -> list[str]:
        return [x.title for x in self.covariates if x.labels and self.strata]

    @property
    def stratum_count(self) -> int:
        return int(self.strata.stratum.max()) + 1 if self.strata else 0
