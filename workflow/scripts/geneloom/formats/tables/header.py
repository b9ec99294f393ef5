"""What the first lines of an abundance table say about the rest."""

import re
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import Path

from geneloom.errors import InputError
from geneloom.formats import delimited
from geneloom.formats.delimited import MISSING, Row, cell, key
from geneloom.formats.names import SPREADSHEET
from geneloom.formats.table_numbers import find_marks, is_number
from geneloom.formats.tables import columns as roles
from geneloom.formats.tables import mothur
from geneloom.formats.tables.columns import LINEAGE_TITLE, NAME_TITLE, Column
from geneloom.formats.tables.layouts import (
    BY_NAME,
    FEATURE,
    RANK,
    SAMPLE,
    SECOND_HEADERS,
    SUMMARY_ROWS,
    Layout,
    fits,
)
from geneloom.formats.tables.measures import one_measure, usual_measure
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.reading import Reading
from geneloom.formats.tables.recognition import recognised, signed
from geneloom.formats.tables.text import Grammar, roles_of
from geneloom.formats.worksheets import abundance_worksheet

EARLY_COMMENTS = re.compile(r"(?:#[^\r\n]*(?:\r\n?|\n)){4,}")
FEWEST_IDS = 5  # fewer numbers may rise by chance
NAME_MARK = re.compile(r"\||;|__|: ")  # of lineages, and of HUMAnN's functions


@dataclass(frozen=True)
class Header:
    layout: Layout
    grammar: Grammar
    name_title: str | None  # None if the rows have no names


def find_header(reading: Reading, head: str, options: TableOptions) -> Header:
    # A header may start with "#" and have such lines below it, but hundreds may come before.
    early = found[0].splitlines(keepends=True)[:-3] if (found := EARLY_COMMENTS.match(head)) else []
    text = "\n" * len(early) + head[sum(map(len, early)) :]
    separator = delimited.find_separator(text)
    rows = [row for row in delimited.head_of(text, separator) if not delimited.is_comment(row)]
    line, titles, rows = _titles(reading, rows, options)
    rows = [row for row in rows if row.cells != titles and row.cells[0] not in SECOND_HEADERS]
    if described := _rows_of_metadata(reading, titles, rows, separator, options):
        line, rows = rows[described - 1].line, rows[described:]
    if pairs := mothur.compressed_samples(head, titles[2:]):
        titles, rows = [*titles[:2], *pairs], [row._replace(cells=row.cells[:2]) for row in rows]
    columns = roles.columns_of(titles, rows, titles_mean=options.layout != "plain")
    columns = columns[next(c.at for c in columns if c.title or any(c.cells)) :]
    unnumbered = roles.after_row_numbers(columns)
    layout = BY_NAME.get("pcl" if described else options.layout)
    layout = layout or recognised(reading, unnumbered, options.samples_in_rows)
    if layout.sample and not all(
        roles.titled(p, columns) for p in (layout.sample, "|".join(layout.names))
    ):
        raise InputError(f"{reading.source}: a long table needs the columns sample and feature.")
    turned = layout.turned or options.samples_in_rows
    names = _names(reading, layout, columns, turned)
    layout = BY_NAME["flashweave"] if names is None and layout.name == "general" else layout
    reading.recognise(layout.name, told=options.layout != "auto")
    notes, values = roles.notes_and_values(layout, [c for c in unnumbered if c is not names])
    if not values:
        raise InputError(
            f"{reading.source} has no column of numbers under its header, line {line}."
        )
    if layout.values and not turned:
        others = [c.title for c in notes if not (c.is_text or fits(layout.notes, c.title))]
        reading.leave_out("column", others, "annotations, since no alignment file is named")
    # The measures of these layouts are among their rows.
    wanted = None if layout.stratified or layout.name == "mothur-shared" else options.measure
    if layout.name == "general" and options.layout == "auto" and not (wanted or turned):
        wanted = usual_measure(reading, values)
    samples = one_measure(reading, layout, {c.at: c.title for c in values}, wanted)
    cells = {text for column in values if column.at in samples for text in column.cells}
    text_columns = [names.at if names else None, *(column.at for column in notes)]
    marks = find_marks(reading.source, cells - {""}, separator)
    keeps_all = turned or layout.name == "plain" or (options.plain and layout.name == "general")
    # Long tables are often joined by cat, each with its header.
    headers = [*SECOND_HEADERS, names.title] if names and layout.sample else SECOND_HEADERS
    grammar = Grammar(
        line,
        [samples.get(at, title) for at, title in enumerate(titles)],
        roles_of(titles, text_columns, list(samples)),
        ord(separator),
        decimal=ord(marks[0]),
        thousands=ord(marks[1:] or "\0"),
        blanks_are_zero=layout.gaps,
        has_pairs=bool(pairs),
        needs_names=names is not None and not layout.nameless,
        excused=() if keeps_all else SUMMARY_ROWS,
        headers=() if layout.name == "plain" else headers,
    )
    return Header(layout, grammar, names.title if names else None)


