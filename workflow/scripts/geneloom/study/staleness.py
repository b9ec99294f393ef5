"""Results that no longer follow from the inputs, where Snakemake would not notice."""

import logging
import zlib
from collections.abc import Iterable
from pathlib import Path

log = logging.getLogger(__name__)

MARKED_BYTES = 4096
# Results that one run writes and another may not.
OPTIONAL = (
    *("genes/genes.fa", "catalogue/catalogue.fa", "index/catalogue.index", "alignments"),
    *(f"catalogue/catalogue.{ending}" for ending in ("clstr", "uc", "tsv", "chimeras.tsv")),
    *("abundance", "network", "network/network.separating_sets.tsv"),
    *("report.html", "geneloom_mqc.tsv"),
)


def mark(path: str) -> str:
    """A file's size and the checksum of its end, where gzip keeps that of the whole.

    Snakemake sees only that a file is newer, and `mv`, `rsync -a` and `tar` keep an old date.
    """
    size = Path(path).stat().st_size
    with Path(path).open("rb") as file:
        file.seek(max(0, size - MARKED_BYTES))
        return f"{size}:{zlib.crc32(file.read(MARKED_BYTES)):08x}"


def warn_of_leftovers(out: Path, current: Iterable[str]) -> None:
    """Name the results in `out` that are not, and hold none of, the run's `current` files."""
    files = {Path(path).absolute() for path in current}
    ours = files | {file.parent for file in files}
    found = [name for name in OPTIONAL if (out / name).exists()]
    if left := [name for name in found if (out / name).absolute() not in ours]:
        log.warning("left by an earlier run, and not brought up to date: %s", ", ".join(left))
