"""A study's assemblies, each under a key that adding another, or moving it, does not change."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from geneloom.files import refuse_repeated_files
from geneloom.formats.file_names import source_prefixes
from geneloom.formats.names import as_text
from geneloom.genes.options import pieces_of
from geneloom.study.resources import input_bytes

LARGEST_GENOME_BYTES = 16_000_000  # of a prokaryote


@dataclass(frozen=True)
class Assembly:
    path: str
    sample: str | None  # the first whose row of the sheet names it
    pieces: list[str]  # a job's key for each
    is_genome: bool  # by its size

    @property
    def is_split(self) -> bool:
        return len(self.pieces) > 1


def plan_assemblies(
    contigs: Sequence[str], of_samples: Mapping[str, Path], is_made: Callable[[str], bool]
) -> dict[str, Assembly]:
    """Assemblers give every sample's file one name, so the key has its size too.

    The size of a file that a parent's rule makes is not known in time, so it is never split.
    """
    refuse_repeated_files(contigs)
    files: dict[str, str | None] = dict.fromkeys(contigs)
    for sample, file in of_samples.items():
        files.setdefault(str(file), sample)
    assemblies, uses = {}, Counter[str]()
    for path, owner in files.items():
        name = re.sub(r"[^A-Za-z0-9]+", "_", Path(path).name)[-100:]
        size, count = (0, 1) if is_made(path) else (Path(path).stat().st_size, pieces_of(path))
        key = f"{name}-{size}"
        uses[key] += 1
        key += f"-{uses[key]}" * (uses[key] > 1)
        pieces = [f"{key}.{number}" for number in range(count)] if count > 1 else [key]
        is_genome = size > 0 and input_bytes(path) <= LARGEST_GENOME_BYTES
        assemblies[key] = Assembly(path, owner, pieces, is_genome)
    return assemblies


def told_apart(paths: Sequence[str]) -> list[str]:
    """What the files' names may put before an id."""
    return [*map(as_text, source_prefixes(paths))]


def names_of(assemblies: Collection[Assembly]) -> list[str]:
    names = told_apart([each.path for each in assemblies])
    return [each.sample or name for each, name in zip(assemblies, names, strict=True)]