def _names(reading: Reading, layout: Layout, columns: list[Column], turned: bool) -> Column | None:
    """A table that was saved without its rows' names must not lose its first column to them."""
    names = roles.names_column(layout, columns)
    if names is not columns[0] or fits("|".join(layout.names), names.title):
        return names
    if layout.name == "flashweave" or roles.holds_values(names, columns[:2][-1]):
        if not turned:
            raise InputError(
                f"{reading.source}: the column {names.title!r} holds values and no names. "
                "If the rows are samples, give --samples-in-rows; or else add a column of names."
            )
        reading.warn(f"its first column, {names.title!r}, holds no names, so samples are numbered")
        return None
    if names.is_numbers and not names.is_titled_as_names:
        reading.warn(
            f"the column {names.title!r} is taken for the rows' names, though it has numbers. If "
            "they are values, put a column of names before it"
        )
    return names


def _rows_of_metadata(
    reading: Reading, titles: list[str], rows: list[Row], separator: str, options: TableOptions
) -> int:
    """How many stand above the features, as in a PCL file: down to the last with words or gaps."""
    last = rows[-1].cells if rows else []
    samples = [at for at in range(1, min(len(titles), len(last))) if is_number(last[at])]
    if len(samples) < 2 or 2 * len(samples) < len(titles) - 1 or options.samples_in_rows:
        return 0
    count = 0
    for number, row in enumerate(rows, 1):
        cells = (text for at in samples if (text := cell(row, at)).lower() not in MISSING)
        if roles.is_word(next(cells, "")) and all(map(roles.is_word, cells)):
            count = count if row.cells[0] in (titles[0], *SUMMARY_ROWS) else number
        elif 0 < count == number - 1 and any(cell(row, at).lower() in MISSING for at in samples):
            count = number
    is_clear = options.layout == "auto" and _features_start(rows, count)
    if count and options.layout != "pcl" and not is_clear:
        raise InputError(
            f"{reading.source}, line {rows[count - 1].line}: the row has words or gaps under the "
            "samples, like a row of metadata. If the features start on the next line, give "
            "--layout pcl. Or else move all rows of metadata to a file for --metadata."
        )
    described = {row.cells[0]: [cell(row, at) for at in samples] for row in rows[:count]}
    reading.describe([titles[at] for at in samples], described, separator, "row")
    return count


def _features_start(rows: list[Row], at: int) -> bool:
    """Whether this row is the first that is named in the style of most, such as K00001 or a|b."""
    names = [row.cells[0] for row in rows]
    # A table of all ranks starts with a name that has no mark, but begins the next.
    if len(names) > at + 1 and names[at + 1].startswith(f"{names[at]}|"):
        names[at] += "|"
    styles = ["marked" if NAME_MARK.search(name) else delimited.name_shape(name) for name in names]
    usual, uses = Counter(styles).most_common(1)[0]
    return 2 * uses > len(rows) - at and uses > 2 and styles.index(usual) == at


