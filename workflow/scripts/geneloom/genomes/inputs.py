"""Which files are genomes, and what each is called. It imports no array library."""

import logging
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from geneloom.errors import InputError
from geneloom.files import StrPath, refuse_repeated_files
from geneloom.formats.file_names import ENDINGS, source_prefixes
from geneloom.formats.names import as_text

log = logging.getLogger(__name__)

SKETCHES = ".sketches"
PACKED = r"(\.(gz|bgz|bz2|xz|zst))?$"
FASTA = re.compile(r"\.(fa|fna|fasta|fas|fsa)" + PACKED, re.IGNORECASE)
FLAT_FILE = re.compile(r"\.(gb|gbk|gbff|genbank|embl)" + PACKED, re.IGNORECASE)
# Annotators save a genome in several forms. The first of these stands for the others.
FORMS = (("fa", "fna", "fasta", "fas"), ("fsa",), ("gb", "gbk", "gbff", "genbank"), ("embl",))
NCBI_FLAT_FILE = "genomic.gbff"  # beside a FASTA file of another name
# What binners and NCBI put beside genomes.
NO_GENOME = re.compile(r"(^|[._])(unbinned|tooShort|lowDepth|(cds|rna)_from_genomic)$|^rna$")


def genome_files(
    given: StrPath | Iterable[StrPath], outputs: Iterable[StrPath] = ()
) -> dict[str, Path]:
    """The given files and those of the given folders, by their genomes' names, in that order.

    Files of one name get their folders' names in front. No search enters `outputs`.
    """
    places = [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))
    skipped = {Path(folder).resolve() for folder in outputs}
    paths = [
        path
        for place in places
        for path in (_files_in(place, skipped) if place.is_dir() else [place])
    ]
    if not (paths := _without_leftovers(paths)):
        raise InputError("no genome is given. Name FASTA files, or a folder of them.")
    for path in paths:
        _require_readable(path)
    refuse_repeated_files(paths)
    names = list(map(genome_name, paths))
    if len(set(names)) < len(names):
        names = _told_apart(paths, names)
    return dict(sorted(zip(names, paths, strict=True)))


def genome_name(path: Path) -> str:
    return ENDINGS.sub("", path.name, count=1)


def _without_leftovers(paths: list[Path]) -> list[Path]:
    """Also of files that are named one by one, since `bins/*.fa` names them all."""
    others = {path for path in paths if NO_GENOME.search(genome_name(path))}
    if others:
        log.info("left out %d files that are no genomes, such as %s", len(others), min(others))
    return [path for path in paths if path not in others] if others else paths


def _files_in(folder: Path, skipped: set[Path]) -> list[Path]:
    if not (found := list(_search(folder, skipped))):
        raise InputError(
            f"{folder} holds no genome: no file in it ends in .fa, .fna, .fasta or .gbk, packed or "
            "not. Name the files themselves, or another folder."
        )
    return found


def _search(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    """The folder's own genomes, or else those of the folders inside.

    A folder beside genomes may hold a program's results or rejected bins, so it is only mentioned.
    """
    entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    entries.sort(key=lambda entry: entry.name)
    own = _one_form_each([Path(entry) for entry in entries if not entry.is_dir()])
    inner = [Path(e) for e in entries if e.is_dir() and Path(e).resolve() not in skipped]
    if not own:
        yield from (path for one in inner for path in _search(one, skipped))
    elif passed := [one for one in inner if any(map(FASTA.search, map(str, one.glob("*"))))]:
        bins = [one for one in passed if len(_one_form_each([*one.iterdir()])) > 1]
        if len(own) == 1 and bins:
            raise InputError(
                f"{own[0]} may be an assembly and no genome, since {bins[0]} beside it has several "
                "genomes. Name the folders of the bins, or the files themselves."
            )
        log.warning(
            "%s has genomes of its own, so %d folders in it were not searched, such as %s. To "
            "take their genomes too, name them as well.",
            *(folder, len(passed), passed[0]),
        )
    yield from own


def _one_form_each(files: list[Path]) -> list[Path]:
    endings = [FASTA.search(path.name) or FLAT_FILE.search(path.name) for path in files]
    chosen: list[Path] = []
    for form in FORMS:
        found = [p for p, end in zip(files, endings, strict=True) if end and end[1].lower() in form]
        if chosen and found:
            taken = set(map(genome_name, chosen))
            found = [p for p in found if genome_name(p) not in taken and p.name != NCBI_FLAT_FILE]
        chosen += found
    return chosen


def _require_readable(path: Path) -> None:
    try:
        facts = path.stat()
    except OSError as error:
        raise InputError(f"the genome {path} cannot be read: {error.strerror}.") from error
    if not stat.S_ISREG(facts.st_mode):
        raise InputError(f"the genome {path} is not a regular file. Save it as one.")
    if not os.access(path, os.R_OK):
        raise InputError(f"the genome {path} cannot be read: permission is denied.")
    if not facts.st_size:
        raise InputError(f"the genome {path} is empty. Remove it, or make it again.")


def _told_apart(paths: list[Path], names: list[str]) -> list[str]:
    seen: dict[tuple[Path, str], Path] = {}
    for path, name in zip(paths, names, strict=True):
        if (other := seen.setdefault((path.parent, name), path)) != path:
            raise InputError(f"{other} and {path} are both the genome {name!r}. Keep one of them.")
    longer = [as_text(prefix[:-1]) for prefix in source_prefixes(paths)]
    log.info("files in several folders have one name, so genomes are called like %r", longer[0])
    return longer


class TaxonomyFiles(NamedTuple):
    """What `taxonomy` gives a shotgun study. Without references, the tables name its genomes."""

    genomes: list[str]  # references, as folders or files
    sketches: list[str]  # of references, from an earlier run
    tables: list[str]

    @property
    def has_references(self) -> bool:
        return bool(self.genomes or self.sketches)


def taxonomy_files(given: Iterable[str]) -> TaxonomyFiles:
    found = TaxonomyFiles([], [], [])
    for path in given:
        # Another workflow may be about to make it.
        is_folder = Path(path).is_dir() or not (Path(path).suffix or Path(path).exists())
        if is_folder or FASTA.search(path) or FLAT_FILE.search(path):
            found.genomes.append(path)
        else:
            (found.sketches if path.endswith(SKETCHES) else found.tables).append(path)
    if any(found) and not found.tables:
        raise InputError(
            "a shotgun study is named by reference genomes and their table of lineages, such as "
            "GTDB's bac120_taxonomy.tsv: --taxonomy FOLDER TABLE"
        )
    return found
