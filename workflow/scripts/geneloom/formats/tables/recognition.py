"""Which layout a table's titles show. Where they only suggest one, the table is refused."""

import re
from collections.abc import Sequence
from dataclasses import replace

from geneloom.formats.delimited import key
from geneloom.formats.tables import layouts
from geneloom.formats.tables.columns import Column, titled
from geneloom.formats.tables.layouts import BY_NAME, LAYOUTS, SUMMARY_TITLE, Layout, fits
from geneloom.formats.tables.measures import repeating_sets
from geneloom.formats.tables.reading import Reading

TELLING_TITLES = 100  # at either end of a header, which may have megabytes of sequences between
MOST_OTHER_NUMBERS = 3  # columns of a long table, such as a numbered sample, a day and a dose
ROWS_OF_A_SAMPLE = 20  # at least, in a long table whose first rows repeat no feature
MANY_TITLES = 10  # named like features, which is no accident however many others there are
NEARLY_ALL = 0.75  # of the titles


def signed(titles: Sequence[str]) -> list[Layout]:
    """The layouts whose own titles are among these."""
    header = "\t".join((*titles[:TELLING_TITLES], *titles[TELLING_TITLES:][-TELLING_TITLES:]))
    return [
        layout
        for layout in LAYOUTS
        if layout.header
        and all(re.search(rf"(?:^|\t)(?:{part})(?:\t|$)", header, re.I) for part in layout.header)
    ]


def recognised(reading: Reading, columns: list[Column], samples_in_rows: bool) -> Layout:
    values = [c for c in columns[1:] if not (c.is_text or fits(SUMMARY_TITLE, c.key)) and c.title]
    for layout in signed([column.title for column in columns]):
        if _is_long(layout, columns) if layout.name == "long" else _has_its_shape(layout, columns):
            zeros, gaps = _zeros_and_gaps(columns[0], values) if layout.gaps else (0, 0)
            return replace(layout, gaps=False) if zeros > gaps else layout
    for layout in LAYOUTS:
        if layout.titled and _is_titled_so(reading, layout, columns[0], values, samples_in_rows):
            return layout
    # Emu's split table has one rank's column, and decimals with gaps in the place of any zero.
    if re.fullmatch(f"tax_id|{layouts.RANK}", columns[0].title):
        zeros, gaps = _zeros_and_gaps(columns[0], values)
        has_decimals = all("." in "".join(column.cells) for column in values)
        if has_decimals and not zeros and (gaps > 1 or "" in columns[0].cells):
            return BY_NAME["emu"]
    return BY_NAME["general"]


def _zeros_and_gaps(names: Column, values: list[Column]) -> tuple[int, int]:
    rows = [n for n, name in enumerate(names.cells) if name and name not in layouts.SUMMARY_ROWS]
    cells = [column.cells[n] for column in values for n in rows]
    return cells.count("0") + cells.count("0.0"), cells.count("")


def _has_its_shape(layout: Layout, columns: list[Column]) -> bool:
    """A plain table's samples may be called like a program's columns, but they hold numbers."""
    first, own = columns[0], [*layout.names, layout.sample, layout.notes, layout.skipped]
    if layout.names and not any(fits(pattern, first.title) for pattern in own):
        return any(not c.is_numbers for p in layout.names for c in titled(p, columns))
    words = titled(f"name|(?:tax_?)?rank|sequence|{layouts.RANK}", columns[1:])
    return layout.turned or not any(column.is_numbers for column in words)


def _is_long(layout: Layout, columns: list[Column]) -> bool:
    """A row for each sample, with such metadata as a species, is not; nor one for each feature."""
    sample = titled(layout.sample, columns)[0]
    names = next(column for pattern in layout.names for column in titled(pattern, columns))
    numeric = [column for column in columns if column.title and not column.is_text]
    measures = titled("|".join(layout.measures.values()), numeric)
    a_row_a_feature = names.is_distinct or (columns[0].is_distinct and sample.is_numbers)
    if a_row_a_feature and ROWS_OF_A_SAMPLE * len(set(sample.cells)) > len(sample.cells):
        return False
    if sample.is_distinct:
        return bool(measures) and len(numeric) - len(measures) <= MOST_OTHER_NUMBERS
    return bool(measures) or len(numeric) <= MOST_OTHER_NUMBERS


def _is_titled_so(
    reading: Reading, layout: Layout, first: Column, values: list[Column], samples_in_rows: bool
) -> bool:
    """No doubt is left if all titles fit, or if the first title says that the rows are samples."""
    fitting = titled(layout.titled, values)
    is_all = len(fitting) == len(values) > 1
    if not layout.turned:
        return is_all or bool(fitting[1:] and repeating_sets({c.at: c.title for c in values}))
    share = len(fitting) / max(len(values), 1)
    if not (is_all or len(fitting) >= MANY_TITLES or (len(fitting) > 2 and share > 0.5)):
        return False
    if samples_in_rows or fits(f"{layouts.SAMPLE}|index", key(first.title)):
        return True
    # The samples' metadata may stand before or after the features.
    is_run = fitting[-1].at - fitting[0].at + 1 == len(fitting) and share >= NEARLY_ALL
    marked = len(titled(layouts.MARKED_LINEAGE, fitting))
    are_clear = layout.name != "qiime-barplot" or marked >= (2 if is_all else MANY_TITLES)
    if are_clear and (is_all or (is_run and not fits(layouts.FEATURE, key(first.title)))):
        return True
    doubt = f"titles such as {fitting[0].title[:60]!r} look like features, and not like samples"
    raise reading.in_doubt(doubt, layout.name, "If each row is a sample")
