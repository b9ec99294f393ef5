"""What files hold, without reading again one that the file system knows to be untouched."""

import fcntl
import hashlib
import json
import os
import re
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

# Files this small are read every time, since not every file system keeps a time of change.
ALWAYS_READ_BYTES = 1 << 20
# Of a larger result only so much of each end is read: there our formats keep their own checksums.
END_BYTES = 4 << 20
HASHED_BYTES = 8 << 20
# An input this large is hashed by only one of a run's processes, for which the others wait.
SHARED_BYTES = 256 << 20
SHARED_FOLDER = Path(".snakemake/geneloom/checksums")  # from Snakemake's working folder
MISSING = "missing"


class Checksums:
    """Each is `SIZE:HEX`. `notes` are JSON files that may hold an earlier `seen`.

    `shared` is a folder in which processes leave the checksums of large inputs for each other.
    """

    def __init__(self, notes: Iterable[Path] = (), shared: Path | None = None) -> None:
        self._shared = shared
        self._earlier: dict[str, str] = {}
        self.seen: dict[str, str] = {}
        for note in notes:
            self.recall(note)

    def recall(self, note: Path) -> None:
        self._earlier |= read_json(note).get("seen", {})

    def of_input(self, path: str | Path) -> str:
        """The SHA-256 of a user's file, or of the checksums of the files in a folder."""
        if Path(path).is_dir():
            marks = "".join(file.name + self.of_input(file) for file in files_in(Path(path)))
            return f"0:{hashlib.sha256(os.fsencode(marks)).hexdigest()}"
        return self._checksum(Path(path), self._sha256)

    def of_result(self, path: Path) -> str:
        """Quick, since it need only tell a result from one that was damaged or replaced."""
        if path.is_symlink() and path.readlink().parts[:2] == ("..", "batches"):
            return str(path.readlink())  # one of the links in alignments/
        return self._checksum(path, _crc_of_ends)

    def _sha256(self, path: Path) -> str:
        if self._shared and path.stat().st_size >= SHARED_BYTES:
            return _sha256_once(self._shared, path)
        return _sha256(path)

    def _checksum(self, path: Path, compute: Callable[[Path], str]) -> str:
        try:
            size = path.stat().st_size
        except (FileNotFoundError, NotADirectoryError):
            return MISSING
        if size <= ALWAYS_READ_BYTES:
            return f"{size}:{compute(path)}"
        key = f"{compute.__name__}:{status(path)}"  # stored in notes, so the names must stay
        if key not in self.seen:
            self.seen[key] = self._earlier.get(key) or f"{size}:{compute(path)}"
        return self.seen[key]


def status(path: Path) -> str:
    """Changes with the file: no program can set its time of change back. A move leaves it."""
    facts = path.stat()
    return f"{facts.st_ino}:{facts.st_mtime_ns}:{facts.st_ctime_ns}"


def files_in(path: Path) -> list[Path]:
    """The visible files of a folder, or else the file itself, if it exists."""
    if path.is_dir():
        return sorted(file for file in path.glob("[!.]*") if file.is_file())
    return [path] if path.exists() else []


def read_json(path: Path) -> dict[str, Any]:
    """A JSON object that a job left; one that is absent or damaged says nothing."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _sha256(path: Path) -> str:
    """A thread reads each block while the one before it is hashed."""
    digest = hashlib.sha256()
    with path.open("rb") as file, ThreadPoolExecutor(1) as reader:
        block = file.read(HASHED_BYTES)
        while len(block) == HASHED_BYTES:
            following = reader.submit(file.read, HASHED_BYTES)
            digest.update(block)
            block = following.result()
    digest.update(block)
    return digest.hexdigest()


def _sha256_once(folder: Path, path: Path) -> str:
    """The first process to ask leaves the answer in `folder`, if that can be written and locked."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / status(path).replace(":", "-")).open("a+") as answer:
            fcntl.flock(answer, fcntl.LOCK_EX)
            answer.seek(0)
            if found := re.search(r"<([0-9a-f]{64})>", answer.read()):  # whole, not cut short
                return found[1]
            digest = _sha256(path)
            answer.write(f"<{digest}>")
            return digest
    return _sha256(path)


def _crc_of_ends(path: Path) -> str:
    with path.open("rb") as file:
        start = zlib.crc32(file.read(END_BYTES))
        file.seek(max(END_BYTES, path.stat().st_size - END_BYTES))
        return f"{zlib.crc32(file.read(), start):08x}"
