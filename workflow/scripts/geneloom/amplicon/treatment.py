"""How the reads of one lane are treated, and the table that says so for a study."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from geneloom.files import StrPath, atomic
from geneloom.formats.oligos import known_primers
from geneloom.formats.tsv import write_rows

FORWARD_READS_ONLY, BY_SEQUENCE = "forward reads only", "mixed, no primers"
ROLES = "forward", "reverse"
COLUMNS = (
    *("sample", "lane", "platform", "layout", "forward_primer", "reverse_primer", "primers_from"),
    *("orientation", "median_length", "merging", "truncate", "min_length"),
    *("max_expected_errors", "max_differences", "max_n", "notes"),
)


@dataclass(frozen=True, kw_only=True)
class Primers:
    """The primers that a lane's reads have, each 5' to 3' as it starts a read."""

    forward: tuple[str, ...] = ()
    reverse: tuple[str, ...] = ()
    origin: str = ""  # "given", "found", "given, found"; or "none" if none may be sought
    absent: tuple[str, ...] = ()  # the roles of given primers that the reads do not have
    required: bool = False  # a read without them is dropped
    error_rate: float = 0.1
    reach: int = 0  # they lie within so many bases of a read's end; 0 for anywhere
    # Bases that are cut for a primer that shows only by its degenerate positions.
    forward_clip: int = 0
    reverse_clip: int = 0

    def __post_init__(self) -> None:
        for name in (*ROLES, "absent"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def may_be_unknown(self) -> bool:
        """Whether reads may still have a primer that was not recognised."""
        return self.origin != "none" and not (self.forward and self.reverse and self.required)

    @property
    def are_of_one_marker(self) -> bool:
        """Whether each reverse primer is known to have a forward one for the same gene."""
        genes = {known.sequence: known.gene for known in known_primers()}
        forward, reverse = ({genes.get(x) for x in pool} for pool in (self.forward, self.reverse))
        is_given_pair = bool(forward) and "given" in self.origin
        return is_given_pair or reverse <= forward


@dataclass(frozen=True, kw_only=True)
class Treatment:
    """The defaults suit clean short reads that have no primers."""

    is_long: bool = False  # PacBio or Nanopore reads, which become features by their consensus
    paired: bool = True
    primers: Primers = field(default_factory=Primers)
    orientation: str = ""  # "forward", "reverse", "mixed", FORWARD_READS_ONLY or BY_SEQUENCE
    mates_overlap: bool = True  # in most pairs
    median_length: int = 0
    truncate: int = 0  # the most bases kept of a read that stops short of the amplicon's end
    min_length: int = 100
    max_expected_errors: float | None = 1.0
    max_differences: int = 10
    max_n: int = 0

    @property
    def is_poor(self) -> bool:
        """Whether its reads may have over 2 expected errors and still pass."""
        return (self.max_expected_errors or 0) > 2

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = stored | {"primers": Primers(**stored["primers"])}
        return cls(**fields)


def primer_names(primers: Iterable[str]) -> str:
    """Each primer's letters, after its name if it has one."""
    names = {known.sequence: known.name for known in known_primers()}
    return ", ".join(f"{names.get(primer, '')} {primer}".strip() for primer in primers)


def write_treatments(path: StrPath, samples: Iterable[tuple[str, Sequence[Treatment]]]) -> None:
    """A row for each lane of each (name, its lanes' treatments)."""
    rows = [
        (name, str(lane), *_cells(treatment))
        for name, treatments in samples
        for lane, treatment in enumerate(treatments, 1)
    ]
    with atomic(path) as partial:
        write_rows(partial, [COLUMNS, *rows])


def _cells(treatment: Treatment) -> list[str]:
    primers, paired, most_errors = (
        treatment.primers,
        treatment.paired,
        treatment.max_expected_errors,
    )
    pools = (primers.forward, primers.forward_clip), (primers.reverse, primers.reverse_clip)
    cells = [
        "long" if treatment.is_long else "short",
        "paired" if paired else "single",
        *(f"unknown, {clip} bases" if clip else primer_names(pool) for pool, clip in pools),
        primers.origin,
        treatment.orientation,
        treatment.median_length,
        ("merged" if treatment.mates_overlap else "forward reads") * paired,
        treatment.truncate or "",
        treatment.min_length,
        "" if most_errors is None else f"{most_errors:g}",
        treatment.max_differences if paired else "",
        treatment.max_n,
        " ".join(_notes(treatment)),
    ]
    return list(map(str, cells))


def warnings_about(treatment: Treatment) -> Iterator[str]:
    """What the user did not ask for, and should hear of."""
    primers = treatment.primers
    for role in primers.absent:
        if others := primer_names(getattr(primers, role)):
            yield f"the reads lack the given {role} primer but have {others}, which is cut instead"
    if treatment.orientation == FORWARD_READS_ONLY:
        yield "reads from the reverse primer are dropped, as they cover another part of the gene"


def _notes(treatment: Treatment) -> Iterator[str]:
    primers = treatment.primers
    yield from (f"{warning[0].upper()}{warning[1:]}." for warning in warnings_about(treatment))
    if cut_off := [role for role in primers.absent if not getattr(primers, role)]:
        yield f"The reads lack the given {' and '.join(cut_off)} primer, and are kept."
    elif (primers.forward or primers.reverse) and not primers.required:
        yield "Reads without primers are kept."
    if treatment.max_n:
        yield "Many reads have an N, as after a failed cycle."
