"""Of the columns that hold several measures of each sample, those of one."""

import re
from collections.abc import Mapping

from geneloom.formats.delimited import key
from geneloom.formats.tables.layouts import NO_ABUNDANCES, Layout, fits
from geneloom.formats.tables.reading import Reading

Measures = dict[str, dict[int, str]]  # for each measure, the sample of each of its columns
MOST_IN_A_SET = 12  # CoverM's methods


def one_measure(
    reading: Reading, layout: Layout, titles: Mapping[int, str], wanted: str | None
) -> dict[int, str]:
    """The sample of each column to read, of those with these `titles`."""
    if layout.sample:
        known = [at for p in layout.measures.values() for at in titles if fits(p, titles[at])]
        measures = {titles[at]: {at: titles[at]} for at in (*known, *titles)}
    else:
        measures = _by_title(layout, titles) or (repeating_sets(titles) if wanted else {})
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
        reading.warn(f"its best measure, {measure}, is no abundance")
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
    for pattern in (
        r"(?P<sample>.+)[ _.:-]+(?P<word>[^ _.:-]+)",
        r"(?P<sample>.+?)[ _.:-]+(?P<word>\D+)",
        r"(?P<word>\D+?)[ _.:-]+(?P<sample>.+)",
    ):
        sets: Measures = {}
        for at, title in titles.items():
            found = re.fullmatch(pattern, title) or {"word": "", "sample": title}
            sets.setdefault(found["word"], {})[at] = found["sample"]
        first, *others = [sorted(columns.values()) for columns in sets.values()]
        if 1 < len(sets) <= min(MOST_IN_A_SET, len(first)) and all(s == first for s in others):
            return sets
    return {}
