"""The table inside a zip archive: an Excel workbook, or an artifact of QIIME 2."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import BadZipFile, ZipFile

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.workbooks import Choose, worksheet_text

SIGNATURE = b"PK\x03\x04"
MOST_UNPACKED_MB = 2000
ARTIFACT_DATA = re.compile(r"[^/]+/data/[^/]+\.(?:biom|tsv|csv)")
BYTES_OF_A_CELL = 10  # in a worksheet, at least


def check_size(path: StrPath, unpacked_bytes: int, most_mb: int | None = None) -> None:
    most_mb = most_mb or MOST_UNPACKED_MB
    if unpacked_bytes > most_mb * 10**6:
        raise InputError(f"{path} unpacks to over the limit of {most_mb:,} MB.")


@contextmanager
def opened_zip(path: StrPath, file: IO[bytes], most_mb: int | None = None) -> Iterator[ZipFile]:
    """Its size is checked by its directory, before anything is expanded."""
    try:
        with ZipFile(file) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()), most_mb)
            yield archive
    except InputError:
        raise
    except (BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, SyntaxError, ValueError) as e:
        raise InputError(f"{path} is damaged or cut short ({e}). Copy it again.") from e


def unpacked(path: StrPath, file: IO[bytes], most_mb: int | None, choose: Choose | None) -> bytes:
    """A worksheet's cells, or an artifact's table as it is."""
    file = file if file.seekable() else io.BytesIO(file.read())
    with opened_zip(path, file, most_mb) as archive:
        if "xl/workbook.xml" in archive.namelist():
            most_cells = (most_mb or MOST_UNPACKED_MB) * 10**6 // BYTES_OF_A_CELL
            return worksheet_text(path, file, most_cells, choose)
        if len(tables := list(filter(ARTIFACT_DATA.fullmatch, archive.namelist()))) == 1:
            return archive.read(tables[0])
    raise InputError(
        f"{path} is a zip archive, but neither an .xlsx workbook nor a QIIME 2 artifact of one "
        "table. Unpack it, or save the table as CSV, and give that file."
    )
