"""The options of an amplicon study."""

import re
from dataclasses import dataclass

from geneloom.errors import InputError
from geneloom.formats.oligos import sequence_of
from geneloom.options import Options, option
from geneloom.reads.options import nucleotides

SHORTEST_PRIMER, LONGEST_PRIMER = 10, 200  # the longest has its adapter, index and pad
NO_PRIMERS = ("none",)
SHORTEST_AMPLICON, LONGEST_AMPLICON = 32, 10_000
LEAST_OVERLAP = 8
COMPLEMENTS = str.maketrans("ACGTRYKMBDHV", "TGCAYRMKVHDB")

# Which options decide each step's result, so that a change reruns no other step.
READ_OPTIONS = (
    *("primers", "primer_error_rate", "keep_without_primers", "min_overlap", "max_differences"),
    *("truncate", "max_expected_errors", "min_amplicon_length", "max_amplicon_length"),
    *("truncate_fq1", "truncate_fq2"),
)
COUNT_OPTIONS = ("method", "otu_identity", "unoise_alpha")
CATALOGUE_OPTIONS = (*COUNT_OPTIONS, "min_abundance", "keep_chimeras", "chimera_ratio", "ids")


@dataclass(frozen=True, kw_only=True)
class AmpliconOptions(Options):
    primers: tuple[str, ...] = option(
        (),
        "the forward and the reverse primer, by letters or name, with commas in a pool; none cuts"
        " nothing (default: those found in the reads)",
    )
    primer_error_rate: float | None = option(
        None,
        "edits allowed per base of a primer (default: 0.1, or 0.2 in long reads)",
        least=0,
        most=0.25,
    )
    keep_without_primers: bool = option(False, "keep reads in which the primers are not found")
    min_overlap: int = option(
        10, "bases by which mates must overlap", least=LEAST_OVERLAP, most=1000
    )
    max_differences: int | None = option(
        None,
        "the filter's most differences in an overlap (default: 10, or more in a poor sample)",
        least=0,
        most=1000,
    )
    truncate_fq1: int | None = option(
        None,
        "before merging, cut the reads of fq1 to this many bases after their primer",
        least=SHORTEST_AMPLICON,
        most=LONGEST_AMPLICON,
    )
    truncate_fq2: int | None = option(
        None,
        "likewise for fq2",
        least=SHORTEST_AMPLICON,
        most=LONGEST_AMPLICON,
    )
    truncate: int | None = option(
        None,
        "cut merged or single reads to this length, and drop shorter ones",
        least=SHORTEST_AMPLICON,
        most=LONGEST_AMPLICON,
    )
    max_expected_errors: float | None = option(
        None,
        "the filter's most expected errors (default: 1, or more in a poor sample)",
        least=0,
        most=LONGEST_AMPLICON,
    )
    min_amplicon_length: int | None = option(
        None,
        "shortest merged or single read kept (default: 50 to 100, by sample)",
        least=SHORTEST_AMPLICON,
        most=LONGEST_AMPLICON,
    )
    max_amplicon_length: int = option(
        LONGEST_AMPLICON,
        "longest merged or single read kept",
        least=SHORTEST_AMPLICON,
        most=LONGEST_AMPLICON,
    )
    method: str = option(
        "otus", "cluster into OTUs, or denoise to sequence variants", choices=("otus", "unoise")
    )
    otu_identity: float = option(
        0.97, "identity at which reads are clustered and counted", least=0.8, most=1
    )
    min_abundance: int | None = option(
        None,
        "reads, over all samples, that a sequence needs to enter the catalogue "
        "(default: 2 for otus, 8 for unoise)",
        least=1,
    )
    unoise_alpha: float = option(2.0, "alpha of the UNOISE rule", least=0.5, most=20)
    keep_chimeras: bool = option(False, "do not look for chimeras")
    # UCHIME's value. UCHIME3's 16 for variants leaves chimeras in (docs/amplicons.md has figures).
    chimera_ratio: float = option(
        2.0, "how many times as abundant as a chimera its parents are", least=1.1, most=1000
    )
    ids: str = option(
        "numbered",
        "name features by abundance (OTU1, ASV1), or by their sequence's MD5 as QIIME 2 does",
        choices=("numbered", "md5"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.primers, str):
            raise InputError("primers must be a list of the forward primer and the reverse one")
        words = tuple(word.strip().casefold() for word in self.primers)
        pools = NO_PRIMERS if words == NO_PRIMERS else tuple(map(_plain_pool, self.primers))
        object.__setattr__(self, "primers", pools)
        for name in ("max_amplicon_length", "truncate"):
            if (length := getattr(self, name)) and length < (self.min_amplicon_length or 0):
                raise InputError(
                    f"{name} ({length}) is below min_amplicon_length "
                    f"({self.min_amplicon_length}), so no read could be kept"
                )

    @property
    def least_abundance(self) -> int:
        return self.min_abundance or (8 if self.method == "unoise" else 2)


def _plain_pool(typed: str) -> str:
    return ",".join(map(_plain_primer, re.split("[,;]", typed.strip(",; "))))


def _plain_primer(typed: str) -> str:
    """A primer as papers print it, such as `5'-gtg yca gcm gcc gcg gta a-3'`, in plain capitals."""
    typed = sequence_of(typed, "primer")
    primer = nucleotides(re.sub(r"^\s*5\W*|\W*3\W*$", "", typed), "primer").replace("U", "T")
    if not SHORTEST_PRIMER <= len(primer) <= LONGEST_PRIMER:
        raise InputError(
            f"the primer {typed[:100]!r} has {len(primer)} bases, not {SHORTEST_PRIMER} to "
            f"{LONGEST_PRIMER}. Give the part that binds the target."
        )
    return primer


def reverse_complement(letters: str) -> str:
    return letters.translate(COMPLEMENTS)[::-1]
