"""Files of genes, contigs or a catalogue."""

from collections.abc import Sequence

from xopen import xopen

from geneloom.files import StrPath, atomic
from geneloom.formats.records import Sequences
from geneloom.kernels import Device, Strings


def read_sequences(
    paths: Sequence[StrPath], host: Device, prefix_collisions: bool = False
) -> Sequences:
    headers, letters = [], []
    for path in paths:
        with xopen(path, "rb", threads=0) as file:
            for record in (b"\n" + file.read()).split(b"\n>")[1:]:
                header, _, body = record.partition(b"\n")
                headers.append(header.strip())
                letters.append(body.translate(None, b"\r\n\t .-"))
    ids = Strings.of(header.split()[0] for header in headers)
    return Sequences(ids, Strings.of(headers), Strings.of(letters))


def write_fasta(path: StrPath, host: Device, headers: Strings, letters: Strings) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        records = zip(headers.tolist(), letters.tolist(), strict=True)
        file.writelines(b">%s\n%s\n" % record for record in records)
