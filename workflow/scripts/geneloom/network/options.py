"""What decides a network."""

from dataclasses import dataclass, replace
from typing import Any, Self

from geneloom.controls.options import ControlOptions
from geneloom.errors import InputError
from geneloom.formats.tables.options import TableOptions
from geneloom.options import option
from geneloom.skeleton.options import SkeletonOptions
from geneloom.species.options import GroupOptions
from geneloom.taxonomy.options import TaxonOptions

TRANSFORMS = ("auto", "latent", "clr", "adaptive-clr", "log", "none")
OUTPUTS = (
    ".tsv",
    ".nodes.tsv",
    ".graphml",
    ".dropped.tsv",
    ".groups.tsv",
    ".contaminants.tsv",
    ".adjusted.tsv",
    ".json",
)
SEPARATING_SETS = ".separating_sets.tsv"
COMPARISON = ".compare.tsv"
ENDINGS = (*OUTPUTS, SEPARATING_SETS, COMPARISON)
PLAIN: dict[str, Any] = {
    "fdr": 0.0,
    "blanks": "none",
    "exclude_taxa": (),
    "min_depth": 0.0,
    "min_prevalence": 0.0,
    "min_present": 0,
    "transform": "none",
    "regress_depth": False,
    "copy_correlation": 1.0,
}
EVERYTHING = "all"  # in no_adjust
LEAST_SAMPLES = 20
ADVISED_SAMPLES = 100


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(TableOptions, ControlOptions, TaxonOptions, GroupOptions, SkeletonOptions):
    """The search, and the statistics around it."""

    min_depth: float | None = option(
        None,
        "leave out samples whose total is under this; default: a tenth to a quarter of the median",
        least=0,
    )
    max_level: int | None = option(
        None,
        "the largest set to condition on; default: no limit, or with the latent transform 2, "
        "3 from 400 samples, and 4 from 800",
        least=0,
    )
    min_prevalence: float = option(
        0.1, "drop features seen in less than this share of samples", least=0, most=1
    )
    min_present: int = option(10, "drop features seen in fewer samples than this", least=0)
    transform: str = option(
        "auto",
        "latent allows for counting noise; auto is latent, or clr with a pseudocount or for "
        "shares with no zero",
        choices=TRANSFORMS,
    )
    pseudocount: float | None = option(
        None,
        "added before the logarithm; default: 1 for counts, else each sample's least value",
        least=1e-300,
        most=1e300,
    )
    regress_depth: bool = option(
        True, "regress out each sample's mean log count, unless features are few"
    )
    covariates: tuple[str, ...] = option(
        (), "metadata columns to adjust for: labels are strata, and numbers are regressed out"
    )
    metadata_nodes: tuple[str, ...] = option((), "metadata columns to make nodes of")
    no_adjust: tuple[str, ...] = option(
        (),
        "metadata columns never to adjust for unasked; all turns off every automatic adjustment",
    )
    compare: str | None = option(
        None, "a metadata column: test whether each edge differs between its groups"
    )
    categorical: tuple[str, ...] = option((), "those of these columns whose numbers are labels")
    leave_out: tuple[str, ...] = option(
        (), "samples to leave out, each a sample's name or COLUMN=VALUE,VALUE of the metadata"
    )
    copy_correlation: float = option(
        0.999, "features with |r| above this become one node; 1 merges none", least=0.5, most=1
    )
    # At 0.05 the accuracy benchmark misses its recall, and at 0.1 its precision on shallow tables.
    confident_q: float = option(
        0.075, "an edge is confident if its weakest test's q-value is at most this", least=0, most=1
    )
    separating_sets: bool = option(False, "also write the set that removed each edge after level 0")

    def __post_init__(self) -> None:
        super().__post_init__()
        nodes = {name.casefold() for name in self.metadata_nodes}
        for name in self.covariates:
            if name.casefold() in nodes:
                raise InputError(f"{name!r} is in both covariates and metadata_nodes; choose one")
        for name in self.no_adjust:
            if name.casefold() in map(str.casefold, self.covariates):
                raise InputError(f"{name!r} is in both covariates and no_adjust; choose one")
        for name, off in PLAIN.items():
            if self.plain and getattr(self, name) not in (off, getattr(NetworkOptions, name)):
                raise InputError(f"plain turns {name} off, so give only one of the two")
        if self.transform == "latent" and self.pseudocount is not None:
            raise InputError(
                "the latent transform takes no pseudocount, so give only one of the two"
            )

    @property
    def adjusts(self) -> bool:
        """Whether the design is looked for."""
        return not self.plain and EVERYTHING not in map(str.casefold, self.no_adjust)

    @property
    def endings(self) -> tuple[str, ...]:
        """Of the files that are written."""
        asked = {SEPARATING_SETS: self.separating_sets, COMPARISON: self.compare is not None}
        return (*OUTPUTS, *(ending for ending, wanted in asked.items() if wanted))

    def in_effect(self) -> Self:
        """These options, with the steps off that `plain`, or the lack of a transform, rules out."""
        if self.plain:
            return replace(self, **PLAIN)
        return replace(self, regress_depth=self.regress_depth and self.transform != "none")
