"""Genomes as sketches, made on the host while the GPU opens. seeds.cuh has their layout."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.formats.compression import DamagedError, unpacked
from geneloom.formats.fastx.fasta import formatted
from geneloom.formats.fastx.sequences import read_sequences
from geneloom.kernels import Array, Device, Integers, Strings
from geneloom.kernels.runs import runs_within
from geneloom.progress import progress

K = 15
BASES_PER_SEED = 128
SKETCHED, NOT_PLAIN_FASTA, NO_ROOM = range(3)  # the Outcome of sketch.cpp
PLAIN_BYTES_PER_THREAD = 1 << 30  # between reports of progress
PACKED_BYTES_PER_THREAD = 8 << 20  # held at once, unpacked
USUAL_COMPRESSION = 5  # at most


@dataclass(frozen=True)
class Sketches:
    """Genome i has `counts[i]` seeds from `starts[i]` on."""

    seeds: NDArray[np.uint64]
    starts: Integers
    counts: Integers
    lengths: Integers  # in bases
    n50: Integers

    @classmethod
    def joined(cls, parts: Sequence["Sketches"]) -> "Sketches":
        shifts = np.cumsum([0, *(len(part.seeds) for part in parts[:-1])])
        moved = [replace(p, starts=p.starts + by) for p, by in zip(parts, shifts, strict=True)]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in moved), strict=True)))

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, order: Integers | slice) -> "Sketches":
        """Some of the genomes, sharing their seeds with these."""
        columns = ("starts", "counts", "lengths", "n50")
        return replace(self, **{name: getattr(self, name)[order] for name in columns})


class DeviceSketches:
    """Sketches for kernels. Seeds that would crowd a GPU stay on the host, and are read there."""

    def __init__(self, device: Device, sketches: Sketches) -> None:
        self.on_host = sketches
        fits = sketches.seeds.nbytes <= device.budget // 3
        self.seeds: Array = (device.upload if fits else device.mapped)(sketches.seeds)
        self.starts: Array = device.upload(sketches.starts)
        self.counts: Array = device.upload(sketches.counts)


def sizes_of(paths: Iterable[Path]) -> Integers:
    return np.array([path.stat().st_size for path in paths], np.int64)


def sketch_files(host: Device, paths: Sequence[Path], sizes: Integers | None = None) -> Sketches:
    """A sketch of each file. One that is damaged or holds no sequence is refused."""
    sizes = sizes_of(paths) if sizes is None else sizes
    # Room that is never written takes no memory, so it is planned as if all files were packed.
    room = min(USUAL_COMPRESSION * int(sizes.sum()) // BASES_PER_SEED, host.budget // 6)
    sketcher = _Sketcher(host, len(paths), room)
    sketcher.sources.paths = Strings.of(os.fsencode(path) + b"\0" for path in paths)
    sketcher.sources.sizes[:] = sizes
    with progress("sketching", len(paths), "genomes") as advance:
        others = []
        for first, stop in runs_within(host.offsets(sizes), PLAIN_BYTES_PER_THREAD * host.threads):
            left = sketcher.sketch(np.arange(first, stop))
            others += left.tolist()
            advance(stop - first - len(left))
        offsets = np.cumsum([0, *sizes[others]])
        with ThreadPoolExecutor(host.threads) as pool:
            for first, stop in runs_within(offsets, PACKED_BYTES_PER_THREAD * host.threads):
                genomes = others[first:stop]
                left = np.array(genomes)
                for text_of in (_unpacked, partial(_as_plain_fasta, host)):
                    texts = list(pool.map(text_of, (paths[genome] for genome in left)))
                    left = sketcher.sketch_texts(left, texts)
                advance(len(genomes))
    sketches = sketcher.sketches()
    if len(empty := np.flatnonzero(sketches.lengths == 0)):
        raise InputError(f"{paths[empty[0]]} holds no sequence. Remove it, or make it again.")
    return sketches


def sketch_texts(host: Device, texts: Sequence[bytes]) -> Sketches:
    """A sketch of each valid FASTA text."""
    sketcher = _Sketcher(host, len(texts), sum(map(len, texts)) // BASES_PER_SEED)
    if len(faulty := sketcher.sketch_texts(np.arange(len(texts)), texts)):
        raise ValueError(f"text {faulty[0]} is not FASTA of nucleotides")
    return sketcher.sketches()


def fasta_text(host: Device, ids: Strings, letters: Strings, order: Integers) -> bytes:
    return b"".join(block.tobytes() for block in formatted(host, ids, letters, order))


def _unpacked(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return unpacked(file).read() or b">"
    except DamagedError as error:
        raise InputError(f"{path}: {error}") from error


def _as_plain_fasta(host: Device, path: Path) -> bytes:
    """The general reader takes other formats and spellings, and names a fault's record."""
    records = read_sequences(path, host)
    return fasta_text(host, records.ids, records.letters, np.arange(len(records))) or b">"


class _Sketcher:
    """The arguments of sketch.cpp, with seeds that grow when they run out of room."""

    def __init__(self, host: Device, genomes: int, room: int) -> None:
        self._kernels = host.load("genomes/sketch.cpp")
        self.sources = SimpleNamespace(
            paths=Strings.of([]),
            texts=np.zeros(genomes, np.uint64),
            sizes=np.zeros(genomes, np.int64),
        )
        self._out = SimpleNamespace(
            seeds=np.empty(room, np.uint64),
            room=room,
            used=np.zeros(1, np.int64),
            outcomes=np.zeros(genomes, np.uint8),
            **{
                name: np.zeros(genomes, np.int64) for name in ("starts", "counts", "lengths", "n50")
            },
        )

    def sketch(self, genomes: Integers) -> Integers:
        """Returns those of `genomes` that are not plain FASTA."""
        out, waiting = self._out, genomes
        while True:
            self._kernels.sketch(len(waiting), self.sources, waiting, out)
            if not len(waiting := waiting[out.outcomes[waiting] == NO_ROOM]):
                return genomes[out.outcomes[genomes] == NOT_PLAIN_FASTA]
            kept, out.room = int((out.starts + out.counts).max()), 2 * int(out.used[0])
            larger = np.empty(out.room, np.uint64)
            larger[:kept] = out.seeds[:kept]
            out.seeds, out.used[0] = larger, kept

    def sketch_texts(self, chosen: Integers, texts: Sequence[bytes]) -> Integers:
        self.sources.texts[chosen] = [np.frombuffer(text, np.uint8).ctypes.data for text in texts]
        self.sources.sizes[chosen] = list(map(len, texts))
        return self.sketch(chosen)

    def sketches(self) -> Sketches:
        out = self._out
        return Sketches(out.seeds[: out.used[0]], out.starts, out.counts, out.lengths, out.n50)
