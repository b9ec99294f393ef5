"""What the first lines of an abundance table say about the rest."""

import re
from collections import Counter
from dataclasses import dataclass

from geneloom.errors import InputError
from geneloom.formats import delimited
from geneloom.formats.delimited import MISSING, Row, cell
from geneloom.formats.table_numbers import find_marks, is_number
from geneloom.formats.tables import columns as roles
from geneloom.formats.tables import mothur
from geneloom.formats.tables.columns import Column
from geneloom.formats.tables.layouts import BY_NAME, SECOND_HEADERS, SUMMARY_ROWS, Layout, fits
from geneloom.formats.tables.measures import one_measure, usual_measure
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.reading import Reading
from geneloom.formats.tables.recognition import recognised
from geneloom.formats.tables.text import Grammar, roles_of
from geneloom.formats.tables.titles import find_titles

EARLY_COMMENTS = re.compile(r"(?:#[^\r\n]*(?:\r\n?|\n)){4,}")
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
    line, titles, rows = find_titles(reading, rows, options)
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
    is_clear = count and options.layout == "auto" and _features_start(rows, count)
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
