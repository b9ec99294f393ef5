"""What a row of a user's table names: a feature, a member of its cluster, a contig or a group."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, compress

import numpy as np
from numpy.typing import NDArray

from geneloom.errors import InputError
from geneloom.exclusions import some_of, strings_of, texts
from geneloom.files import StrPath
from geneloom.formats.annotation_header import read_header
from geneloom.formats.annotations import read_columns
from geneloom.formats.delimited import key
from geneloom.formats.lookup import NameIndex
from geneloom.formats.names import as_text
from geneloom.genes.names import contigs_of, with_prefixes
from geneloom.kernels import Device, Integers, Strings
from geneloom.kernels.strings import concatenated

ASSEMBLY_TITLES = ("assembly", "sample", "sampleid")
# Titles of columns that give a gene's role, the best first, and the cell that marks a core gene.
CORE_CELLS = {"marker": "yes", "role": "core", "genecategory": "core"}
# A word that starts more than this share of the ids, such as "OTU", is not taken for a contig.
MOST_GENES_OF_A_WORD = 0.9


class Genes:
    """The features of a table, then the other members of their clusters.

    `members` is the clustering's table, and `contigs` the one that `merge_genes` wrote.
    """

    def __init__(
        self,
        host: Device,
        features: Strings,
        members: StrPath | None = None,
        contigs: StrPath | None = None,
    ) -> None:
        self.host, self.features, self.contig_table = host, features, contigs
        self.ids = features
        self.representatives = np.empty(0, np.int64)  # of each member, a place among the features
        if members is not None:
            table = read_columns(members, host, titles=["representative"])
            index = NameIndex(host, features)
            found = index.find(table.column("representative"))
            others = np.flatnonzero((found >= 0) & (index.find(table.names) < 0))
            self.ids = concatenated([features, table.names.take(host, others)])
            self.representatives = found[others]

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.host, self.ids)

    @property
    def clusters(self) -> Integers:
        """For each of `ids`, the feature that its reads are counted on."""
        return np.append(np.arange(len(self.features)), self.representatives)

    @cached_property
    def contigs(self) -> NameIndex:
        """Each gene's contig, which is numbered as its first gene is."""
        names = contigs_of(self.host, self.ids)
        index = NameIndex(self.host, names)
        if self.contig_table is None and len(names):
            genes = np.bincount(index.firsts)
            largest = int(genes.argmax())
            is_word = not re.search(rb"\d", names[largest])
            if is_word and genes[largest] > MOST_GENES_OF_A_WORD * len(names):
                return NameIndex(self.host, Strings(names.data, np.zeros_like(names.offsets)))
        return index

    @cached_property
    def assemblies(self) -> "Assemblies | None":
        return None if self.contig_table is None else Assemblies(self.host, self.contig_table)


class Assemblies:
    """Every contig that genes were looked for on, also by the id that its own file gives it."""

    def __init__(self, host: Device, path: StrPath) -> None:
        table = read_columns(path, host, titles=["assembly", "id_in_assembly"])
        self.path, self.ids = path, NameIndex(host, table.names)
        self.own_ids = NameIndex(host, table.column("id_in_assembly"))
        firsts = NameIndex(host, table.column("assembly")).firsts
        distinct = np.flatnonzero(firsts == np.arange(len(firsts)))
        self.names = table.column("assembly").take(host, distinct)
        self.of_contig = np.searchsorted(distinct, firsts)
        self._places = {name: at for at, name in enumerate(texts(self.names))}

    def named_in(self, cell: str) -> int:
        """The assembly whose name is the cell, or its longest run of words: S1 of "S1.bin.3"."""
        if cell in self._places and not cell.isdigit():
            return self._places[cell]
        edges = sorted({at for word in re.finditer(r"[^\W_]+", cell) for at in word.span()})
        runs = {cell[start:stop] for start, stop in combinations(edges, 2)}
        found = [run for run in runs if run in self._places and not run.isdigit()]
        longest = [run for run in found if not any(run in other for other in {*found} - {run})]
        return self._places[longest[0]] if len(longest) == 1 else -1

    def called(self, cell: str) -> int:
        return self._places.get(re.sub(r"\s", "_", cell), -1)


@dataclass(frozen=True)
class NamedRows:
    """With g genes, a row's subject is a gene, or g + a contig, or 2g + a group, or else -1."""

    names: Strings
    columns: dict[str, Strings]
    subjects: Integers
    unknown: Integers  # the rows that name nothing, not even a contig without genes


