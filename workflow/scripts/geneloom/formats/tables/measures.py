"""Of the columns that hold several measures of each sample, those of one."""

import re
from collections.abc import Mapping

from geneloom.errors import InputError
from geneloom.formats.delimited import key
from geneloom.formats.table_numbers import is_whole
from geneloom.formats.tables.columns import Column
from geneloom.formats.tables.layouts import NO_ABUNDANCES, SUMMARY_TITLE, Layout, fits
from geneloom.formats.tables.reading import Reading

Measures = dict[str, dict[int, str]]  # for each measure, the sample of each of its columns
MOST_IN_A_SET = 12  # CoverM's methods
# The words that follow or precede a sample's name in a table of no known layout.
AMOUNT_WORD = r"|(?:raw|read|num)?.?(?:reads|counts?)|raw|num|abundance|mean|avg|average"
DERIVED_WORD = (
    r"%|pct|perc(?:ent(?:age)?)?|frac(?:tion)?|prop|rel.?ab.*|[tcr]pm|[rf]pkm|sd|std|stdev"
)


def usual_measure(reading: Reading, columns: list[Column]) -> str | None:
    """Where columns come in sets, the counts beside decimals or what the others derive from."""
    cells = {column.at: column.cells for column in columns}
    sets = repeating_sets({column.at: column.title for column in columns})
    values = {word: {cell for at in sets[word] for cell in cells[at]} for word in sets}
    whole = [word for word in sets if all(map(is_whole, values[word]))]
    underived = [word for word in sets if not _is_derived(word)]
    for words in (whole, underived):
        if len(words) == 1 and fits(AMOUNT_WORD, words[0].strip("()[]")):
            others = " or ".join(repr(word) for word in sets if word != words[0])
            reading.note(f"the measure {words[0]!r} is read; for another, give --measure {others}")
            return words[0]
    return None


def one_measure(
    reading: Reading, layout: Layout, titles: Mapping[int, str], wanted: str | None
) -> dict[int, str]:
    """The sample of each column to read, of those with these `titles`."""
    if layout.sample:
        known = [at for p in layout.measures.values() for at in titles if fits(p, titles[at])]
        measures = {titles[at]: {at: titles[at]} for at in (*known, *titles)}
    else:
        measures = _by_title(layout, titles) or ({} if wanted is None else repeating_sets(titles))
    if not measures:
        return dict(titles)
    # A measure may also be asked for as the titles spell it.
    spellings = {
        key(titles[at].replace(sample, "", 1)): name
        for name, columns in measures.items()
        for at, sample in columns.items()
    }
    measure = reading.choose(list(measures), wanted, spellings)
    if not wanted and measure in NO_ABUNDANCES and not layout.sample:
        raise InputError(
            f"{reading.source}: its best measure, {measure}, is no abundance. Give a table of "
            f"depths or counts or, to use this one all the same, --measure {measure}."
        )
    others = {at: t for at, t in titles.items() if not any(at in m for m in measures.values())}
    if len(measures) == 1 and not (others and repeating_sets(titles)):
        return dict(sorted((measures[measure] | others).items()))
    reading.leave_out("column", list(others.values()), "being of another measure")
    return measures[measure]


def _by_title(layout: Layout, titles: Mapping[int, str]) -> Measures:
    """The measure that leaves the shortest sample counts: "Trimmed Mean" is no "Mean"."""
    patterns = {name: re.compile(pattern, re.I) for name, pattern in layout.measures.items()}
    measures: Measures = {name: {} for name in patterns}
    for at, title in titles.items():
        found = {
            name: m[1] for name, pattern in patterns.items() if (m := pattern.fullmatch(title))
        }
        if found:
            name = min(found, key=lambda name: len(found[name]))
            measures[name][at] = found[name]
    return {name: columns for name, columns in measures.items() if columns}


def repeating_sets(titles: Mapping[int, str]) -> Measures:
    """If every title is a sample and one of a few words, in either order: the columns by word."""
    titles = {at: title for at, title in titles.items() if not fits(SUMMARY_TITLE, key(title))}
    for pattern in (
        r"(?P<sample>.+?)[ _.:-]*(?P<word>%|\(.+\))",
        r"(?P<sample>.+)[ _.:-]+(?P<word>[^ _.:-]+)",
        r"(?P<sample>.+?)[ _.:-]+(?P<word>\D+)",
        r"(?P<word>\D+?)[ _.:-]+(?P<sample>.+)",
    ):
        sets: Measures = {}
        spellings: dict[str, str] = {}  # a word goes by its first, in any letter case
        for at, title in titles.items():
            found = re.fullmatch(pattern, title) or {"word": "", "sample": title}
            word = spellings.setdefault(found["word"].casefold(), found["word"])
            sets.setdefault(word, {})[at] = found["sample"]
        samples = {word: sorted(map(str.casefold, sets[word].values())) for word in sets}
        every = max(samples.values(), key=len, default=[])
        # A sample may lack a column that follows from its counts.
        agree = all(
            own == every or (_is_derived(word) and set(own) < set(every))
            for word, own in samples.items()
        )
        if agree and 1 < len(sets) <= min(MOST_IN_A_SET, len(every)):
            return sets
    return {}


def _is_derived(word: str) -> bool:
    return fits(DERIVED_WORD, word.strip("()[]"))
