"""The table of each feature's group."""

from pathlib import Path
from types import SimpleNamespace

from geneloom.formats.names import SPREADSHEET, as_bytes
from geneloom.kernels import Device, Strings
from geneloom.kernels.text import make_texts
from geneloom.labels.membership import Groups

ROWS_AT_ONCE = 1 << 20


def write_groups(host: Device, path: Path, ids: Strings, groups: Groups | None) -> None:
    """A row for each feature and group of it. Roles and markers add their columns."""
    with path.open("wb") as file:
        if groups is None:
            file.write(b"feature\tgroup\n")
            return
        role_titles = b"\trole\tcertainty" if groups.roles else b""
        marker_title = b"" if groups.markers is None else b"\tmarker"
        file.write(b"feature\tgroup" + role_titles + marker_title + b"\n")
        ids, lines = SPREADSHEET.encode_all(ids), host.load("labels/writer.cpp").lines
        names = SPREADSHEET.encode_all(Strings.of(map(as_bytes, groups.names)))
        roles = groups.roles or SimpleNamespace(core=None, certainty=None)
        pairs = groups.pairs()
        for top in range(0, len(pairs[0]), ROWS_AT_ONCE):
            features, group = (column[top : top + ROWS_AT_ONCE] for column in pairs)
            cells = ids, names, features, group, roles, groups.markers
            file.write(make_texts(host, lines, len(group), *cells).data)
