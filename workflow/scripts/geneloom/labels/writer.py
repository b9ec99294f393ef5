"""The table of each feature's group."""

from pathlib import Path
from types import SimpleNamespace

from geneloom.formats.names import SPREADSHEET, as_bytes
from geneloom.kernels import Device, Strings
from geneloom.kernels.text import make_texts
from geneloom.labels.membership import Groups

ROWS_AT_ONCE = 1 << 20


def write_groups(host: Device, path: Path, ids: Strings, groups: Groups | None) -> None:
    """A row for each feature and group of it. Species add `role`, `certainty` and `marker`."""
    with path.open("wb") as file:
        species = groups is not None and groups.roles is not None
        file.write(b"feature\tgroup" + b"\trole\tcertainty\tmarker" * species + b"\n")
        if groups is None:
            return
        ids, lines = SPREADSHEET.encode_all(ids), host.load("labels/writer.cpp").lines
        names = SPREADSHEET.encode_all(Strings.of(map(as_bytes, groups.names)))
        roles = groups.roles or SimpleNamespace(core=None, certainty=None, marker=None)
        pairs = groups.pairs()
        for top in range(0, len(pairs[0]), ROWS_AT_ONCE):
            features, group = (column[top : top + ROWS_AT_ONCE] for column in pairs)
            file.write(make_texts(host, lines, len(group), ids, names, features, group, roles).data)
