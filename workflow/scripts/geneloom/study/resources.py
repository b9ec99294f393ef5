"""Memory and time that follow the size of a job's input, and double with each retry."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from geneloom.formats.tables.parts import part_files

COMPRESSED = (".gz", ".bgz", ".bz2", ".xz", ".zst")
INFLATION = 4
# Sparse parts hold every measure, and a job reads one: a table's text of this share costs as much.
SHARE_OF_PARTS = 0.25


def by_input_size(
    base: float, on_cpu: float = 1, most_for_cpu: float = math.inf, **per_gb: float
) -> Callable[..., int]:
    """A resource: `base`, plus so much for each uncompressed gigabyte of each named input.

    The part that grows is `on_cpu` times as large, but larger by no more than `most_for_cpu`.
    """

    def amount(wildcards: Any, input: Any, attempt: int) -> int:
        extra = sum(
            rate * input_bytes(input.get(name) or []) / 1e9 for name, rate in per_gb.items()
        )
        return round((base + extra + min(extra * (on_cpu - 1), most_for_cpu)) * 2 ** (attempt - 1))

    return amount


def input_bytes(paths: str | list[str]) -> int:
    """An input yet to be made counts as empty. Snakemake asks again when a job is ready, but a
    group of jobs must ask for its resources before most of its inputs exist.
    """
    total = 0
    for path in filter(Path.exists, map(Path, [paths] if isinstance(paths, str) else paths)):
        for file in path.iterdir() if path.is_dir() else [path]:
            total += file.stat().st_size * (INFLATION if file.suffix.lower() in COMPRESSED else 1)
        if path.suffix == ".tsv":
            total += int(SHARE_OF_PARTS * sum(part.stat().st_size for part in part_files(path)))
    return total
