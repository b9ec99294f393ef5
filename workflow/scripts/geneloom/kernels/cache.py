"""Compiled kernels on disk, safe for many jobs that start at once on a shared file system."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from geneloom.files import atomic


def cache_folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("GENELOOM_CACHE") or base / "geneloom")


def cached(name: str, recipe: str, build: Callable[[], bytes]) -> Path:
    """The file that `build` makes, where `recipe` is all that decides its content.

    A file is named by its checksum and renamed into place, so there is no lock to go stale, jobs
    that race do no harm, and a damaged file is built again.
    """
    folder = cache_folder() / f"{name}-{_digest(recipe.encode())}"
    for path in folder.glob("[0-9a-f]*.bin"):
        if _digest(path.read_bytes()) == path.stem:
            return path
    binary = build()
    path = folder / f"{_digest(binary)}.bin"
    with atomic(path) as partial:
        partial.write_bytes(binary)
    return path


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
