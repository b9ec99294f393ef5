"""How reads are read and trimmed."""

from dataclasses import dataclass

from geneloom.errors import InputError
from geneloom.formats.oligos import default_adapters, sequence_of
from geneloom.options import Options, option

NUCLEOTIDES = frozenset("ACGTURYSWKMBDHVN")
LONGEST_PATTERN = 64
COMMON_ADAPTERS = default_adapters()


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    trim: bool = option(True, "cut adapters, all that follows them, and poly-G tails off the reads")
    adapters: tuple[str, ...] = option(
        COMMON_ADAPTERS,
        "3' adapters, or their names in resources/; by default TruSeq's, Nextera's and MGI's",
    )
    adapter_error_rate: float = option(
        0.1, "edits allowed per matched base of an adapter", least=0, most=0.3
    )
    adapter_overlap: int = option(
        7, "fewest bases of an adapter that are cut off a read's end", least=1, most=LONGEST_PATTERN
    )
    poly_g: int = option(
        10,  # as in fastp
        "cut off a tail of this many G or more; 0 keeps it",
        least=0,
        most=10_000,
    )
    keep_failed: bool = option(False, "count reads that the instrument's filter marked as failed")
    min_trimmed_length: int = option(20, "drop a read that trimming leaves shorter", least=0)
    phred64: bool | None = option(
        None, "qualities are Phred+64 (Illumina 1.3 to 1.7); by default, if the first ones say so"
    )
    interleaved: bool | None = option(
        None, "a lone file holds both mates in turn; by default, if its first names say so"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.adapters, str):
            raise InputError("adapters must be a list of sequences")
        # Nothing is lost by seeking only a long adapter's start, since all after it is cut too.
        adapters = (nucleotides(adapter, "adapter")[:LONGEST_PATTERN] for adapter in self.adapters)
        object.__setattr__(self, "adapters", tuple(adapters))


def nucleotides(typed: str, role: str) -> str:
    """An adapter or primer in capitals, without spaces; inosine (I) becomes N."""
    letters = "".join(sequence_of(typed, role).split()).upper().replace("I", "N")
    if not letters.strip("N") or not NUCLEOTIDES.issuperset(letters):
        raise InputError(f"the {role} {typed!r} must be a sequence of IUPAC nucleotide letters")
    return letters
