"""BIOM: version 2.1 (HDF5) in and out, and version 1 (JSON) in."""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.names import UNICODE, as_text
from geneloom.formats.pools import bounded_map
from geneloom.formats.tables.table import SparseRows, SparseTable, tidied
from geneloom.kernels import Strings

BLOCK_ENTRIES = 1 << 22  # as many as a sparse part has
IDS_AT_ONCE = 1 << 16
MOST_PADDING = 32  # bytes: what HDF5 spends on each string of varying length
MOST_PARTS_AHEAD = 8  # of about 60 MB each
ATTRIBUTES = {
    "id": "geneloom",
    "format-url": "http://biom-format.org",
    "format-version": (2, 1),
    "generated-by": "geneloom",
    "creation-date": "1970-01-01T00:00:00",  # so that the same table has the same bytes
}


class BiomAxis:
    """The matrix by features or by samples, written in order."""

    def __init__(self, group: h5py.Group, names: Strings, entries: int, may_pad: bool) -> None:
        group.create_group("metadata")
        group.create_group("group-metadata")
        is_even = may_pad and np.ptp(names.lengths) <= MOST_PADDING
        (_write_padded_ids if is_even else _write_ids)(group, names)
        self._matrix = group.create_group("matrix")
        sizes = {"indptr": len(names) + 1, "indices": entries, "data": entries}
        for name, size in sizes.items():
            kind = "<f8" if name == "data" else "<i4"
            self._matrix.create_dataset(name, (size,), kind, track_times=False)
        self._matrix["indptr"][0] = self._rows = self._entries = 0

    def append(self, rows: SparseRows) -> None:
        place = slice(self._entries, self._entries + len(rows.values))
        ends = slice(self._rows + 1, self._rows + 1 + len(rows))
        self._matrix["indptr"][ends] = (rows.starts[1:] + self._entries).astype(np.int32)
        self._matrix["indices"][place] = rows.columns
        self._matrix["data"][place] = rows.values
        self._rows, self._entries = ends.stop - 1, place.stop

    def add_taxonomy(self, lineages: Strings) -> None:
        """A lineage for each row, with "; " between its ranks. BIOM keeps them as lists."""
        ranks = [lineage.split(b"; ") for lineage in UNICODE.encode_all(lineages).tolist()]
        depth = max(map(len, ranks), default=1)
        cells = np.array([names + [b""] * (depth - len(names)) for names in ranks], dtype=object)
        self._matrix.parent["metadata"].create_dataset(
            "taxonomy", data=cells, dtype=h5py.string_dtype(), track_times=False
        )

    def add_flat_ids(self, names: Strings) -> None:
        """A second copy, beside "data": HDF5's strings are read one by one, on one thread."""
        first, end = names.offsets[0], names.offsets[-1]
        for name, array in (
            ("id_text", names.data[first:end]),
            ("id_starts", names.offsets - first),
        ):
            self._matrix.create_dataset(name, data=array, track_times=False)

    def add_layer(self, name: str, values: NDArray[np.float32]) -> None:
        """Other values for the same entries, beside "data". BIOM's own readers pass over them."""
        self._matrix.create_dataset(name, data=values, track_times=False)


def _write_ids(group: h5py.Group, names: Strings) -> None:
    """HDF5 takes pointers to C strings, so no name need become a Python object."""
    ids = group.create_dataset("ids", (len(names),), h5py.string_dtype(), track_times=False).id
    for first in range(0, len(names), IDS_AT_ONCE):
        some = UNICODE.encode_all(names.slice(first, min(first + IDS_AT_ONCE, len(names))))
        text = np.insert(some.data, some.offsets[1:], 0)
        pointers = text.ctypes.data + some.offsets[:-1] + np.arange(len(some))
        (place := ids.get_space()).select_hyperslab((first,), pointers.shape)
        ids.write(h5py.h5s.create_simple(pointers.shape), place, pointers, ids.get_type())


def _write_padded_ids(group: h5py.Group, names: Strings) -> None:
    """As strings of one width, which BIOM allows too, and HDF5 writes ten times as fast."""
    names = UNICODE.encode_all(names)
    cells = np.zeros((len(names), names.lengths.max()), np.uint8)
    cells[np.arange(cells.shape[1]) < names.lengths[:, None]] = names.data
    ids = cells.view(h5py.string_dtype(length=cells.shape[1])).ravel()
    group.create_dataset("ids", data=ids, track_times=False)


