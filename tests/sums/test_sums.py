import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.abundance import table as writer
from geneloom.abundance import table_rows
from geneloom.errors import InputError
from geneloom.formats.sample_counts import ONE, SampleCounts
from geneloom.formats.tables.options import TableOptions
from geneloom.formats.tables.read import read_table
from geneloom.kernels import Strings
from geneloom.kernels.cpu import Cpu
from geneloom.labels.membership import Groups
from geneloom.sums.tables import sum_annotations, sum_groups, write_sums
from geneloom.taxonomy.group_sums import sum_group_taxa
from geneloom.taxonomy.options import TaxonOptions


class Study:
    """Two genes a contig; the first sample has no reads."""

    def __init__(self, folder, genes=12, seed=0):
        random, shape = np.random.default_rng(seed), (4, genes)
        self.ids = [f"k{n // 2}_{n % 2 + 1}" for n in range(genes)]
        self.lengths = random.integers(100, 2**31, genes)
        self.counts = random.integers(0, 50 * ONE, shape) * (random.random(shape) < 0.6)
        self.counts[0] = 0
        self.bases = self.counts * self.lengths // random.integers(5, 9, shape)
        self.covered = random.integers(1, self.lengths, shape) * (self.counts > 0)
        self.files = [folder / f"{number}.counts" for number in range(4)]
        for file, *arrays in zip(self.files, self.counts, self.bases, self.covered, strict=True):
            SampleCounts.from_dense(*arrays, sample=f"s{file.stem}", fate={}).save(file)
        self.inputs = (Strings.of(self.ids), self.lengths), self.files

    def expected(self, genes, markers, depth_of):
        """The depth is a sum over `depth_of`, which are lists of genes to lay end to end."""
        rates = self.counts / ONE / (self.lengths / 1000)
        depths = self.bases / ONE / self.lengths
        bases = max(1, self.lengths[markers].sum())
        return {
            "counts": self.counts[:, genes].sum(axis=1) / ONE,
            "per_kilobase": rates[:, genes].sum(axis=1),
            "tpm": 1e6 * depths[:, genes].sum(axis=1) / np.maximum(depths.sum(axis=1), 1e-300),
            "depth": sum(
                self.bases[:, x].sum(axis=1) / ONE / self.lengths[x].sum() for x in depth_of
            ),
            "covered": self.covered[:, markers].sum(axis=1) / bases,
        }


def rows_of(folder, measure="counts"):
    lines = [line.split("\t") for line in (folder / f"{measure}.tsv").read_text().splitlines()]
    assert lines[0] == ["feature", "s0", "s1", "s2", "s3"] and lines[-1][0] == "unassigned"
    return {name: np.array(cells, float) for name, *cells in lines[1:]}


def assert_sums(folder, study, genes_of, markers_of=None, depths_of=None):
    for name, genes in genes_of.items():
        markers = (markers_of or {}).get(name, genes)
        depth_of = (depths_of or {}).get(name, [markers])
        for measure, values in study.expected(genes, markers, depth_of).items():
            rows = rows_of(folder, measure)
            assert list(rows) == list(genes_of)
            assert np.allclose(
                rows[name], values, 1e-12, 5.001e-3 if measure == "counts" else 5.001e-5
            )


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["A", "B", "A,C", "-"]), max_size=12), st.integers(0, 99))
def test_every_measure_follows_its_definition(cpu, tmp_path, cells, seed):
    cells = ["C", *cells]
    study, genes_of = Study(tmp_path, len(cells), seed), {}
    for gene, cell in enumerate(cells):
        for label in cell.split(","):
            genes_of.setdefault(label, []).append(gene)
    genes_of["unassigned"] = genes_of.pop("-", [])
    (tmp_path / "ko.tsv").write_text(
        "".join(map("{}\t{}\n".format, ["g", *study.ids], ["KO", *cells]))
    )
    sum_annotations(*study.inputs, tmp_path, cpu, tmp_path / "ko.tsv", ["KO"])
    each_gene = {name: [[gene] for gene in genes] for name, genes in genes_of.items()}
    assert_sums(tmp_path / "by_KO", study, genes_of, depths_of=each_gene)


