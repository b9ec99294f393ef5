"""Which of an abundance table's first rows is its header, if it has one."""

from collections import deque
from pathlib import Path

from geneloom.errors import InputError
from geneloom.formats import delimited
from geneloom.formats.delimited import Row, cell, key
from geneloom.formats.names import SPREADSHEET
from geneloom.formats.table_numbers import is_number
from geneloom.formats.tables import columns as roles
from geneloom.formats.tables.columns import LINEAGE_TITLE, NAME_TITLE, Column
from geneloom.formats.tables.layouts import (
    FEATURE,
    RANK,
    SAMPLE,
    fits,
)
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.reading import Reading
from geneloom.formats.tables.recognition import signed
from geneloom.formats.worksheets import abundance_worksheet

FEWEST_IDS = 5  # fewer numbers may rise by chance


def find_titles(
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
    """As `find_titles`, if row `at` or the one above leaves the names and annotations untitled."""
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
