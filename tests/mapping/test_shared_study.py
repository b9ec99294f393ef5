"""Real reads, beside the counts of bwa mem."""

import gzip

import numpy as np
import pytest

from geneloom.formats.fastx.sequences import read_sequences, write_fasta
from geneloom.formats.sheet import read_sheet
from geneloom.index.files import index_file
from geneloom.mapping import CountOptions, MappingOptions, Outputs, ReadOptions, align_files

pytestmark = pytest.mark.large


def parse(text):
    rows = [line.split("\t") for line in text.splitlines()[1:]]
    return {row[0]: np.array(row[1:], float) for row in rows}


def counted(study, genes, hardware, folder, trim=True):
    """The ids of bwa's catalogue, then our counts and its own, each a row per gene."""
    theirs = parse(gzip.decompress((study / "expected/counts.tsv.gz").read_bytes()).decode())
    every = read_sequences([study / genes], hardware.host)
    rows = np.flatnonzero([name.decode() in theirs for name in every.ids.tolist()])
    write_fasta(folder / "genes.fa", hardware.host, every.ids, every.letters, rows)
    index_file(folder / "genes.fa", folder / "index", hardware)
    options = MappingOptions(reads=ReadOptions(trim=trim), count=CountOptions(per_mate=True))
    samples = read_sheet(study / "samples.tsv").samples
    align_files(folder / "index", samples, Outputs(counts=folder / "x.tsv"), options, hardware)
    ours = parse((folder / "x.tsv").read_text())
    return list(theirs), *(np.array([table[name] for name in theirs]) for table in (ours, theirs))


def test_mother_and_infant(shared, hardware, tmp_path):
    ids, ours, theirs = counted(shared / "data/shotgun", "genes.fa.gz", hardware, tmp_path)
    with_adapter = np.char.startswith(ids, "SGB2091")
    assert theirs.sum() == 5448
    assert ours.sum() == pytest.approx(5448, rel=0.03)
    assert with_adapter.any() and not ours[with_adapter].any()
    assert np.corrcoef(ours.sum(axis=1), theirs.sum(axis=1))[0, 1] >= 0.98


def test_reads_near_the_thresholds(shared, hardware, tmp_path):
    study = shared / "data/shotgun/from_contigs"
    _, ours, theirs = counted(study, "expected/catalogue.fa.gz", hardware, tmp_path, trim=False)
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.03)
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] >= 0.98
