"""Which samples are blanks."""

from dataclasses import dataclass

from geneloom.errors import InputError
from geneloom.options import Options, option

AUTO, NONE = "auto", "none"


@dataclass(frozen=True, kw_only=True)
class ControlOptions(Options):
    """How the metadata marks control samples."""

    blanks: str = option(
        AUTO,
        "the blanks, as COLUMN=VALUE of the metadata, or none; auto reads control or sample_type",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.blanks not in (AUTO, NONE) and "=" not in self.blanks:
            raise InputError(f"blanks must be auto, none or COLUMN=VALUE, not {self.blanks!r}")
