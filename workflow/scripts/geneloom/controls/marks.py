"""The control samples that metadata marks. Imports no array library, so a Snakefile may call it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from geneloom.controls.options import AUTO, NONE
from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.delimited import key
from geneloom.formats.metadata import Metadata, read_metadata, samples_where

# As keys: in lower case, without spaces. nf-core/ampliseq calls a blank "control".
BLANK = re.compile(
    r"(?:extraction|pcr)?(?:neg(?:ative)?|ntc|notemplate)(?:control)?|.*blank|control"
)
# Beside a word such as "case", "negative" may be a test's result, and "control" the healthy arm.
OUTRIGHT_BLANK = re.compile(r".*blank|ntc|notemplate(?:control)?|.*neg(?:ative)?control")
MOCK = re.compile(r"pos(?:itive)?(?:control)?|mock(?:community)?")
SAMPLE = re.compile(r"(?:(?:true)?samples?)?")
NEARLY_ALL = 0.75
# Other columns that may mark blanks, and their words for one. The first is decontam's.
BLANKS_BY_TITLE = {
    "sampleorcontrol": re.compile(rf"control(?:sample)?|{OUTRIGHT_BLANK.pattern}"),
    **dict.fromkeys(("sampletype", "controltype", "type"), OUTRIGHT_BLANK),
}


@dataclass(frozen=True)
class Marks:
    column: str
    blanks: frozenset[str]
    mocks: frozenset[str] = frozenset()
    # Those of them that may be an arm of the study instead, which only the table can tell.
    ambiguous: frozenset[str] = frozenset()


def read_marks(
    metadata: Metadata | None, blanks: str, warn: Callable[[str], None] = lambda _: None
) -> Marks | None:
    """By the option `blanks`. None if no sample is marked."""
    if blanks == NONE:
        return None
    if blanks != AUTO:
        return _named_marks(metadata, blanks)
    if metadata is None:
        return None
    return _marks_of_control(metadata, warn) or _marks_of_type(metadata)


def _marks_of_type(metadata: Metadata) -> Marks | None:
    """No mocks: in such a column, "mock" and "positive control" may be treatments."""
    for wanted, words in BLANKS_BY_TITLE.items():
        title = column_titled(metadata, wanted)
        if title and (blanks := _called(metadata.columns[title], words)):
            return Marks(title, blanks, ambiguous=blanks)
    return None


def _marks_of_control(metadata: Metadata, warn: Callable[[str], None]) -> Marks | None:
    if (title := column_titled(metadata, "control")) is None:
        return None
    cells = metadata.columns[title]
    marked_blanks, mocks, samples = (_called(cells, words) for words in (BLANK, MOCK, SAMPLE))
    marked, ambiguous = marked_blanks | mocks, _called(cells, re.compile("control"))
    others = [name for name in cells if name not in marked and name not in samples]
    certain = sorted(cells[name] for name in marked_blanks - ambiguous)
    if others and (outright := _called(cells, OUTRIGHT_BLANK)):
        return Marks(title, outright, ambiguous=outright)
    # Metadata may list nothing but the blanks.
    if others or not marked or (len(marked) == len(metadata.names) and (mocks or not certain)):
        if others and certain:
            warn(
                f"the column {title!r} is not read as marking blanks, since it also holds "
                f"{cells[others[0]]!r}. If it does mark them, set --blanks '{title}={certain[0]}'."
            )
        return None
    # A column that marks nearly all may hold the results of a test, with a few missing.
    may_be_results = marked_blanks and len(marked) > NEARLY_ALL * len(metadata.names)
    return Marks(title, marked_blanks, mocks, marked if may_be_results else ambiguous)


def _called(cells: dict[str, str], words: re.Pattern[str]) -> frozenset[str]:
    return frozenset(name for name, cell in cells.items() if words.fullmatch(key(cell)))


def marking_metadata(sources: Sequence[Metadata], blanks: str) -> Metadata | None:
    """The last of `sources` that marks controls, with the batches of any.

    A column titled control goes before the other titles.
    """

    def priority(source: Metadata) -> int:
        if blanks in (AUTO, NONE):
            marks = read_marks(source, blanks)
            return 1 + (key(marks.column) == "control") if marks else 0
        return column_titled(source, key(blanks.partition("=")[0])) is not None

    if not sources:
        return None
    chosen = max(reversed(sources), key=priority)
    for source in (chosen, *sources):
        if title := column_titled(source, "batch"):
            return replace(chosen, columns=chosen.columns | {title: source.columns[title]})
    return chosen


def has_blanks(paths: Sequence[StrPath], blanks: str) -> bool:
    """For planning a run. A file that cannot be read is left to the job that needs it."""
    if blanks != AUTO:
        return blanks != NONE and bool(paths)
    try:
        marks = read_marks(marking_metadata([*map(read_metadata, paths)], blanks), blanks)
    except (InputError, OSError):
        return False
    return bool(marks and marks.blanks)


def column_titled(metadata: Metadata, wanted: str) -> str | None:
    return next((title for title in metadata.columns if key(title) == wanted), None)


def _named_marks(metadata: Metadata | None, rule: str) -> Marks:
    blanks = frozenset(samples_where(metadata, "blanks", rule))
    assert metadata is not None
    title = rule.partition("=")[0].strip()
    # Under another title, a sample may be "positive" for a disease.
    mocks = MOCK if key(title) == "control" else re.compile("mock(?:community)?|positivecontrol")
    return Marks(title, blanks, _called(metadata.column(title), mocks) - blanks)