def _titles(
    reading: Reading, rows: list[Row], options: TableOptions
) -> tuple[int, list[str], list[Row]]:
    """The header's line, a title for each column, and the rows below."""
    at = _header_row(reading.source, rows)
    if found := _titles_of_samples_alone(rows, at):
        return found
    header, below = rows[at], rows[at + 1 :]
    titles = [SPREADSHEET.decode(title) for title in header.cells]
    first_is_title = fits(f"|{NAME_TITLE}", key(titles[0]))
    columns = roles.columns_of(titles[:2] if first_is_title else titles, below, titles_mean=False)
    numbered = all(row.cells[0].isdigit() for row in below) and columns[1].is_text
    if delimited.usual_width(below) == len(titles) + 1 and (numbered or not first_is_title):
        return header.line, ["", *titles], below  # R writes no cell above the names
    numbers = [c.at for c in columns[1:] if not (first_is_title or c.is_text)]
    has_numbers = numbers and all(is_number(titles[at]) for at in numbers)
    if has_numbers and not _are_numbered_samples(reading, header, numbers, below, options.layout):
        reading.warn("it has no header, so its columns are called by number")
        called = {at: f"sample {number}" for number, at in enumerate(numbers, 1)}
        others = (called.get(at, f"column {at + 1}") for at in range(1, len(titles)))
        return header.line - 1, ["feature", *others], rows[at:]
    return header.line, titles, below


def _are_numbered_samples(
    reading: Reading, first: Row, numbers: list[int], below: list[Row], layout: str
) -> bool:
    """Whether a first row with `numbers` in these places is the header, and not a feature."""
    name, cells = first.cells[0], [first.cells[at] for at in numbers]
    if fits(f"(?:{FEATURE}|{RANK}|{LINEAGE_TITLE}|{SAMPLE})s?", key(name)):
        return True
    if len(set(cells)) < len(cells) or layout == "htseq" or _ends_as_htseq(reading.source):
        return False
    if delimited.is_like_names(name, (row.cells[0] for row in below)):
        return False
    # Samples' numbers mostly rise, run from 1 or have one length. Values seldom do.
    rise = cells == sorted(cells, key=lambda text: (len(text), text))
    run_from_1 = all(text.isdigit() and 0 < int(text[:9]) <= 2 * len(cells) for text in cells)
    lengths = [{len(cell(row, at)) for at in numbers} for row in (first, *below[:1])]
    have_one_length = len(lengths[0]) == 1 and lengths[0] != lengths[-1]
    are_ids = len(cells) >= FEWEST_IDS and (rise or run_from_1 or have_one_length)
    if are_ids or layout != "auto" or Column(0, name, [], "").is_titled_as_names:
        return True
    raise InputError(
        f"{reading.source}, line {first.line}: the row {name[:60]!r} has numbers, so it may be a "
        "feature or the header. If it is the header, give --layout general; or else add one."
    )


def _titles_of_samples_alone(rows: list[Row], at: int) -> tuple[int, list[str], list[Row]] | None:
    """As `_titles`, if row `at` or the one above leaves the names and annotations untitled."""
    for start in range(max(at - 1, 0), min(at + 1, len(rows) - 1)):
        header, cells = rows[start], rows[start + 1].cells
        untitled = next(n for n, title in enumerate(header.cells) if title)
        samples = [SPREADSHEET.decode(title) for title in header.cells[untitled:]]
        # Groups above a header repeat or leave gaps, and that header has a title for the names.
        if (
            untitled > 1
            and len(set(samples) - {""}) == len(samples) == len(cells) - untitled
            and all(map(is_number, cells[untitled:]))
            and not is_number(cells[untitled - 1])
            and not Column(0, cells[0], [], "").is_titled_as_names
        ):
            titles = ["feature", *(f"column {n + 1}" for n in range(1, untitled))]
            return header.line, [*titles, *samples], rows[start + 1 :]
    return None


def _header_row(source: str, rows: list[Row]) -> int:
    """The first row about as full as most, or a known header among comments after it."""
    filled = sorted(sum(map(bool, row.cells)) for row in rows if len(row.cells) > 1)
    for at, row in enumerate(rows):
        if len(row.cells) > 1 and sum(map(bool, row.cells)) >= filled[len(filled) // 2] - 1:
            for later in range(at, len(rows)):
                cells = rows[later].cells
                if not any(map(is_number, cells[:3])) and signed(cells):
                    return later
                if not cells[0].startswith("#"):
                    break
            return at
    raise InputError(
        f"{source} is no abundance table: it needs a header of sample names and a row for each "
        "feature, parted by tabs or commas. BIOM, .qza and .xlsx are read too."
    )


def _ends_as_htseq(source: str) -> bool:
    if not Path(source).is_file():
        return False
    with delimited.opened(source, abundance_worksheet) as file:
        return any(b"alignment_not_unique" in line for line in deque(file, 3))
