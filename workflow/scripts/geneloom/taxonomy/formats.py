"""The files in which taxonomic references are handed out. Needs only the standard library."""

import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats import archives, compression
from geneloom.formats.delimited import opened
from geneloom.taxonomy.ranks import LastLevel

ARTIFACT_FILE = re.compile(r"[^/]+/data/(?:[dr]na-sequences\.fasta|taxonomy\.tsv)")
# But not UNITE's untrimmed copy for developers, nor what macOS packs beside a file.
PACKED_FASTA = re.compile(r"(?!.*(?:_dev\.|(?:^|/)\._)).*\.(?:fa|fas|fna|fasta)", re.IGNORECASE)
TAR_SIGNATURE = slice(257, 262), b"ustar"
SILVA_HEADER = re.compile(r"\w+\.\d+\.\d+ (?:Bacteria|Archaea|Eukaryota);.*")
HEAD_BYTES = 1 << 16
FIRST_HEADER = re.compile(r"(?:\s+|[#;][^\r\n]*)*+>([^\r\n]*)")
MARKED = re.compile(r"[\s|;]((?:[dk]|sk|D_0|domain|(?:super)?kingdom)__[^|\t]*)")
ATTRIBUTES = re.compile(r" \[\w+=.*")  # as in GTDB's "[location=1..1500]"
PR2_FIELDS = 4  # accession, gene, organelle and strain come before the lineage
ADVICE = (
    "Give a reference made for DADA2's assignTaxonomy or for SINTAX, or QIIME 2's two files: "
    "--taxonomy SEQUENCES LINEAGES"
)


def lineage_in(header: str) -> str:
    """The part of a FASTA header that is its lineage, or ""."""
    if ";tax=" in header:  # SINTAX
        return header.partition(";tax=")[2].partition(";")[0]
    if "__" in header and (found := MARKED.search(" " + header)):  # UNITE, and GTDB's own files
        return ATTRIBUTES.sub("", found[1])
    header = header.rpartition("\t")[2].rpartition("###")[2].rpartition("Lineage=")[2]
    if ";" not in header:
        fields = header.split("|")
        return ";".join(fields[PR2_FIELDS:]) if len(fields) >= PR2_FIELDS + 8 else ""
    first, _, rest = header.partition(";")  # DADA2, perhaps after an id
    return "" if "=" in rest else f"{first.strip().split(' ', 1)[-1].rpartition('|')[2]};{rest}"


def last_level(headers: Sequence[str]) -> LastLevel:
    """RDP's training set ends each lineage in a genus, and SILVA's export in the source's name."""
    if all("\tRoot;" in header for header in headers):
        return "genus"
    are_silvas = all(map(SILVA_HEADER.fullmatch, headers))
    of_two_words = sum(" " in header.rpartition(";")[2] for header in headers)
    return "organism" if are_silvas and 2 * of_two_words > len(headers) else None


def check_references(paths: Sequence[StrPath]) -> tuple[StrPath, StrPath | None]:
    """The file of sequences and, if they are not in its headers, the table of their lineages."""
    headers = [_first_header(path) for path in paths]
    fastas = [at for at, header in enumerate(headers) if header is not None]
    if len(paths) > 2 or len(fastas) != 1:
        given = " and ".join(map(str, paths))
        raise InputError(f"a reference has one FASTA file, and {given} has {len(fastas)}. {ADVICE}")
    if len(paths) == 2:
        return paths[fastas[0]], paths[1 - fastas[0]]
    if not lineage_in(header := headers[0] or ""):
        raise InputError(
            f"{paths[0]}, record 1: the header {header[:80]!r} holds no lineage. {ADVICE}"
        )
    return paths[0], None


def _first_header(path: StrPath) -> str | None:
    with _packed_file(path) as packed, nullcontext(packed) if packed else opened(path) as file:
        found = FIRST_HEADER.match(file.read(HEAD_BYTES).decode("utf-8-sig", errors="replace"))
    return found[1] if found else None


@contextmanager
def unpacked(path: StrPath) -> Iterator[StrPath]:
    """`path` itself or, for an archive, a temporary copy of its sequences."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, Path(path).name + ".txt")
        with _packed_file(path) as packed:
            if packed:
                with copy.open("wb") as file:
                    shutil.copyfileobj(packed, file)
        try:
            yield copy if packed else path
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(path))) from error


@contextmanager
def _packed_file(path: StrPath) -> Iterator[IO[bytes] | None]:
    """The sequences or lineages in a QIIME 2 artifact, or a zip or tar archive; or None."""
    try:
        with Path(path).open("rb") as raw:
            is_zip = raw.peek(1).startswith(archives.SIGNATURE)
            if is_zip and Path(path).suffix.lower() != ".xlsx":
                with archives.opened_zip(path, raw) as archive:
                    yield archive.open(_wanted(path, archive.namelist()))
            elif compression.unpacked(raw).read(512)[TAR_SIGNATURE[0]] == TAR_SIGNATURE[1]:
                with tarfile.open(path) as tar:
                    names, size = [], 0
                    for member in filter(tarfile.TarInfo.isfile, tar):
                        archives.check_size(path, size := size + member.size)
                        names.append(member.name)
                    yield tar.extractfile(_wanted(path, names))
            else:
                yield None
    except (compression.DamagedError, tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from error


def _wanted(path: StrPath, names: list[str]) -> str:
    found = [*filter(ARTIFACT_FILE.fullmatch, names)] or [*filter(PACKED_FASTA.fullmatch, names)]
    if len(found) > 1:
        raise InputError(
            f"{path} holds several references: {', '.join(found[:8])}. Unpack it, and give one."
        )
    if not found:
        raise InputError(
            f"{path} holds neither sequences nor lineages. If it is a trained classifier, "
            "give the two artifacts that it was trained on."
        )
    return found[0]
