"""What was decided in reading a table."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from geneloom.errors import InputError
from geneloom.formats.delimited import key, plain_label
from geneloom.formats.metadata import Metadata, has_value

log = logging.getLogger(__name__)

MOST_NAMES_SHOWN = 8


@dataclass
class Reading:
    """A table's blocks share one, which is complete after the last of them. It logs as it goes."""

    source: str = ""
    layout: str = "plain"
    measure: str | None = None
    rank: str | None = None  # set if the rows were chosen to be of this rank
    warnings: list[str] = field(default_factory=list)
    left_out: list[tuple[str, str, str]] = field(default_factory=list)  # kind, name and reason
    sums: list[str] = field(default_factory=list)  # rows that were read, but are sums of others
    metadata: Metadata | None = None  # of the samples, if the table has columns of it

    def note(self, text: str) -> None:
        log.info("%s: %s", self.source, text)

    def warn(self, text: str) -> None:
        self.warnings.append(text)
        log.warning("%s: %s", self.source, text)

    def recognise(self, layout: str, told: bool) -> None:
        if layout not in (self.layout, "general", "plain"):
            other = "" if told else "; if it is not, give --layout general"
            self.note(f"read in the layout {layout}{other}")
        self.layout = layout

    def in_doubt(self, doubt: str, layout: str, condition: str) -> InputError:
        remedy = f"{condition}, give --layout {layout}; or else --layout general"
        return InputError(f"{self.source}: {doubt}. {remedy}.")

    def choose(
        self, names: list[str], wanted: str | None, spellings: Mapping[str, str] = {}
    ) -> str:
        """The first measure, or the one `wanted`. `spellings` has other keys for them."""
        by_key = {**spellings, **{key(name): name for name in names}}
        self.measure = (
            wanted if wanted in names else by_key.get(key(wanted)) if wanted else names[0]
        )
        if self.measure is None:
            raise InputError(
                f"{self.source} has no measure {wanted!r}. It has: {', '.join(names)}."
            )
        if wanted is None and (others := " or ".join(names[1:])):
            self.note(f"the measure {names[0]} is read; for another, give --measure {others}")
        return self.measure

    def describe(
        self, samples: Sequence[str], cells: Mapping[str, list[str]], separator: str, kind: str
    ) -> None:
        """Take these rows or columns of the table for its samples' metadata."""
        pairs = {t: zip(samples, map(plain_label, cells[t]), strict=True) for t in cells}
        if columns := {t: {s: cell for s, cell in pairs[t] if has_value(cell)} for t in cells}:
            self.metadata = Metadata(self.source, tuple(samples), columns, separator)
            self.leave_out(kind, list(columns), "metadata of the samples")

    def leave_out(self, kind: str, names: list[str], reason: str) -> None:
        if names:
            self.left_out += [(kind, name, reason) for name in names]
            shown = ", ".join(map(repr, names[:MOST_NAMES_SHOWN]))
            more = f" and {len(names) - MOST_NAMES_SHOWN:,} more" * (len(names) > MOST_NAMES_SHOWN)
            self.warn(f"left out as {reason}: {shown}{more}")
