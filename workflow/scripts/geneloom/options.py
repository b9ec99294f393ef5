"""A stage's options are one frozen dataclass, from which its flags and config keys follow.

Modules that hold such a class import no array library, so that they are quick to load.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, TypeVar, get_args

from geneloom.errors import InputError

T = TypeVar("T")


def option(
    default: T,
    about: str,
    *,
    least: float | None = None,
    most: float | None = None,
    choices: Sequence[str] | None = None,
) -> T:
    """A field of type bool, int, float, str or tuple[str, ...], or one of those or None."""
    limits = {"about": about, "least": least, "most": most, "choices": choices}
    return dataclasses.field(default=default, metadata=limits)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """Checks each field against the limits given to `option`."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, list):
                object.__setattr__(self, field.name, tuple(value))
            elif value is not None and (wanted := _unmet(value, **field.metadata)):
                raise InputError(f"{field.name} must be {wanted}, not {value!r}")


def _unmet(
    value: Any, about: str, least: float | None, most: float | None, choices: Sequence[str] | None
) -> str | None:
    if choices is not None and value not in choices:
        return f"one of {', '.join(choices)}"
    if least is not None and most is not None:
        return None if least <= value <= most else f"from {least:,} to {most:,}"
    if least is not None and not value >= least:
        return f"at least {least:,}"
    if most is not None and not value <= most:
        return f"at most {most:,}"
    return None


def value_type(field: "dataclasses.Field[Any]") -> Any:
    """A field's type without its `| None`."""
    kinds = get_args(field.type)
    return kinds[0] if type(None) in kinds else field.type