@contextmanager
def biom_writer(
    path: Path,
    features: Strings,
    samples: Sequence[str],
    entries: int,
    kind: str,
    is_part: bool = False,
) -> Iterator[tuple[BiomAxis, BiomAxis]]:
    """Yield both axes of a new file. `entries` must be below 2**31.

    A whole table's ids have the form that the biom package writes, which every reader expects.
    """
    # Through a Python file, a full disk is an ordinary OSError and HDF5 takes no lock.
    with path.open("w+b") as file, h5py.File(file, "w") as biom:
        biom.attrs.update(ATTRIBUTES, type=kind, shape=(len(features), len(samples)), nnz=entries)
        yield (
            BiomAxis(biom.create_group("observation"), features, entries, may_pad=is_part),
            BiomAxis(biom.create_group("sample"), Strings.of(samples), entries, may_pad=False),
        )


def part_blocks(
    index: StrPath, layer: str, parts: Mapping[Path, int], threads: int
) -> Iterator[SparseTable]:
    """The blocks of sparse parts, which have these numbers of rows. Threads read ahead."""

    def read(part: Path) -> list[SparseTable]:
        with part.open("rb") as file:
            blocks = list(hdf5_blocks(part, file, layer))
        if sum(len(block.rows) for block in blocks) != parts[part]:
            raise InputError(f"{part} does not belong to {index}. Make the tables again.")
        return blocks

    with ThreadPoolExecutor(threads) as pool:
        most = min(threads, MOST_PARTS_AHEAD)
        yield from chain.from_iterable(bounded_map(pool, read, parts, most))


def hdf5_blocks(path: StrPath, file: IO[bytes], layer: str = "data") -> Iterator[SparseTable]:
    file = file if file.seekable() else io.BytesIO(file.read())
    with _checked(path), h5py.File(file, "r") as biom:
        features, samples = _ids(biom["observation"]), _ids(biom["sample"])
        sample_names = tuple(map(as_text, samples.tolist()))
        notes = {
            title: Strings.of(map(_note, values[()].tolist()))
            for title, values in biom["observation"].get("metadata", {}).items()
        }
        matrix = biom["observation/matrix"]
        starts = matrix["indptr"][()].astype(np.int64)
        if {len(starts) - 1, *map(len, notes.values())} != {len(features)}:
            raise ValueError("its parts differ in length")
        cuts = np.searchsorted(starts, np.arange(BLOCK_ENTRIES, starts[-1], BLOCK_ENTRIES))
        for first, end in pairwise(sorted({0, *cuts.tolist(), len(features)})):
            place = slice(starts[first], starts[end])
            columns = matrix["indices"][place].astype(np.int32, copy=False)
            values = matrix[layer][place].astype(np.float64, copy=False)
            rows = SparseRows(starts[first : end + 1] - place.start, columns, values)
            yield SparseTable(
                features.slice(first, end),
                sample_names,
                tidied(rows, len(samples)),
                {title: texts.slice(first, end) for title, texts in notes.items()},
            )


def json_blocks(path: StrPath, file: IO[bytes]) -> Iterator[SparseTable]:
    with _checked(path):
        biom = json.load(file)
        features = Strings.of(str(row["id"]) for row in biom["rows"])
        samples = tuple(str(column["id"]) for column in biom["columns"])
        data = np.array(biom["data"], np.float64)
        if biom["matrix_type"] == "dense":
            rows = SparseRows.of(data.reshape(len(features), len(samples)))
        else:
            data = data.reshape(-1, 3)
            row, column, values = data[np.argsort(data[:, 0], kind="stable")].T
            starts = np.searchsorted(row, np.arange(len(features) + 1))
            rows = SparseRows(starts, column.astype(np.int32), values.copy())
        described = [row.get("metadata") or {} for row in biom["rows"]]
        titles = dict.fromkeys(title for notes in described for title in notes)
        notes = {t: Strings.of(_note(notes.get(t)) for notes in described) for t in titles}
        yield SparseTable(features, samples, tidied(rows, len(samples)), notes)


@contextmanager
def _checked(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a BIOM table: {error}") from error


def _ids(axis: h5py.Group) -> Strings:
    if "matrix/id_starts" in axis:
        text, starts = axis["matrix/id_text"][()], axis["matrix/id_starts"][()].astype(np.int64)
        if starts[0] or starts[-1] != text.nbytes or (np.diff(starts) < 0).any():
            raise ValueError("its ids do not fit their text")
        return Strings(text.view(np.uint8), starts)
    ids = axis["ids"][()].tolist()
    offsets = np.append(0, np.fromiter(map(len, ids), np.int64).cumsum())
    return UNICODE.decode_all(Strings(np.frombuffer(b"".join(ids), np.uint8), offsets))


def _note(value: Any) -> str:
    """A feature's metadata as one text; the ranks of a taxonomy are joined."""
    if isinstance(value, list | Mapping):
        return "; ".join(filter(None, map(_note, value)))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)
