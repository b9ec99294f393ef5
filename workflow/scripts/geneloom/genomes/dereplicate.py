"""Genomes in; their clusters and representatives out."""

import filecmp
import logging
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.files import StrPath, atomic, identity, refuse_overwriting
from geneloom.formats.tsv import rows_under, write_rows
from geneloom.genomes.greedy import Clusters, cluster_genomes
from geneloom.genomes.inputs import genome_files, genome_name
from geneloom.genomes.options import CLUSTERS, COPIES, SUMMARY, DereplicateOptions
from geneloom.genomes.quality import Quality, best_first, read_quality
from geneloom.genomes.sketch import Sketches, sizes_of, sketch_files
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
        self._tables = [self._out / name for name in (CLUSTERS, SUMMARY)]
        if any(table.exists() for table in self._tables):  # or else spare a look at each genome
            refuse_overwriting([*self._files.values(), quality], self._tables)

    def run(self, options: DereplicateOptions, hardware: Hardware) -> dict[str, Path]:
        host, new, kept = hardware.host, self._new, len(self._earlier.files)
        qualities = read_quality(self._quality, host, new) if self._quality and new else {}
        sketches = sketch_files(host, list(self._files.values()), self._sizes)
        order = np.arange(len(sketches))
        if new:
            later = sketches.take(slice(kept, None))
            order[kept:] = kept + best_first(later, list(map(qualities.get, new)))
        sketches, names = sketches.take(order), np.array(list(self._files), object)[order]
        device = hardware.device
        with ExitStack() as outputs:  # all of them appear together
            tables = [outputs.enter_context(atomic(table)) for table in self._tables]
            copy = outputs.enter_context(self._copies.copying(host.threads))
            found = cluster_genomes(device, sketches, options.ani, kept, lambda at: copy(names[at]))
            members, chosen = self._rows(found, names, sketches, qualities)
            write_rows(tables[0], [Member._fields, *members])
            write_rows(tables[1], [Representative._fields, *chosen])
        files = {row.genome: self._out / row.file for row in chosen}
        self._copies.remove_all_but(files.values())
        log.info("%s genomes form %s clusters", f"{len(members):,}", f"{len(chosen):,}")
        return files

    def _rows(
        self,
        found: Clusters,
        names: NDArray[np.object_],
        sketches: Sketches,
        qualities: Mapping[str, Quality],
    ) -> tuple[list[Member], list[Representative]]:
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
        return members, list(chosen.values())


def read_representatives(folder: Path) -> list[Representative]:
    return list(map(Representative._make, rows_under(folder / SUMMARY, Representative._fields)))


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
            members = map(Member._make, rows_under(folder / CLUSTERS, Member._fields))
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
        moved = [
            name
            for name, old in self._members.items()
            if old.representative != joined[name].representative
        ]
        if moved:
            log.warning(
                "%d earlier members were given again and have changed cluster, such as %r. If "
                "those are other genomes of the same names, rename them.",
                *(len(moved), moved[0]),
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

    @contextmanager
    def copying(self, threads: int) -> Iterator[Callable[[Iterable[str]], None]]:
        """Yields what starts to copy these genomes. The copies appear if the block succeeds."""
        copies: list[Future[object]] = []
        with ExitStack() as outputs, ThreadPoolExecutor(threads) as pool:

            def start(names: Iterable[str]) -> None:
                for name in names:
                    source, place = self._files[name], self._out / self.place_of(name)
                    if not (place.exists() and place.samefile(source)):
                        partial = outputs.enter_context(atomic(place))
                        copies.append(pool.submit(shutil.copyfile, source, partial))

            yield start
            for copy in copies:
                copy.result()

    def remove_all_but(self, current: Iterable[Path]) -> None:
        """Of an earlier run's copies."""
        for stale in self._listed.difference(current):
            stale.unlink(missing_ok=True)