def test_a_species_depth_comes_from_its_markers_and_its_genes_take_its_taxon(cpu, tmp_path):
    study, found, taxa = Study(tmp_path, 6), tmp_path / "net.groups.tsv", tmp_path / "taxa.tsv"
    found.write_text(
        "feature\tgroup\trole\tcertainty\tmarker\nk0_1\tk0_2\taccessory\t0.9\tno\n"
        "k0_2\tk0_2\tcore\t1\tyes\nk1_1\tk1_1\tcore\t1\tyes\nk2_2\tk0_2\tcore\t1\tyes\n"
    )
    sum_groups(*study.inputs, tmp_path / "groups", cpu, found=found)
    genes_of = {"k0_2": [0, 1, 5], "k1_1": [2], "unassigned": [3, 4]}
    assert_sums(tmp_path / "groups", study, genes_of, {"k0_2": [1, 5]})
    whole = rows_of(tmp_path / "groups", "whole_counts")
    assert np.array_equal(sum(whole.values()), np.round(study.counts.sum(axis=1) / ONE))

    taxa.write_text("user_genome\tclassification\nk0_2\td__B;g__E;s__E a\nk1_1\td__B;g__E;s__\n")
    sum_annotations(*study.inputs, tmp_path, cpu, taxa, ["genus", "species"], found=found)
    genus = {"E": [0, 1, 2, 5], "unassigned": [3, 4]}
    assert_sums(tmp_path / "by_genus", study, genus, depths_of={"E": [[1, 5], [2]]})
    species = {"E a": [0, 1, 5], "unassigned": [2, 3, 4]}
    assert_sums(tmp_path / "by_species", study, species, depths_of={"E a": [[1, 5]]})

    taxa.write_text(taxa.read_text().replace("user_genome\tclassification", "Feature ID\tTaxon"))
    sum_group_taxa(
        *study.inputs, tmp_path / "taxa", cpu, "genus", TaxonOptions(), taxa, found=found
    )
    named = next(iter(rows_of(tmp_path / "taxa")))
    assert named.endswith("g__E")
    assert_sums(
        tmp_path / "taxa",
        study,
        {named: genus["E"], "unassigned": [3, 4]},
        depths_of={named: [[1, 5], [2]]},
    )
    sum_groups(*study.inputs, tmp_path / "named", cpu, found=found, taxonomy=taxa)
    with h5py.File(tmp_path / "named/counts.biom") as biom:
        assert biom["observation/metadata/taxonomy"][:, 2].tolist() == [b"s__E a", b"s__", b""]
    assert (tmp_path / "named/taxonomy.tsv").read_text() == taxa.read_text()


def test_left_out_genes_need_be_in_no_row(cpu, tmp_path):
    study = Study(tmp_path, 4)
    write_sums(*study.inputs, tmp_path, cpu, Groups(["A"], np.array([0, -1, 0, 0])), "", False)
    assert (tmp_path / "tpm.tsv").read_text().splitlines()[1:] == ["A\t0" + "\t1000000.0000" * 3]


def test_without_species_all_is_unassigned(cpu, tmp_path):
    study, found = Study(tmp_path, 3), tmp_path / "net.groups.tsv"
    found.write_text("feature\tgroup\n")
    sum_groups(*study.inputs, tmp_path / "groups", cpu, found=found)
    assert_sums(tmp_path / "groups", study, {"unassigned": [0, 1, 2]})
    found.write_text("feature\tgroup\nother\tother\n")
    with pytest.raises(InputError, match="is of another catalogue"):
        sum_groups(*study.inputs, tmp_path / "groups", cpu, found=found)


def test_sums_are_the_same_in_any_budget_and_as_sparse_parts(cpu, tmp_path, monkeypatch):
    study, bins = Study(tmp_path, 60), tmp_path / "bins.tsv"
    bins.write_text("k0\tunassigned\n" + "".join(f"k{n}\tbin.{n % 20}\n" for n in range(1, 28)))

    def written(name, host):
        sum_groups(*study.inputs, tmp_path / name, host, groups=bins)
        return {path.name: path.read_bytes() for path in (tmp_path / name).glob("*.*")}

    assert written("dense", cpu) == written("small", Cpu(1, budget=6000))
    monkeypatch.setattr(writer, "MOST_DENSE_CELLS", 0)
    monkeypatch.setattr(writer, "PART_ENTRIES", 10)
    monkeypatch.setattr(table_rows, "ENTRIES_PER_READ", 6)
    assert "counts.biom" not in written("sparse", cpu)
    for measure in ("counts", "tpm", "whole_counts"):
        path, dense = tmp_path / f"sparse/{measure}.tsv", rows_of(tmp_path / "dense", measure)
        parts = read_table(path, cpu, options=TableOptions(layout="plain"))
        assert [name.decode() for name in parts.features.tolist()] == list(dense)
        assert len(dense) == 21 and np.allclose(parts.values, list(dense.values()), 1e-7, 0)
