"""Genomes in; their clusters and representatives out."""

import filecmp
import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geneloom.errors import InputError
from geneloom.files import StrPath, atomic, identity, refuse_overwriting
from geneloom.genomes.greedy import cluster_genomes
from geneloom.genomes.inputs import genome_files, genome_name
from geneloom.genomes.options import CLUSTERS, COPIES, SUMMARY, DereplicateOptions
from geneloom.genomes.quality import best_first, read_quality
from geneloom.genomes.sketch import sizes_of, sketch_files
from geneloom.genomes.tsv import read_rows, table_text
from geneloom.kernels import Hardware

log = logging.getLogger(__name__)


class Member(NamedTuple):
    """A row of clusters.tsv."""

    genome: str
    representative: str
    ani: str
    aligned_fraction: str


class Representative(NamedTuple):
    """A row of representatives.tsv."""

    genome: str
    members: str
    length: str
    n50: str
    completeness: str
    contamination: str
    file: str  # from the table's folder


def dereplicate_files(
    genomes: StrPath | Iterable[StrPath],
    out: StrPath,
    options: DereplicateOptions | None = None,
    hardware: Hardware | None = None,
    *,
    quality: StrPath | None = None,
    add_to: StrPath | None = None,
) -> dict[str, Path]:
    """Write clusters.tsv, representatives.tsv and representatives/ to the folder `out`.

    `genomes` are files or folders, and `quality` is CheckM's or CheckM2's table. `add_to` is an
    earlier `out`, or any folder of genomes; its representatives come first and all stay.
    Returns the representatives' files by their names, the best first.
    """
    job = Dereplication(genomes, out, quality, add_to)
    return job.run(options or DereplicateOptions(), hardware or Hardware())


class Dereplication:
    """The files of `dereplicate_files`, checked.

    Check before a GPU opens: its imports hold Python's lock, which each look at a file waits for.
    """

    def __init__(
        self,
        genomes: StrPath | Iterable[StrPath],
        out: StrPath,
        quality: StrPath | None,
        add_to: StrPath | None,
    ) -> None:
        self._out, self._quality = Path(out), quality
        self._earlier = _Earlier(Path(add_to) if add_to else None)
        self._new = self._earlier.without_repeats(genome_files(genomes, [out, self._out / COPIES]))
        self._files = {**self._earlier.files, **self._new}
        self._sizes = sizes_of(self._files.values())
        self._copies = _Copies(self._out, self._files, self._earlier.files)
        tables = (self._out / name for name in (CLUSTERS, SUMMARY))
        refuse_overwriting([*self._files.values(), quality], tables)

    def run(self, options: DereplicateOptions, hardware: Hardware) -> dict[str, Path]:
        host, new, kept = hardware.host, self._new, len(self._earlier.files)
        qualities = read_quality(self._quality, host, new) if self._quality and new else {}
        sketches = sketch_files(host, list(self._files.values()), self._sizes)
        order = np.arange(len(sketches))
        if new:
            later = sketches.take(slice(kept, None))
            order[kept:] = kept + best_first(later, list(map(qualities.get, new)))
        sketches, names = sketches.take(order), np.array(list(self._files), object)[order]
        found = cluster_genomes(hardware.device, sketches, options.ani, kept)

        columns = (names, names[found.representative], found.ani, found.aligned_fraction)
        members = self._earlier.joined_by(
            Member(name, chosen, f"{ani:.4f}", f"{fraction:.4f}")
            for name, chosen, ani, fraction in zip(*columns, strict=True)
        )
        sizes, chosen = Counter(member.representative for member in members), {}
        for at in np.flatnonzero(found.representative == np.arange(len(names))):
            name = names[at]
            estimates = [f"{x:g}" for x in qualities.get(name, ())] or self._earlier.estimates(name)
            figures = (sizes[name], sketches.lengths[at], sketches.n50[at])
            row = (name, *map(str, figures), *estimates, self._copies.place_of(name))
            chosen[name] = Representative._make(row)
        rank = {name: place for place, name in enumerate(chosen)}
        members.sort(key=lambda m: (rank[m.representative], m.genome != m.representative, m.genome))
        self._copies.write(members, list(chosen.values()), host.threads)
        log.info("%s genomes form %s clusters", f"{len(members):,}", f"{len(chosen):,}")
        return {name: self._out / row.file for name, row in chosen.items()}


