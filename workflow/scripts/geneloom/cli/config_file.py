"""A config file, as `geneloom run --config` reads it."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from geneloom.errors import InputError

MOST_LEVELS = 20
MOST_ALIASED = 200_000  # values that aliases stand for; a few lines of them can stand for billions


class _Loader(yaml.BaseLoader):
    """YAML's own loaders let a second `network:` silently replace the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        first: dict[str, yaml.Node] = {}
        for key, _ in node.value:
            if first.setdefault(str(key.value), key) is not key:
                place = f"{key.start_mark.name}, line {key.start_mark.line + 1}"
                raise InputError(f"{place}: {key.value} is there twice; join the two")

        return super().construct_mapping(node, deep)


def read_config_file(path: str) -> dict[str, Any]:
    """Every value is read as text, and then as its key's type: a sample called 007 stays so."""
    try:
        text = io.BytesIO(Path(path).read_bytes())  # it may be a pipe, and is read twice
        text.name = path
        _check_size(yaml.parse(text, _Loader), path)
        text.seek(0)
        config = yaml.load(text, _Loader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML (indent with spaces, not tabs): {error}") from error
    if not isinstance(config, dict):
        raise InputError(f"{path} must hold lines of `key: value`, with a space after the colon")
    return config


def _check_size(events: Iterable[yaml.Event], path: str) -> None:
    """Go through the parser's events, in which nothing is nested or expanded yet."""
    sizes: dict[str | None, int] = {}  # of what each anchor names
    opened: list[tuple[str | None, int]] = []
    values = aliased = 0
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            # An alias inside what it names has no size yet, and no end.
            size = sizes.get(event.anchor, MOST_ALIASED + 1 if event.anchor in dict(opened) else 1)
            values, aliased = values + size, aliased + size
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        else:
            values += 1
        place = f"{path}, line {event.start_mark.line + 1 if event.start_mark else 1}"
        if len(opened) > MOST_LEVELS:
            raise InputError(f"{place}: the nesting is deeper than the limit of {MOST_LEVELS}")
        if aliased > MOST_ALIASED:
            raise InputError(
                f"{place}: the aliases stand for more than the limit of {MOST_ALIASED:,} values"
            )
