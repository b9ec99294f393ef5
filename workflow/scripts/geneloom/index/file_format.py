"""The index file: a container whose header lists the shards, and each array with its CRC-32."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from geneloom.files import StrPath
from geneloom.formats.container import Container
from geneloom.index.compact import Index, StoredShard
from geneloom.kernels import Integers, Strings

FORMAT = Container(
    b"geneloom index\n\0", 1, "a geneloom index", "Build one from FASTA with `geneloom index`."
)
SHARD_NUMBERS = [field.name for field in fields(StoredShard) if field.type is int]
SHARD_ARRAYS = [field.name for field in fields(StoredShard) if field.type is not int]
THREADS = 8


def save_index(path: StrPath, index: Index) -> None:
    """Write `index` whole or not at all."""
    arrays = [index.ids.data, index.ids.offsets, index.offsets]
    arrays += [getattr(shard, name) for shard in index.shards for name in SHARD_ARRAYS]
    with ThreadPoolExecutor(THREADS) as pool:
        summed = zip(arrays, pool.map(crc32, arrays), strict=True)
    contents = {
        "shards": [{name: getattr(s, name) for name in SHARD_NUMBERS} for s in index.shards],
        "arrays": [{"type": a.dtype.str, "size": a.nbytes, "crc32": crc} for a, crc in summed],
    }
    FORMAT.write(path, contents, arrays)


def load_index(path: StrPath) -> Index:
    """Read an index to the host; a damaged, foreign or newer file is refused."""
    return _load(path, with_shards=True)


def load_lengths(path: StrPath) -> tuple[Strings, Integers]:
    """The sequences' ids and lengths, which are far quicker to read here than in their FASTA."""
    index = _load(path, with_shards=False)
    return index.ids, index.lengths


def _load(path: StrPath, with_shards: bool) -> Index:
    with Path(path).open("rb") as file, ThreadPoolExecutor(THREADS) as readers:
        contents = FORMAT.read_header(file)
        sizes = (entry["size"] for entry in contents["arrays"])
        *starts, end = accumulate(sizes, initial=file.tell())
        FORMAT.check_size(file, end)

        def read(entry: dict[str, Any], start: int) -> NDArray[Any]:
            array = np.empty(entry["size"], np.uint8)
            FORMAT.read_into(file, start, array)
            if crc32(array) != entry["crc32"]:
                raise FORMAT.damaged(path)
            return array.view(entry["type"])

        arrays = readers.map(read, contents["arrays"], starts if with_shards else starts[:3])
        ids, offsets = Strings(next(arrays), next(arrays)), next(arrays)
        shards = (
            StoredShard(**numbers | {name: next(arrays) for name in SHARD_ARRAYS})
            for numbers in contents["shards"]
        )
        return Index(ids, offsets, tuple(shards) if with_shards else ())
