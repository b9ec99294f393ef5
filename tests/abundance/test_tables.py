import resource
import signal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.abundance import table as writer
from geneloom.abundance import table_rows
from geneloom.abundance.fate import fate_table
from geneloom.abundance.table import write_counts, write_tables
from geneloom.errors import DeviceMemoryError, InputError
from geneloom.formats.sample_counts import ONE, CountsFile, SampleCounts
from geneloom.formats.tables.read import read_table
from geneloom.kernels import Strings
from geneloom.kernels.cpu import Cpu

MEASURES = ("counts", "per_kilobase", "tpm", "depth", "covered")


class Study:
    """Random counts; the first sample has none, and the first gene no bases."""

    def __init__(self, folder, genes=30, names=("007", "=NA", "é 1"), seed=0):
        random = np.random.default_rng(seed)
        self.ids = ["=g", "a,b", "#7", *(f"g{n}" for n in range(genes))][:genes]
        self.lengths = random.integers(1, 3000, genes)
        shape = len(names), genes
        self.counts = random.integers(0, 2 ** random.integers(1, 45, shape)) * (
            random.random(shape) < 0.5
        )
        self.lengths[0] = self.counts[0] = self.counts[:, 0] = 0
        self.bases = self.counts * random.integers(45, 300, shape)
        self.covered = (self.lengths * random.random(shape)).astype(int) * (self.counts > 0)
        self.files = [folder / f"{number}.counts" for number in range(len(names))]
        for name, file, *arrays in zip(
            names, self.files, self.counts, self.bases, self.covered, strict=True
        ):
            fate = {"input": 9, "trimmed": 5 * arrays[0].any(), "counted": 2 * arrays[0].any()}
            SampleCounts.from_dense(*arrays, sample=name, fate=fate).save(file)
        self.catalogue = Strings.of(self.ids), self.lengths

    def write(self, folder, host):
        write_tables(self.catalogue, self.files, folder, host)
        return {
            str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()
        }

    def expected(self, measure):
        lengths = np.maximum(self.lengths, 1)
        rates = self.counts / ONE / (lengths / 1000)
        depths = self.bases / ONE / lengths
        return {
            "counts": self.counts / ONE,
            "per_kilobase": rates,
            "tpm": 1e6 * depths / np.maximum(depths.sum(axis=1, keepdims=True), 1e-300),
            "depth": depths,
            "covered": self.covered / lengths,
        }[measure].T


@pytest.fixture
def sparse(monkeypatch):
    monkeypatch.setattr(writer, "MOST_DENSE_CELLS", 0)
    monkeypatch.setattr(writer, "PART_ENTRIES", 10)
    monkeypatch.setattr(writer, "PART_ROWS", 12)


@settings(max_examples=10)
@given(st.integers(1, 60), st.integers(0, 1000))
def test_every_measure_follows_its_definition(tmp_path, cpu, genes, seed):
    study = Study(tmp_path, genes, seed=seed)
    lines = study.write(tmp_path / "out", cpu)["counts.tsv"].decode().splitlines()
    for line, counts in zip(lines[1:], study.counts.T.tolist(), strict=True):
        hundredths = (int(Fraction(count * 100, ONE) + Fraction(1, 2)) for count in counts)
        assert line.split("\t")[1:] == [f"{h // 100}.{h % 100:02}" for h in hundredths]
    for measure in MEASURES[1:]:
        table = read_table(tmp_path / f"out/{measure}.tsv", cpu)
        assert np.allclose(table.values, study.expected(measure), rtol=1e-13, atol=5.001e-5)


def test_names_are_unchanged_but_for_formulas_and_read_back(tmp_path, cpu):
    study = Study(tmp_path, genes=3)
    lines = study.write(tmp_path / "out", cpu)["counts.tsv"].decode().splitlines()
    assert lines[0] == "feature\t007\t%3DNA\té 1"
    assert [line.split("\t")[0] for line in lines[1:]] == ["%3Dg", "a,b", "#7"]
    for name in ("counts.tsv", "counts.biom"):
        table = read_table(tmp_path / "out" / name, cpu)
        assert table.samples == ("007", "=NA", "é 1")
        assert table.features.tolist() == [b"=g", b"a,b", b"#7"]


def test_a_sample_without_reads_gets_zeros_and_a_warning(tmp_path, cpu, caplog):
    files = Study(tmp_path).write(tmp_path / "out", cpu)
    assert not read_table(tmp_path / "out/tpm.tsv", cpu).values[:, 0].any()
    assert files["read_fate.tsv"].startswith(b"sample\tinput\ttrimmed\tcounted\n007\t9\t0\t0\n")
    assert "sample '007' has no reads left at the step 'trimmed'" in caplog.text


def test_a_step_that_a_sample_skips_loses_none_of_its_reads():
    fates = {"a": {"input": 5, "counted": 3}, "b": {"input": 9, "merged": 7, "counted": 6}}
    assert fate_table(fates) == b"sample\tinput\tmerged\tcounted\na\t5\t5\t3\nb\t9\t7\t6\n"


def test_bytes_depend_on_neither_threads_nor_budget(tmp_path, cpu):
    study = Study(tmp_path, genes=200)
    assert study.write(tmp_path / "a", cpu) == study.write(tmp_path / "b", Cpu(1, budget=10_000))
    with pytest.raises(DeviceMemoryError, match="writing the abundance tables needs"):
        study.write(tmp_path / "c", Cpu(1, budget=6_000))
    assert not list((tmp_path / "c").iterdir())


