"""How an abundance table is read."""

from dataclasses import dataclass

from geneloom.formats.tables.layouts import BY_NAME
from geneloom.options import Options, option

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species", "strain")


@dataclass(frozen=True, kw_only=True)
class TableOptions(Options):
    samples_in_rows: bool = option(False, "the table has a row for each sample, not a column")
    layout: str = option(
        "auto",
        "the program that wrote the table; general assumes none, and plain also keeps summary rows",
        choices=("auto", *BY_NAME),
    )
    measure: str | None = option(
        None, "which of a table's several measures to take; default: the usual one of its layout"
    )
    rank: str | None = option(
        None,
        "make the features taxa of this rank: a table's rows of that rank, or sums by lineage",
        choices=RANKS,
    )
    plain: bool = option(False, "use the table as given: no filter, transform or correction")