class GivenTable:
    """A user's file, of which only the first rows have been read."""

    def __init__(self, path: StrPath, genes: Genes, groups: Sequence[str] = ()) -> None:
        self.path, self.genes, self.group_count = path, genes, len(groups)
        # Users name the files of pooled bins S1_bin.1 or S1.bin.1.
        spellings = [*groups, *(re.sub(r"_(?=[^_]*\Z)", ".", name) for name in groups)]
        self._groups = NameIndex(genes.host, strings_of(spellings))
        self.header = read_header(path, self)
        self.titles = list(self.header.others)
        self.assembly_titles = [title for title in self.titles if key(title) in ASSEMBLY_TITLES][:1]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self.intersection([name]))

    def intersection(self, names: Iterable[str]) -> set[str]:
        """Those that name a gene, a group or a contig, here or in an assembly's own file."""
        asked, genes = list(filter(None, names)), self.genes
        whole = strings_of(asked)
        places = [index.find(whole) for index in (genes.index, self._groups, genes.contigs)]
        if known := genes.assemblies:
            stems = strings_of(name.rpartition("_")[0] for name in asked)
            places += [known.ids.find(whole), known.own_ids.find(whole), known.own_ids.find(stems)]
        return set(compress(asked, np.max(places, axis=0) >= 0))

    def read(self, titles: Sequence[str]) -> NamedRows:
        """Refuses a table that names nothing."""
        genes = self.genes
        wanted = list(dict.fromkeys((*titles, *self.assembly_titles)))
        table = read_columns(self.path, genes.host, self, wanted)
        names = table.names
        subjects = self._subjects(names)
        for title in self.assembly_titles if self.group_count else ():  # bins like ASSEMBLY_bin.1
            prefixed = with_prefixes(genes.host, names, table.columns[title], np.arange(len(names)))
            group = self._group_subjects(prefixed)
            subjects = np.where(group < 0, subjects, group)
        if (known := genes.assemblies) and (subjects < 0).any():
            names = self._as_in_catalogue(names, subjects < 0, known, titles)
            subjects = self._subjects(names)
        if not (subjects >= 0).any():
            raise InputError(
                f"{self.path} describes no feature of the table. Its names "
                f"({some_of(table.names)}) must be the features' ({some_of(genes.features)}), or "
                "those of their contigs or of their clusters' members."
            )
        unknown = (subjects < 0) & (known.ids.find(names) < 0 if known else True)
        return NamedRows(table.names, table.columns, subjects, np.flatnonzero(unknown))

    def assemblies_of(self, rows: NamedRows) -> Strings | None:
        """Each row's assembly, or nothing: from a column of them, or from its gene or contig."""
        if self.assembly_titles:
            return rows.columns[self.assembly_titles[0]]
        host, ids, known = self.genes.host, self.genes.ids, self.genes.assemblies
        if known is None:
            return None
        contig = known.ids.find(contigs_of(host, ids.take(host, rows.subjects % len(ids))))
        is_known = (contig >= 0) & (rows.subjects >= 0) & (rows.subjects < 2 * len(ids))
        names = concatenated([known.names, Strings.of([""])])
        return names.take(host, np.where(is_known, known.of_contig[contig], len(known.names)))

    def _subjects(self, names: Strings) -> Integers:
        """A name with two meanings has the one that more of the table's names have."""
        size = len(self.genes.ids)
        gene = self.genes.index.find(names)
        group = self._group_subjects(names)
        meanings = [group, gene]  # of two that are as common, the earlier
        if (gene < 0).any():
            contig = np.where(names.lengths > 0, self.genes.contigs.find(names), -1)
            meanings.append(np.where(contig < 0, -1, size + contig))
        subjects, *others = sorted(meanings, key=lambda found: -np.count_nonzero(found >= 0))
        for found in others:
            np.copyto(subjects, found, where=subjects < 0)
        return subjects

    def _group_subjects(self, names: Strings) -> Integers:
        """The subject of each name that is a group's, in either spelling; or -1."""
        group = self._groups.find(names)
        named = np.flatnonzero(group >= 0)
        group[named] = 2 * len(self.genes.ids) + group[named] % max(1, self.group_count)
        return group

    def _as_in_catalogue(
        self, names: Strings, unmatched: NDArray[np.bool_], known: Assemblies, titles: Sequence[str]
    ) -> Strings:
        """With its assembly's name before each contig or gene that is named as its file has it."""
        host = self.genes.host
        contig = known.own_ids.find(names)
        contig = np.where(contig < 0, known.own_ids.find(contigs_of(host, names)), contig)
        contig[~unmatched | (known.ids.find(names) >= 0)] = -1
        assembly = np.where(contig < 0, -1, known.of_contig[contig])
        uses = np.bincount(known.own_ids.firsts, minlength=len(known.of_contig))
        if len(shared := np.flatnonzero((contig >= 0) & (uses[contig] > 1))):
            assembly[shared] = self._assemblies_named(shared, known, titles)
            for row in shared[assembly[shared] < 0][:1].tolist():
                name, example = as_text(names[row]), known.names[known.of_contig[contig[row]]]
                raise InputError(
                    f"{self.path} names {name!r}, which {uses[contig[row]]} assemblies have. Say "
                    f"which: write it as in {known.path} ('{as_text(example)}_{name}'), add a "
                    "column 'assembly', or put the assembly's name in each bin's."
                )
        return with_prefixes(host, names, known.names, assembly)

    def _assemblies_named(
        self, rows: Integers, known: Assemblies, titles: Sequence[str]
    ) -> Integers:
        """From a column that names them, or else from the names of the bins: in the first column,
        or in the first of `titles`.
        """
        host = self.genes.host
        own = self.assembly_titles
        sources = own or list(dict.fromkeys((self.first_title, *titles[:1])))
        find, found = known.called if own else known.named_in, np.full(len(rows), -1)
        for column in read_columns(self.path, host, self, sources).columns.values():
            cells = column.take(host, rows)
            distinct, cell_of = np.unique(NameIndex(host, cells).firsts, return_inverse=True)
            named = np.array([find(cell) for cell in texts(cells.take(host, distinct))])
            found = np.where(found < 0, named[cell_of], found)
        return found

    @property
    def first_title(self) -> str:
        """The column that holds the groups, unless another is named."""
        if not self.titles:
            raise InputError(f"{self.path} needs two columns or more, parted by tabs or commas.")
        others = (x for x in self.titles if key(x) not in (*ASSEMBLY_TITLES, *CORE_CELLS))
        return next(others, self.titles[0])
