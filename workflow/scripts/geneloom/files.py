"""Outputs that appear whole or not at all, and never in place of an input."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from geneloom.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a hidden name beside `path`, and rename it to `path` if the block succeeds.

    The hidden name ends like `path`, for writers that choose a format by suffix. Nest the blocks
    of outputs that belong together, so that a failure leaves none of them. A link is replaced, and
    what it points to stays as it is.
    """
    final = Path(path)
    if final.exists() and not (final.is_file() or final.is_dir()):
        yield final  # a pipe or a device cannot be replaced, only written to
        return
    if final.absolute().parts[1:2] in (("dev",), ("proc",)) and "shm" not in final.parts[:3]:
        final = final.resolve()  # /dev/stdout and its like stand for the file that is open
    if not final.parent.exists():  # where it is a file, the write says "Not a directory"
        final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(_partial_name(uuid.uuid4().hex[:8], final.name[-200:]))
    try:
        yield partial
        partial.replace(final)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            partial.unlink()


def write_json(path: StrPath, content: object) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(content, indent=1) + "\n")


def remove_partials(folder: StrPath, pattern: str) -> None:
    """Remove what `atomic` had begun for the files of `pattern` in a process that was killed."""
    final = Path(pattern)
    for partial in Path(folder).glob(str(final.with_name(_partial_name("?" * 8, final.name)))):
        partial.unlink()


def _partial_name(token: str, name: str) -> str:
    return f".partial-{token}-{name}"


def with_ending(prefix: StrPath, ending: str) -> Path:
    """`prefix` + `ending`; unlike `Path.with_suffix`, it keeps the dots that the prefix has."""
    return Path(os.fspath(prefix) + ending)


def prefixed(prefix: StrPath, endings: Iterable[str]) -> list[Path]:
    """The outputs of a command that takes `--out PREFIX`."""
    if os.fspath(prefix).rpartition(os.sep)[2] in ("", os.curdir, os.pardir):
        example = Path(prefix, "name")
        raise InputError(f"the prefix '{prefix}' is a folder. Add a name, such as {example}.")
    return [with_ending(prefix, ending) for ending in endings]


def identity(path: StrPath) -> tuple[int, int] | Path:
    """Equal for all the paths to one file, through symbolic and hard links too."""
    try:
        status = Path(path).stat()
    except OSError:
        return Path(path).resolve()
    return status.st_dev, status.st_ino


def refuse_overwriting(inputs: Iterable[StrPath | None], outputs: Iterable[StrPath | None]) -> None:
    """Each output must be a file of its own, or else a pipe or a device."""
    taken = {identity(path): f"the input {path}" for path in inputs if path}
    for path in filter(None, outputs):
        if Path(path).is_dir() or os.fspath(path).endswith(os.sep):
            raise InputError(f"the output {path} is a folder. Name a file for it.")
        if Path(path).is_file() or not Path(path).exists():
            if other := taken.get(identity(path)):
                raise InputError(f"the output {path} would replace {other}. Give it another name.")
            taken[identity(path)] = f"the output {path}"


def refuse_repeated_files(paths: Iterable[StrPath]) -> None:
    seen: dict[object, StrPath] = {}
    for path in paths:
        if (file := identity(path)) in seen:
            again = f", as {seen[file]} too" * (Path(path) != Path(seen[file]))
            raise InputError(f"{path} is given twice{again}. Give each file once.")
        seen[file] = path