def test_the_other_ways_in_give_the_same_counts(tmp_path, cpu):
    study = Study(tmp_path)
    expected = study.write(tmp_path / "out", cpu)["counts.tsv"]
    write_counts(
        tmp_path / "alone.tsv", cpu, *study.catalogue, list(map(SampleCounts.load, study.files))
    )
    records = (
        f">{name} note\n{'A' * size}\n" for name, size in zip(study.ids, study.lengths, strict=True)
    )
    (tmp_path / "genes.fa").write_text("".join(records))
    write_tables(tmp_path / "genes.fa", study.files, tmp_path, cpu)
    assert (
        (tmp_path / "alone.tsv").read_bytes() == (tmp_path / "counts.tsv").read_bytes() == expected
    )


def test_sparse_parts_replace_the_dense_tables_and_read_back_alike(tmp_path, cpu, request):
    study, out = Study(tmp_path, genes=60), tmp_path / "out"
    study.write(out, cpu)
    exact = ("counts", "whole_counts")
    dense = {name: read_table(out / f"{name}.tsv", cpu) for name in {*MEASURES, *exact}}
    request.getfixturevalue("sparse")
    files = study.write(out, cpu)
    assert "counts.biom" not in files and "parts/part-00005.biom" in files
    assert files == study.write(tmp_path / "again", Cpu(1))
    for measure, expected in dense.items():
        table = read_table(out / f"{measure}.tsv", cpu)
        assert (table.samples, table.features.tolist()) == (
            expected.samples,
            expected.features.tolist(),
        )
        assert np.allclose(
            table.values, expected.values, rtol=1e-7 * (measure not in exact), atol=0
        )


def test_a_sample_is_opened_once_for_many_parts(tmp_path, cpu, sparse, monkeypatch):
    study, reads = Study(tmp_path, genes=200), []
    read_into = CountsFile.read_into
    monkeypatch.setattr(CountsFile, "read_into", lambda *all: reads.append(1) or read_into(*all))
    files = study.write(tmp_path / "out", cpu)
    assert len(files) > 25 and len(reads) <= 2 * len(study.files)
    monkeypatch.setattr(table_rows, "ENTRIES_PER_READ", 11)
    assert study.write(tmp_path / "in runs", cpu) == files


def test_each_part_has_its_own_rows_lineages(tmp_path, cpu, sparse):
    study, lineages = Study(tmp_path), [b"d__B; p__%d" % number for number in range(30)]
    write_tables(study.catalogue, study.files, tmp_path, cpu, taxonomy=Strings.of(lineages))
    assert read_table(tmp_path / "counts.tsv", cpu).annotations["taxonomy"].tolist() == lineages


@pytest.mark.parametrize("in_parts", [False, True])
def test_the_biom_package_reads_both_axes(tmp_path, cpu, request, in_parts):
    biom, h5py = pytest.importorskip("biom"), pytest.importorskip("h5py")
    from biom.cli.table_validator import _validate_table

    if in_parts:
        request.getfixturevalue("sparse")
    Study(tmp_path).write(tmp_path / "out", cpu)
    paths = sorted((tmp_path / "out").rglob("*.biom"))
    assert all(_validate_table(str(path), "2.1")[0] for path in paths)
    for axis in ("observation", "sample"):
        parts = [biom.Table.from_hdf5(h5py.File(path), axis=axis) for path in paths]
        values = np.concatenate([part.matrix_data.toarray() for part in parts])
        assert np.array_equal(values, read_table(tmp_path / "out/counts.tsv", cpu).values)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda index: index.replace(b"\t1\t", b"\t2\t", 1), "from a newer geneloom"),
        (lambda index: index[: index.index(b"parts/part-00002")], "is damaged"),
        (lambda index: index.replace(b"00001", b"00002"), "is damaged"),
    ],
)
def test_a_changed_index_is_refused(tmp_path, cpu, sparse, change, cause):
    index = Study(tmp_path).write(tmp_path / "out", cpu)["counts.tsv"]
    (tmp_path / "out/counts.tsv").write_bytes(change(index))
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "out/counts.tsv", cpu)


def test_counts_of_another_catalogue_or_given_twice_are_refused(tmp_path, cpu):
    study = Study(tmp_path)
    with pytest.raises(InputError, match="catalogue of 30 sequences, not on this one of 1"):
        write_tables((Strings.of(["g"]), np.array([5])), study.files[1:], tmp_path, cpu)
    with pytest.raises(InputError, match="2 files of counts are of sample '007'"):
        write_tables(study.catalogue, study.files * 2, tmp_path, cpu)


def test_any_change_to_stored_counts_is_refused_by_name(tmp_path):
    file = Study(tmp_path, genes=6).files[1]
    whole = file.read_bytes()
    SampleCounts.load(file).save(file)
    assert file.read_bytes() == whole
    flipped = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole)))
    for content in [*flipped, whole[:-1], whole + b"\0", b""]:
        file.write_bytes(content)
        with pytest.raises(InputError, match=r"1\.counts (is damaged|is not a|has format)"):
            SampleCounts.load(file)


@pytest.mark.parametrize("room", [100, 3000, 9000, 20_000])
def test_a_full_disk_leaves_the_earlier_tables(tmp_path, cpu, room):
    study = Study(tmp_path, genes=300)
    before = study.write(tmp_path / "out", cpu)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            study.write(tmp_path / "out", cpu)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert {p.name: p.read_bytes() for p in (tmp_path / "out").iterdir()} == before