def read_representatives(folder: Path) -> list[Representative]:
    return list(map(Representative._make, read_rows(folder / SUMMARY, Representative._fields)))


class _Earlier:
    """The representatives that genomes are added to, with their members if those are known."""

    def __init__(self, folder: Path | None) -> None:
        self.files: dict[str, Path] = {}
        self._rows: dict[str, Representative] = {}
        self._members: dict[str, Member] = {}
        if folder and folder.name == COPIES and (folder.parent / SUMMARY).exists():
            folder = folder.parent
        if folder and (folder / SUMMARY).exists():
            self._rows = {row.genome: row for row in read_representatives(folder)}
            self.files = {name: folder / row.file for name, row in self._rows.items()}
            members = map(Member._make, read_rows(folder / CLUSTERS, Member._fields))
            self._members = {m.genome: m for m in members if m.representative in self._rows}
        elif folder:
            self.files = genome_files(folder)

    def without_repeats(self, files: Mapping[str, Path]) -> dict[str, Path]:
        """A folder that has grown may be given again as a whole."""
        for name in sorted(files.keys() & self.files.keys()):
            if not filecmp.cmp(files[name], self.files[name], shallow=False):
                raise InputError(
                    f"{files[name]} has the name of the earlier representative "
                    f"{self.files[name]}, but other contents. Rename it."
                )
        return {name: path for name, path in files.items() if name not in self.files}

    def estimates(self, name: str) -> list[str]:
        row = self._rows.get(name)
        return [row.completeness, row.contamination] if row else ["", ""]

    def joined_by(self, members: Iterable[Member]) -> list[Member]:
        """An earlier member that is given again takes its new row."""
        joined = self._members | {member.genome: member for member in members}
        moved = [old for old in self._members.values() if old[:2] != joined[old.genome][:2]]
        if moved:
            log.warning(
                "%d earlier members were given again and have changed cluster, such as %r. If "
                "those are other genomes of the same names, rename them.",
                *(len(moved), moved[0].genome),
            )
        return list(joined.values())


class _Copies:
    """The output folder. Of its files, only the copies that it lists are replaced or removed."""

    def __init__(self, out: Path, files: Mapping[str, Path], kept: Mapping[str, Path]) -> None:
        self._out, self._files = out, files
        if out.exists() and not out.is_dir():
            raise InputError(f"the output {out} is a file. Name a folder.")
        listed = read_representatives(out) if (out / SUMMARY).exists() else []
        self._listed = {out / COPIES / Path(row.file).name for row in listed}
        if not (out / COPIES).is_dir():
            return
        present = {identity(path): path for path in (out / COPIES).iterdir()}
        for name, path in files.items():
            if name not in kept and identity(path) in present:
                raise InputError(
                    f"the input {path} lies in the output {out / COPIES}. Choose another output, "
                    f"or add genomes to those representatives with --add-to {out}."
                )
            place = out / self.place_of(name)
            if place not in self._listed and place.exists() and identity(place) != identity(path):
                raise InputError(f"{place} is not of an earlier run, and is in the way. Move it.")

    def place_of(self, name: str) -> str:
        source = self._files[name]
        return f"{COPIES}/{name}{source.name.removeprefix(genome_name(source))}"

    def write(self, members: list[Member], chosen: list[Representative], threads: int) -> None:
        """All of it appears together."""
        sources = {self._out / row.file: self._files[row.genome] for row in chosen}
        new = {to: source for to, source in sources.items() if identity(to) != identity(source)}
        tables = {
            CLUSTERS: table_text(Member._fields, members),
            SUMMARY: table_text(Representative._fields, chosen),
        }
        with ExitStack() as outputs, ThreadPoolExecutor(threads) as pool:
            for name, text in tables.items():
                outputs.enter_context(atomic(self._out / name)).write_bytes(text)
            partials = [outputs.enter_context(atomic(place)) for place in new]
            list(pool.map(shutil.copyfile, new.values(), partials))
        for stale in self._listed.difference(sources):
            stale.unlink(missing_ok=True)
